"""RingKernel: global kernels, stencils and ring kernels, in Rust that is not always valid."""

from rs2cu.transpiler.dialects.ringkernel.dialect import RingKernel

__all__ = ["RingKernel"]
