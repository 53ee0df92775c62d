//! Loads, and atomics on any number type. The atomics return the old value.

use core::builtin::{Int, Number};
use core::gpu::atomic::{self, DEVICE};
use core::gpu::memory;
use core::sync::atomic::Ordering::Relaxed;

macro_rules! atomics {
    ($($name:ident: $Class:ident = $operation:ident;)*) => {$(
        pub fn $name<T: $Class>(cell: *mut T, value: T) -> T {
            unsafe { atomic::$operation::<DEVICE, T>(cell, value, Relaxed) }
        }
    )*};
}

atomics! {
    atomic_add: Number = fetch_add;
    atomic_sub: Number = fetch_sub;
    atomic_min: Number = fetch_min;
    atomic_max: Number = fetch_max;
    atomic_exchange: Number = swap;
    atomic_and: Int = fetch_and;
    atomic_or: Int = fetch_or;
    atomic_xor: Int = fetch_xor;
}

pub fn atomic_add_f32(cell: *mut f32, value: f32) -> f32 { atomic_add(cell, value) }

pub fn atomic_cas<T: Number>(cell: *mut T, expected: T, new: T) -> T {
    unsafe { atomic::compare_and_swap::<DEVICE, T>(cell, expected, new, Relaxed) }
}

pub fn atomic_inc(cell: *mut u32, limit: u32) -> u32 {
    unsafe { atomic::fetch_inc::<DEVICE>(cell, limit, Relaxed) }
}

pub fn atomic_dec(cell: *mut u32, limit: u32) -> u32 {
    unsafe { atomic::fetch_dec::<DEVICE>(cell, limit, Relaxed) }
}

/// A plain load. A read-only slice uses the read-only cache anyway, and other memory must not.
pub fn ldg<T: Copy>(source: &T) -> T { *source }

pub fn prefetch_l1<T>(place: &T) { memory::prefetch_l1(place as *const T) }
pub fn prefetch_l2<T>(place: &T) { memory::prefetch_l2(place as *const T) }
