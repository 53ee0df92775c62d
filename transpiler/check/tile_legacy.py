"""Upgrades calls that use the API of cuTile 0.0.1, as `library/cutile/legacy.rs` describes."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from rs2cu.transpiler.base.diagnostics import Diagnostic, SourceError
from rs2cu.transpiler.base.source import Span
from rs2cu.transpiler.check.context import Context
from rs2cu.transpiler.resolve.defs import FnDef
from rs2cu.transpiler.syntax import ast

_WORDS = {
    "atomic": "add=Add addf=AddF and=And or=Or xor=Xor max=Max min=Min umax=Umax umin=Umin "
    "xchg=Xchg",
    "ordering": "weak=Weak relaxed=Relaxed acquire=Acquire release=Release acq_rel=AcqRel",
    "scope": "tl_blk=TileBlock device=Device sys=System",
    "padding": "zero=Zero neg_zero=NegZero nan=Nan pos_inf=PosInf neg_inf=NegInf",
    "rounding": "nearest_even=NearestEven positive_inf=PositiveInf negative_inf=NegativeInf "
    "zero=Zero nearest_int_to_zero=Zero approx=Approx",
    "reverse": "false=Forward true=Reverse",
}


def upgrade_call(cx: Context, call: ast.Call) -> ast.Call:
    """The call in the current API, or `call` itself if it needs no change."""
    function = None
    if isinstance(call.callee, ast.PathExpr) and (path := call.callee.path).self_type is None:
        with suppress(Diagnostic):
            if not cx.variable_named(path.segments[0].ident):
                function, _ = cx.resolver.resolve(path, cx.module, "value")
    if not isinstance(function, FnDef) or not function.module.crate.is_library:
        return call
    if (formerly := function.node.attribute("formerly")) is not None:
        name = formerly.args[0].span.text if formerly.args else function.name
        old = cx.resolver.library(f"cutile::legacy::{name}", "value")
        assert isinstance(old, FnDef)
        has_text = any(isinstance(arg, ast.Lit) and arg.kind == "str" for arg in call.args)
        count = len(call.args)
        if count == len(old.node.params) and (has_text or count != len(function.node.params)):
            function, call = old, replace(call, callee=_path(call.callee.span, "legacy", old.name))
    words = function.node.attribute("words")
    if words is None:
        return call
    args, modules = list(call.args), [word.span.text for word in words.args[::2]]
    for position, arg in enumerate(args):
        if modules and isinstance(arg, ast.Lit) and arg.kind in ("str", "bool"):
            args[position] = _marker(modules.pop(0), arg)
    return call if args == call.args else replace(call, args=args)


def _marker(module: str, word: ast.Lit) -> ast.Expr:
    known = dict(pair.split("=") for pair in _WORDS[module].split())
    name = known.get(word.span.text.strip('"'))
    if name is None:
        hint = f"there are {', '.join(known)}"
        raise SourceError(f"{word.span.text} is no kind of `{module}`", word.span, help=hint)
    return _path(word.span, "core", module, name)


def _path(span: Span, *names: str) -> ast.Expr:
    return ast.PathExpr(span, ast.Path.of(span, "cutile", *names))
