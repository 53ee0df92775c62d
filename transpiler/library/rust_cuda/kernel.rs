//! A kernel's parameters are declared as markers, and its body sees each one's `DeviceType`.

pub mod param;

pub use crate::__kernel as kernel;

pub trait CudaKernelParameter {
    type DeviceType<'b>;
}

#[impls] mod projections;
