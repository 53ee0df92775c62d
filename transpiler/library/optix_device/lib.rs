//! Rust-CUDA's bindings to OptiX, which are refused by name.

#![refuse("OptiX is not supported", "keep ray-tracing programs with their own toolchain")]
