"""RingKernel: global kernels, stencils and ring kernels, in Rust that is not always valid."""
