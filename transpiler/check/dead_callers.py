"""Checks the calls that dead code makes to a kernel's helpers.

This is the only check that looks beyond what a kernel reaches. A private function that nothing
mentions is most likely stale device code, and rustc would reject it if it called a helper with the
wrong number of arguments.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import fields

from rs2cu.transpiler.base.diagnostics import Diagnostic
from rs2cu.transpiler.check.calls import check_arity
from rs2cu.transpiler.check.generics import bare_name
from rs2cu.transpiler.resolve.defs import FnDef
from rs2cu.transpiler.syntax import ast


def verify_dead_callers(functions: Sequence[FnDef], reached: Sequence[FnDef]) -> None:
    helpers = {(f.module, f.name): f for f in reached if f.owner is None}
    for function in functions:
        if function in reached or not _is_dead(function):
            continue
        assert function.node.body is not None
        try:
            nodes = [*_nodes([function.node.params, function.node.body.get()])]
        except Diagnostic:
            continue
        if any(isinstance(node, ast.ItemStmt) for node in nodes):
            continue
        shadowed = {node.ident.name for node in nodes if isinstance(node, ast.IdentPattern)}
        for node in nodes:
            if isinstance(node, ast.Call) and (name := bare_name(node.callee)) not in shadowed:
                helper = helpers.get((function.module, name or ""))
                if helper is not None:
                    check_arity(len(helper.node.params), len(node.args), node.callee.span)


def _is_dead(function: FnDef) -> bool:
    node = function.node
    if node.body is None or node.visibility or node.attrs or node.abi or node.name == "main":
        return False
    return len(re.findall(rb"\b%s\b" % re.escape(node.name.encode()), node.span.file.data)) == 1


def _nodes(value: object) -> Iterator[ast.Node]:
    if isinstance(value, list | tuple):
        for each in value:
            yield from _nodes(each)
    elif isinstance(value, ast.Node):
        yield value
        yield from _nodes([getattr(value, field.name) for field in fields(value)])
