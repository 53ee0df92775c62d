"""Rust types as CUDA types: spelling, layout and NumPy dtypes.

The submodule `strategies` is public too. It needs Hypothesis, so it loads only when asked for.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from rs2cu.typemap.mapper import TypeMapper, ring_kernel_type_mapper
from rs2cu.typemap.params import (
    RingKernelParamKind,
    is_control_block_type,
    is_grid_pos_type,
    is_hlc_state_type,
    is_mutable_reference,
    is_ring_context_type,
    slice_element_type,
)
from rs2cu.typemap.types import CudaType

__all__ = [
    "CudaType",
    "RingKernelParamKind",
    "TypeMapper",
    "is_control_block_type",
    "is_grid_pos_type",
    "is_hlc_state_type",
    "is_mutable_reference",
    "is_ring_context_type",
    "ring_kernel_type_mapper",
    "slice_element_type",
]

if not TYPE_CHECKING:

    def __getattr__(name):
        if name == "strategies":
            return import_module("rs2cu.typemap.strategies")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
