//! cuda-oxide's raw intrinsics. Upstream their bodies only panic, so that crate must not be read.

#![refuse("the crate `cuda_intrinsics` is not supported", "use `cuda_device`, or `ptx_asm!`")]
