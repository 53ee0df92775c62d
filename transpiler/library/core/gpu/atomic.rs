//! Atomic operations on numbers of up to 64 bits, with an ordering and a scope.
//!
//! Each returns the old value. CUDA's atomics are relaxed, so a stronger ordering adds fences
//! around one. An operation for which CUDA has no instruction becomes a compare-and-swap loop.

use super::barrier::{fence_block, fence_device, fence_system};
use crate::builtin::{Int, Number, same_type, size_of, transmute};
use crate::num::Is;
use crate::sync::atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release, SeqCst};

mod native;

/// The values of a `SCOPE` parameter: the threads with which an operation is atomic.
pub const BLOCK: u8 = 0;
pub const DEVICE: u8 = 1;
pub const SYSTEM: u8 = 2;

pub fn fence<const SCOPE: u8>() {
    if SCOPE == BLOCK {
        fence_block()
    } else if SCOPE == DEVICE {
        fence_device()
    } else {
        fence_system()
    }
}

fn before<const SCOPE: u8>(order: Ordering) {
    if let Release | AcqRel | SeqCst = order {
        fence::<SCOPE>()
    }
}

fn after<const SCOPE: u8>(order: Ordering) {
    if let Acquire | AcqRel | SeqCst = order {
        fence::<SCOPE>()
    }
}

fn ordered<const SCOPE: u8, T>(order: Ordering, operation: impl FnOnce() -> T) -> T {
    const { assert!(size_of::<T>() <= 8, "there are no 128-bit atomics") };
    before::<SCOPE>(order);
    let old = operation();
    after::<SCOPE>(order);
    old
}

pub unsafe fn load<const SCOPE: u8, T: Number>(cell: *const T, order: Ordering) -> T {
    match order {
        Release => panic!("there is no such thing as a release load"),
        AcqRel => panic!("there is no such thing as an acquire-release load"),
        _ => ordered::<SCOPE, T>(order, || native::load(cell)),
    }
}

pub unsafe fn store<const SCOPE: u8, T: Number>(cell: *mut T, value: T, order: Ordering) {
    match order {
        Acquire => panic!("there is no such thing as an acquire store"),
        AcqRel => panic!("there is no such thing as an acquire-release store"),
        _ => ordered::<SCOPE, ()>(order, || native::store(cell, value)),
    }
}

fn same_bits<T: Number>(a: T, b: T) -> bool {
    if !Is::<T>::FLOAT {
        a == b
    } else if size_of::<T>() == 2 {
        unsafe { transmute::<T, u16>(a) == transmute::<T, u16>(b) }
    } else if size_of::<T>() == 4 {
        unsafe { transmute::<T, u32>(a) == transmute::<T, u32>(b) }
    } else {
        unsafe { transmute::<T, u64>(a) == transmute::<T, u64>(b) }
    }
}

/// Runs a CUDA atomic on the unsigned type `W`, which has the size of `T`.
unsafe fn as_word<T, W>(cell: *mut T, value: T, operation: impl FnOnce(*mut W, W) -> W) -> T {
    transmute(operation(cell as *mut W, transmute(value)))
}

unsafe fn relaxed_cas<const SCOPE: u8, T: Number>(cell: *mut T, expected: T, new: T) -> T {
    if size_of::<T>() < 4 {
        native::cas_narrow(cell, expected, new)
    } else if size_of::<T>() == 8 {
        as_word::<T, u64>(cell, new, |p, new| native::cas::<SCOPE, _>(p, transmute(expected), new))
    } else if Is::<T>::FLOAT {
        as_word::<T, u32>(cell, new, |p, new| native::cas::<SCOPE, _>(p, transmute(expected), new))
    } else {
        native::cas::<SCOPE, T>(cell, expected, new)
    }
}

unsafe fn update<const SCOPE: u8, T: Number>(cell: *mut T, change: impl Fn(T) -> T) -> T {
    let mut old = native::load(cell as *const T);
    loop {
        let seen = relaxed_cas::<SCOPE, T>(cell, old, change(old));
        if same_bits(seen, old) {
            return old;
        }
        old = seen;
    }
}

/// Floats are compared by their bits.
pub unsafe fn compare_and_swap<const SCOPE: u8, T: Number>(
    cell: *mut T,
    expected: T,
    new: T,
    order: Ordering,
) -> T {
    ordered::<SCOPE, T>(order, || relaxed_cas::<SCOPE, T>(cell, expected, new))
}

pub unsafe fn compare_exchange<const SCOPE: u8, T: Number>(
    cell: *mut T,
    expected: T,
    new: T,
    success: Ordering,
    failure: Ordering,
) -> Result<T, T> {
    let order = match (success, failure) {
        (_, Release) => panic!("there is no such thing as a release failure ordering"),
        (_, AcqRel) => panic!("there is no such thing as an acquire-release failure ordering"),
        (_, Relaxed) => success,
        (Relaxed | Acquire, Acquire) => Acquire,
        _ => SeqCst,
    };
    let old = compare_and_swap::<SCOPE, T>(cell, expected, new, order);
    if same_bits(old, expected) { Ok(old) } else { Err(old) }
}

pub unsafe fn swap<const SCOPE: u8, T: Number>(cell: *mut T, value: T, order: Ordering) -> T {
    ordered::<SCOPE, T>(order, || {
        if size_of::<T>() < 4 {
            update::<SCOPE, T>(cell, |_| value)
        } else if size_of::<T>() == 8 {
            as_word::<T, u64>(cell, value, native::exchange::<SCOPE, u64>)
        } else {
            native::exchange::<SCOPE, T>(cell, value)
        }
    })
}

pub unsafe fn fetch_add<const SCOPE: u8, T: Number>(cell: *mut T, value: T, order: Ordering) -> T {
    ordered::<SCOPE, T>(order, || {
        if size_of::<T>() >= 4 {
            if size_of::<T>() == 8 && !Is::<T>::FLOAT {
                as_word::<T, u64>(cell, value, native::add::<SCOPE, u64>)
            } else {
                native::add::<SCOPE, T>(cell, value)
            }
        } else if same_type::<T, f16>() && SCOPE != SYSTEM {
            native::add::<DEVICE, T>(cell, value)
        } else {
            update::<SCOPE, T>(cell, |old| old + value)
        }
    })
}

pub unsafe fn fetch_sub<const SCOPE: u8, T: Number>(cell: *mut T, value: T, order: Ordering) -> T {
    fetch_add::<SCOPE, T>(cell, -value, order)
}

/// For floats a NaN is ignored, as in `min` and `max`.
pub unsafe fn fetch_min<const SCOPE: u8, T: Number>(cell: *mut T, value: T, order: Ordering) -> T {
    ordered::<SCOPE, T>(order, || {
        if size_of::<T>() < 4 || Is::<T>::FLOAT {
            update::<SCOPE, T>(cell, |old| if value < old || old != old { value } else { old })
        } else {
            native::min::<SCOPE, T>(cell, value)
        }
    })
}

pub unsafe fn fetch_max<const SCOPE: u8, T: Number>(cell: *mut T, value: T, order: Ordering) -> T {
    ordered::<SCOPE, T>(order, || {
        if size_of::<T>() < 4 || Is::<T>::FLOAT {
            update::<SCOPE, T>(cell, |old| if value > old || old != old { value } else { old })
        } else {
            native::max::<SCOPE, T>(cell, value)
        }
    })
}

macro_rules! bitwise {
    ($($name:ident $native:ident $op:tt;)*) => {$(
        pub unsafe fn $name<const SCOPE: u8, T: Int>(cell: *mut T, value: T, order: Ordering) -> T {
            ordered::<SCOPE, T>(order, || {
                if size_of::<T>() < 4 {
                    update::<SCOPE, T>(cell, |old| old $op value)
                } else if size_of::<T>() == 8 {
                    as_word::<T, u64>(cell, value, native::$native::<SCOPE, u64>)
                } else {
                    native::$native::<SCOPE, T>(cell, value)
                }
            })
        }
    )*};
}

bitwise! {
    fetch_and and &;
    fetch_or or |;
    fetch_xor xor ^;
}

pub unsafe fn fetch_nand<const SCOPE: u8, T: Int>(cell: *mut T, value: T, order: Ordering) -> T {
    ordered::<SCOPE, T>(order, || update::<SCOPE, T>(cell, |old| !(old & value)))
}

/// Counts up to `limit`, and then starts again from zero.
pub unsafe fn fetch_inc<const SCOPE: u8>(cell: *mut u32, limit: u32, order: Ordering) -> u32 {
    ordered::<SCOPE, u32>(order, || native::inc::<SCOPE, u32>(cell, limit))
}

/// Counts down to zero, and then starts again from `limit`.
pub unsafe fn fetch_dec<const SCOPE: u8>(cell: *mut u32, limit: u32, order: Ordering) -> u32 {
    ordered::<SCOPE, u32>(order, || native::dec::<SCOPE, u32>(cell, limit))
}
