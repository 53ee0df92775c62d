"""The statics that the host can set and read, without translating any kernel."""

from __future__ import annotations

from rs2cu.errors import CompileError
from rs2cu.transpiler.base.diagnostics import Unsupported
from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir import walk
from rs2cu.transpiler.ir.const_eval.interpret import initial_bytes
from rs2cu.transpiler.lower.unit import CodegenUnit
from rs2cu.transpiler.resolve.defs import StaticDef
from rs2cu.transpiler.resolve.resolver import Resolver
from rs2cu.typemap.abi.signature import Static


def host_static(unit: CodegenUnit, name: str) -> tuple[Static, bytes]:
    """The static with this name or path, and the bytes that it starts with."""
    item = _find(unit.mono.items.resolver, name)
    span = item.node.span
    static = unit.static(item, None, span)
    if static is None:
        raise Unsupported(f"`{name}` is zero-sized, so it holds nothing", span)
    if static.space == "shared":
        raise Unsupported(f"`{name}` is in shared memory, which only its block can reach", span)
    if not static.mutable:
        message = f"`{name}` is immutable, so kernels are built with its value"
        raise Unsupported(message, span, help="make it a `static mut`")
    nodes = walk.all_nodes([ir.Return(span, static.value)])
    if any(isinstance(node, ir.AddressOf | ir.FunctionRef) for node in nodes):
        raise Unsupported(f"`{name}` holds an address, which means nothing to the host", span)
    return Static(static.key, item.name, static.type, static.space), initial_bytes(static, span)


def _find(resolver: Resolver, name: str) -> StaticDef:
    paths = {
        item.module.path_to(item.name): item
        for item in resolver.user_items()
        if isinstance(item, StaticDef)
    }
    wanted = name.removeprefix("crate::")
    found = [wanted] if wanted in paths else [p for p in paths if p.endswith(f"::{wanted}")]
    if len(found) == 1:
        return paths[found[0]]
    listed = ", ".join(f"`{path}`" for path in found or paths)
    if found:
        message = f"several statics are named `{name}`; choose from {listed}"
    else:
        others = f"the statics are {listed}" if paths else "there is none"
        message = f"no static outside a function is named `{name}`; {others}"
    raise CompileError(message, path=resolver.files[0].path)
