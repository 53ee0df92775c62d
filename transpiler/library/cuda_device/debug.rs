//! Clocks, traps and printing.

pub use core::gpu::thread::{clock, clock64, trap};

pub use crate::{gpu_assert, gpu_printf};

/// Nanoseconds, on a clock that the whole device shares.
#[cuda("rs::global_timer()", writes)] pub fn globaltimer() -> u64;

#[refuse("`breakpoint` needs a debugger, and is not supported", "use `gpu_printf!` or `trap`")]
pub fn breakpoint() {}

/// Does nothing. Only a profiler could observe the trigger.
pub fn prof_trigger<const N: u32>() {}
