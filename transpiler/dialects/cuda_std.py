"""Rust-CUDA: `#[kernel]` from `cuda_std`, with statics placed by `#[address_space]`."""

from __future__ import annotations

import re

from rs2cu.transpiler.base.diagnostics import SourceError, Unsupported
from rs2cu.transpiler.check.context import Policy
from rs2cu.transpiler.check.types import Owner
from rs2cu.transpiler.dialects.nvptx import Nvptx
from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.resolve.defs import FnDef, StaticDef
from rs2cu.transpiler.resolve.macros import attribute_idents

_SPACES: dict[str, ir.Space] = {"global": "global", "shared": "shared", "constant": "constant"}
_OPTIX_PROGRAM = re.compile(
    r"__(raygen|miss|anyhit|closesthit|intersection|exception|(direct|continuation)_callable)__"
)


class CudaStd(Nvptx):
    name = "cuda_std"

    def body_policy(self, item: Owner) -> Policy:
        if isinstance(item, FnDef) and _OPTIX_PROGRAM.match(item.name):
            message = f"`{item.name}` is an OptiX program, and OptiX is not supported"
            raise Unsupported(message, item.node.span)
        return Policy()

    def space_of(self, static: StaticDef) -> ir.Space | None:
        attribute = static.node.attribute("address_space")
        if attribute is None:
            return None
        match attribute_idents(attribute):
            case [space] if space in _SPACES:
                return _SPACES[space]
            case ["local"]:
                message = "a static in local memory is not supported"
                raise Unsupported(message, attribute.span, help="use a local variable")
        message = "an address space is `global`, `shared`, `constant` or `local`"
        raise SourceError(message, attribute.span)
