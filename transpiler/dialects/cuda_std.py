"""Rust-CUDA: `#[kernel]` from `cuda_std`, with statics placed by `#[address_space]`."""

from __future__ import annotations

from rs2cu.transpiler.base.diagnostics import SourceError, Unsupported
from rs2cu.transpiler.dialects.nvptx import Nvptx
from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.resolve.defs import StaticDef
from rs2cu.transpiler.resolve.macros import words

_SPACES: dict[str, ir.Space] = {"global": "global", "shared": "shared", "constant": "constant"}


class CudaStd(Nvptx):
    name = "cuda_std"

    def space_of(self, static: StaticDef) -> ir.Space | None:
        attribute = static.node.attribute("address_space")
        if attribute is None:
            return None
        match words(attribute):
            case [space] if space in _SPACES:
                return _SPACES[space]
            case ["local"]:
                message = "a static in local memory is not supported"
                raise Unsupported(message, attribute.span, help="use a local variable")
        message = "an address space is `global`, `shared`, `constant` or `local`"
        raise SourceError(message, attribute.span)
