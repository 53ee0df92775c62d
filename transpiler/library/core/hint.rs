//! Hints to the optimiser.

use crate::builtin::{size_of, unreachable};
use crate::gpu::{barrier, memory};

pub use crate::builtin::unreachable as unreachable_unchecked;

pub const unsafe fn assert_unchecked(condition: bool) {
    if !condition {
        unreachable()
    }
}

pub const fn black_box<T>(value: T) -> T {
    if size_of::<T>() == 0 { value } else { memory::black_box(value) }
}

pub fn spin_loop() { barrier::compiler_fence() }
pub const fn cold_path() {}
pub const fn likely(condition: bool) -> bool { condition }
pub const fn unlikely(condition: bool) -> bool { condition }

pub fn select_unpredictable<T>(condition: bool, yes: T, no: T) -> T {
    if condition { yes } else { no }
}
