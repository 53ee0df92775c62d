//! Fences, and the relaxed operations on the whole device. `mid` has every ordering and scope.

use super::bits;
use core::gpu::atomic::{self, DEVICE};
use core::sync::atomic::Ordering::Relaxed;

pub use core::gpu::barrier::fence_block as membar_block;
pub use core::gpu::barrier::fence_device as membar_device;
pub use core::gpu::barrier::fence_system as membar_system;
pub use core::gpu::barrier::fence_block as fence_sc_block;
pub use core::gpu::barrier::fence_device as fence_sc_device;
pub use core::gpu::barrier::fence_system as fence_sc_system;
pub use core::gpu::barrier::fence_block as fence_acqrel_block;
pub use core::gpu::barrier::fence_device as fence_acqrel_device;
pub use core::gpu::barrier::fence_system as fence_acqrel_system;

macro_rules! updates {
    ($($home:ident::$f:ident: $($T:ident $name:ident)*;)*) => {$($(
        pub unsafe fn $name(cell: *mut $T, value: $T) -> $T {
            $home::$f::<DEVICE, $T>(cell, value, Relaxed)
        }
    )*)*};
}

updates! {
    atomic::fetch_add:
        u32 atomic_fetch_add_relaxed_u32_device  u64 atomic_fetch_add_relaxed_u64_device
        i32 atomic_fetch_add_relaxed_i32_device  i64 atomic_fetch_add_relaxed_i64_device
        f32 atomic_fetch_add_relaxed_f32_device  f64 atomic_fetch_add_relaxed_f64_device;
    atomic::fetch_sub:
        u32 atomic_fetch_sub_relaxed_u32_device  u64 atomic_fetch_sub_relaxed_u64_device
        i32 atomic_fetch_sub_relaxed_i32_device  i64 atomic_fetch_sub_relaxed_i64_device
        f32 atomic_fetch_sub_relaxed_f32_device  f64 atomic_fetch_sub_relaxed_f64_device;
    bits::fetch_and:
        u32 atomic_fetch_and_relaxed_u32_device  u64 atomic_fetch_and_relaxed_u64_device
        i32 atomic_fetch_and_relaxed_i32_device  i64 atomic_fetch_and_relaxed_i64_device
        f32 atomic_fetch_and_relaxed_f32_device  f64 atomic_fetch_and_relaxed_f64_device;
    bits::fetch_or:
        u32 atomic_fetch_or_relaxed_u32_device  u64 atomic_fetch_or_relaxed_u64_device
        i32 atomic_fetch_or_relaxed_i32_device  i64 atomic_fetch_or_relaxed_i64_device
        f32 atomic_fetch_or_relaxed_f32_device  f64 atomic_fetch_or_relaxed_f64_device;
    bits::fetch_xor:
        u32 atomic_fetch_xor_relaxed_u32_device  u64 atomic_fetch_xor_relaxed_u64_device
        i32 atomic_fetch_xor_relaxed_i32_device  i64 atomic_fetch_xor_relaxed_i64_device
        f32 atomic_fetch_xor_relaxed_f32_device  f64 atomic_fetch_xor_relaxed_f64_device;
    atomic::fetch_min:
        u32 atomic_fetch_min_relaxed_u32_device  u64 atomic_fetch_min_relaxed_u64_device
        i32 atomic_fetch_min_relaxed_i32_device  i64 atomic_fetch_min_relaxed_i64_device;
    atomic::fetch_max:
        u32 atomic_fetch_max_relaxed_u32_device  u64 atomic_fetch_max_relaxed_u64_device
        i32 atomic_fetch_max_relaxed_i32_device  i64 atomic_fetch_max_relaxed_i64_device;
    atomic::swap:
        u32 atomic_fetch_exch_relaxed_u32_device  u64 atomic_fetch_exch_relaxed_u64_device
        i32 atomic_fetch_exch_relaxed_i32_device  i64 atomic_fetch_exch_relaxed_i64_device
        f32 atomic_fetch_exch_relaxed_f32_device  f64 atomic_fetch_exch_relaxed_f64_device;
}

pub unsafe fn atomic_load_relaxed_32_device(cell: *const u32) -> u32 {
    atomic::load::<DEVICE, u32>(cell, Relaxed)
}

pub unsafe fn atomic_store_relaxed_32_device(cell: *mut u32, value: u32) {
    atomic::store::<DEVICE, u32>(cell, value, Relaxed)
}

pub unsafe fn atomic_load_relaxed_64_device(cell: *const u64) -> u64 {
    atomic::load::<DEVICE, u64>(cell, Relaxed)
}

pub unsafe fn atomic_store_relaxed_64_device(cell: *mut u64, value: u64) {
    atomic::store::<DEVICE, u64>(cell, value, Relaxed)
}
