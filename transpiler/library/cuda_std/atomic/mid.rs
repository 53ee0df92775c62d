//! Atomic operations on raw pointers, named by operation, type and scope.

use super::bits;
use core::gpu::atomic::{self, BLOCK, DEVICE, SYSTEM};
use core::sync::atomic::Ordering;

fn fence<const SCOPE: u8>(order: Ordering) {
    if !matches!(order, Ordering::Relaxed) {
        atomic::fence::<SCOPE>()
    }
}

pub fn block_thread_fence(order: Ordering) { fence::<BLOCK>(order) }
pub fn device_thread_fence(order: Ordering) { fence::<DEVICE>(order) }
pub fn system_thread_fence(order: Ordering) { fence::<SYSTEM>(order) }

/// Invokes the macro `$define` for each name, with its type and scope.
macro_rules! scoped {
    ($define:ident $how:tt $($T:ident: $block:ident $device:ident $system:ident;)*) => {$(
        $define!($block $T BLOCK $how);
        $define!($device $T DEVICE $how);
        $define!($system $T SYSTEM $how);
    )*};
}

macro_rules! load {
    ($name:ident $T:ident $S:ident ()) => {
        pub unsafe fn $name(cell: *mut $T, order: Ordering) -> $T {
            atomic::load::<$S, $T>(cell, order)
        }
    };
}

macro_rules! store {
    ($name:ident $T:ident $S:ident ()) => {
        pub unsafe fn $name(cell: *mut $T, order: Ordering, value: $T) {
            atomic::store::<$S, $T>(cell, value, order)
        }
    };
}

macro_rules! update {
    ($name:ident $T:ident $S:ident ($home:ident::$f:ident)) => {
        pub unsafe fn $name(cell: *mut $T, order: Ordering, value: $T) -> $T {
            $home::$f::<$S, $T>(cell, value, order)
        }
    };
}

macro_rules! compare {
    ($name:ident $T:ident $S:ident ()) => {
        pub unsafe fn $name(cell: *mut $T, expected: $T, new: $T, order: Ordering) -> $T {
            atomic::compare_and_swap::<$S, $T>(cell, expected, new, order)
        }
    };
}

scoped! {
    load ()
    u32: atomic_load_32_block atomic_load_32_device atomic_load_32_system;
    u64: atomic_load_64_block atomic_load_64_device atomic_load_64_system;
}

scoped! {
    store ()
    u32: atomic_store_32_block atomic_store_32_device atomic_store_32_system;
    u64: atomic_store_64_block atomic_store_64_device atomic_store_64_system;
}

scoped! {
    update (atomic::fetch_add)
    u32: atomic_fetch_add_u32_block atomic_fetch_add_u32_device atomic_fetch_add_u32_system;
    u64: atomic_fetch_add_u64_block atomic_fetch_add_u64_device atomic_fetch_add_u64_system;
    i32: atomic_fetch_add_i32_block atomic_fetch_add_i32_device atomic_fetch_add_i32_system;
    i64: atomic_fetch_add_i64_block atomic_fetch_add_i64_device atomic_fetch_add_i64_system;
    f32: atomic_fetch_add_f32_block atomic_fetch_add_f32_device atomic_fetch_add_f32_system;
    f64: atomic_fetch_add_f64_block atomic_fetch_add_f64_device atomic_fetch_add_f64_system;
}

scoped! {
    update (atomic::fetch_sub)
    u32: atomic_fetch_sub_u32_block atomic_fetch_sub_u32_device atomic_fetch_sub_u32_system;
    u64: atomic_fetch_sub_u64_block atomic_fetch_sub_u64_device atomic_fetch_sub_u64_system;
    i32: atomic_fetch_sub_i32_block atomic_fetch_sub_i32_device atomic_fetch_sub_i32_system;
    i64: atomic_fetch_sub_i64_block atomic_fetch_sub_i64_device atomic_fetch_sub_i64_system;
    f32: atomic_fetch_sub_f32_block atomic_fetch_sub_f32_device atomic_fetch_sub_f32_system;
    f64: atomic_fetch_sub_f64_block atomic_fetch_sub_f64_device atomic_fetch_sub_f64_system;
}

scoped! {
    update (bits::fetch_and)
    u32: atomic_fetch_and_u32_block atomic_fetch_and_u32_device atomic_fetch_and_u32_system;
    u64: atomic_fetch_and_u64_block atomic_fetch_and_u64_device atomic_fetch_and_u64_system;
    i32: atomic_fetch_and_i32_block atomic_fetch_and_i32_device atomic_fetch_and_i32_system;
    i64: atomic_fetch_and_i64_block atomic_fetch_and_i64_device atomic_fetch_and_i64_system;
    f32: atomic_fetch_and_f32_block atomic_fetch_and_f32_device atomic_fetch_and_f32_system;
    f64: atomic_fetch_and_f64_block atomic_fetch_and_f64_device atomic_fetch_and_f64_system;
}

scoped! {
    update (bits::fetch_or)
    u32: atomic_fetch_or_u32_block atomic_fetch_or_u32_device atomic_fetch_or_u32_system;
    u64: atomic_fetch_or_u64_block atomic_fetch_or_u64_device atomic_fetch_or_u64_system;
    i32: atomic_fetch_or_i32_block atomic_fetch_or_i32_device atomic_fetch_or_i32_system;
    i64: atomic_fetch_or_i64_block atomic_fetch_or_i64_device atomic_fetch_or_i64_system;
    f32: atomic_fetch_or_f32_block atomic_fetch_or_f32_device atomic_fetch_or_f32_system;
    f64: atomic_fetch_or_f64_block atomic_fetch_or_f64_device atomic_fetch_or_f64_system;
}

scoped! {
    update (bits::fetch_xor)
    u32: atomic_fetch_xor_u32_block atomic_fetch_xor_u32_device atomic_fetch_xor_u32_system;
    u64: atomic_fetch_xor_u64_block atomic_fetch_xor_u64_device atomic_fetch_xor_u64_system;
    i32: atomic_fetch_xor_i32_block atomic_fetch_xor_i32_device atomic_fetch_xor_i32_system;
    i64: atomic_fetch_xor_i64_block atomic_fetch_xor_i64_device atomic_fetch_xor_i64_system;
    f32: atomic_fetch_xor_f32_block atomic_fetch_xor_f32_device atomic_fetch_xor_f32_system;
    f64: atomic_fetch_xor_f64_block atomic_fetch_xor_f64_device atomic_fetch_xor_f64_system;
}

scoped! {
    update (atomic::fetch_min)
    u32: atomic_fetch_min_u32_block atomic_fetch_min_u32_device atomic_fetch_min_u32_system;
    u64: atomic_fetch_min_u64_block atomic_fetch_min_u64_device atomic_fetch_min_u64_system;
    i32: atomic_fetch_min_i32_block atomic_fetch_min_i32_device atomic_fetch_min_i32_system;
    i64: atomic_fetch_min_i64_block atomic_fetch_min_i64_device atomic_fetch_min_i64_system;
}

scoped! {
    update (atomic::fetch_max)
    u32: atomic_fetch_max_u32_block atomic_fetch_max_u32_device atomic_fetch_max_u32_system;
    u64: atomic_fetch_max_u64_block atomic_fetch_max_u64_device atomic_fetch_max_u64_system;
    i32: atomic_fetch_max_i32_block atomic_fetch_max_i32_device atomic_fetch_max_i32_system;
    i64: atomic_fetch_max_i64_block atomic_fetch_max_i64_device atomic_fetch_max_i64_system;
}

scoped! {
    update (atomic::swap)
    u32: atomic_fetch_exch_u32_block atomic_fetch_exch_u32_device atomic_fetch_exch_u32_system;
    u64: atomic_fetch_exch_u64_block atomic_fetch_exch_u64_device atomic_fetch_exch_u64_system;
    i32: atomic_fetch_exch_i32_block atomic_fetch_exch_i32_device atomic_fetch_exch_i32_system;
    i64: atomic_fetch_exch_i64_block atomic_fetch_exch_i64_device atomic_fetch_exch_i64_system;
    f32: atomic_fetch_exch_f32_block atomic_fetch_exch_f32_device atomic_fetch_exch_f32_system;
    f64: atomic_fetch_exch_f64_block atomic_fetch_exch_f64_device atomic_fetch_exch_f64_system;
}

scoped! {
    compare ()
    u32: atomic_compare_and_swap_u32_block atomic_compare_and_swap_u32_device
        atomic_compare_and_swap_u32_system;
    u64: atomic_compare_and_swap_u64_block atomic_compare_and_swap_u64_device
        atomic_compare_and_swap_u64_system;
    i32: atomic_compare_and_swap_i32_block atomic_compare_and_swap_i32_device
        atomic_compare_and_swap_i32_system;
    i64: atomic_compare_and_swap_i64_block atomic_compare_and_swap_i64_device
        atomic_compare_and_swap_i64_system;
    f32: atomic_compare_and_swap_f32_block atomic_compare_and_swap_f32_device
        atomic_compare_and_swap_f32_system;
    f64: atomic_compare_and_swap_f64_block atomic_compare_and_swap_f64_device
        atomic_compare_and_swap_f64_system;
}
