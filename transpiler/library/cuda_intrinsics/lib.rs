//! An empty stand-in for cuda-oxide's raw intrinsics, none of which is supported. Upstream their
//! bodies only panic, so this replaces a path dependency on that crate.

#[refuse("`cuda_intrinsics::sreg` is not supported", "use `cuda_device::thread`, or `ptx_asm!`")]
pub mod sreg {}
