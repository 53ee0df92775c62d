//! Atomic floats, for a block, the device or the whole system.

pub mod intrinsics;
pub mod mid;

use core::cell::UnsafeCell;
use core::gpu::atomic::{self, BLOCK, DEVICE, SYSTEM};
use core::sync::atomic::Ordering;

/// Atomic operations on a number's bit pattern, so that they also work on floats.
mod bits {
    use core::builtin::{Number, size_of, transmute};
    use core::gpu::atomic;
    use core::sync::atomic::Ordering;

    macro_rules! operations {
        ($($f:ident)*) => {$(
            pub unsafe fn $f<const S: u8, T: Number>(cell: *mut T, value: T, order: Ordering) -> T {
                if size_of::<T>() == 8 {
                    transmute(atomic::$f::<S, u64>(cell as *mut u64, transmute(value), order))
                } else {
                    transmute(atomic::$f::<S, u32>(cell as *mut u32, transmute(value), order))
                }
            }
        )*};
    }

    operations!(fetch_and fetch_or fetch_xor);
}

macro_rules! updates {
    ($T:ident $S:ident: $($home:ident::$f:ident)*) => {$(
        pub fn $f(&self, value: $T, order: Ordering) -> $T {
            unsafe { $home::$f::<$S, $T>(self.0.get(), value, order) }
        }
    )*};
}

macro_rules! floats {
    ($($Atomic:ident: $T:ident $S:ident;)*) => {$(
        #[transparent]
        pub struct $Atomic(UnsafeCell<$T>);

        impl $Atomic {
            pub const fn new(value: $T) -> Self { $Atomic(UnsafeCell::new(value)) }
            pub fn into_inner(self) -> $T { self.0.into_inner() }

            pub fn load(&self, order: Ordering) -> $T {
                unsafe { atomic::load::<$S, $T>(self.0.get(), order) }
            }

            pub fn store(&self, value: $T, order: Ordering) {
                unsafe { atomic::store::<$S, $T>(self.0.get(), value, order) }
            }

            updates!($T $S: atomic::fetch_add atomic::fetch_sub);
            updates!($T $S: bits::fetch_and bits::fetch_or bits::fetch_xor);
        }
    )*};
}

floats! {
    AtomicF32: f32 DEVICE;
    AtomicF64: f64 DEVICE;
    BlockAtomicF32: f32 BLOCK;
    BlockAtomicF64: f64 BLOCK;
    SystemAtomicF32: f32 SYSTEM;
    SystemAtomicF64: f64 SYSTEM;
}
