//! cuda-oxide's raw intrinsics, of which none is offered. Upstream their bodies only panic, so
//! this crate stands in for a path dependency on that one.

#[refuse("`cuda_intrinsics::sreg` is not supported", "use `cuda_device::thread`, or `ptx_asm!`")]
pub mod sreg {}
