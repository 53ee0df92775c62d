//! The device API of RingKernel's kernels.

pub mod dsl;
