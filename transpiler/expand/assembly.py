"""Expansion of `asm!` and cuda-oxide's `ptx_asm!` into calls of `core::builtin::assembly`.

    asm!("add.u32 {0}, {1}, 1;", out(reg32) y, in(reg32) x)
    (y,) = ::core::builtin::assembly("add.u32 %0, %1, 1;", "=reg32 reg32", "volatile memory", (x,))

The template is written as in CUDA C. An operand is `=` or `+` if it is written, then a register
class or a CUDA constraint. One that is read and written in place is passed as a pointer to it.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from rs2cu.transpiler.base.diagnostics import SourceError, Unsupported
from rs2cu.transpiler.base.source import Span
from rs2cu.transpiler.expand.format_args import Expand, text_of
from rs2cu.transpiler.syntax import ast
from rs2cu.transpiler.syntax.attributes import string_value
from rs2cu.transpiler.syntax.cursor import Tokens, expected, group_at, kind_at, peek, spliced
from rs2cu.transpiler.syntax.parser import Parser
from rs2cu.transpiler.syntax.recognizer import skip_expr

_CARRIERS = {"reg16": "u16", "reg32": "u32", "reg64": "u64"}
_CONSTRAINTS = {"h": "u16", "r": "u32", "l": "u64", "q": "u128", "f": "f32", "d": "f64"}
_MODES = {"in": "", "out": "=", "lateout": "=", "inout": "+", "inlateout": "+"}
_RUST_OPTIONS = ("pure", "nomem", "readonly", "preserves_flags", "nostack", "noreturn", "raw")
_OXIDE_OPTIONS = ("register_only", "may_diverge")
_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{\s*(\w*)\s*(:[^{}]*)?\}|[{}%]")


@dataclass(slots=True)
class _Assembly:
    span: Span
    parser: Parser
    lines: list[str] = field(default_factory=list)
    operands: list[str] = field(default_factory=list)
    names: dict[str, int] = field(default_factory=dict)
    options: list[str] = field(default_factory=list)
    inputs: list[ast.Expr] = field(default_factory=list)
    outputs: list[tuple[ast.Expr, ast.Type]] = field(default_factory=list)

    def read(self, tokens: Tokens, expand: Expand, operand: Callable[[Tokens, int], int]) -> None:
        i = 0
        while i < len(tokens):
            word, has_group = peek(tokens, i), peek(tokens, i + 1) == "("
            if word in ("options", "clobber") and has_group:
                words = group_at(tokens, i + 1).tokens
                self.options += [peek(words, n).strip('"') for n in range(0, len(words), 2)]
                i += 2
            elif kind_at(tokens, i) == "ident" and peek(tokens, i + 1) == "=":
                self.names[word] = len(self.operands)
                i = operand(tokens, i + 2)
            elif kind_at(tokens, i) == "ident" and peek(tokens, i + 1) not in ("!", "::"):
                i = operand(tokens, i)
            else:
                value, i = self.expr(tokens, i)
                if (line := text_of(expand(value))) is None:
                    raise SourceError("assembly must be a string literal", value.span)
                self.lines.append(line)
            if peek(tokens, i) not in (",", ""):
                raise expected("`,`", tokens, i, self.span)
            i += 1
        if not self.lines:
            raise SourceError("this macro needs a string of assembly", self.span)

    def expr(self, tokens: Tokens, i: int) -> tuple[ast.Expr, int]:
        end = i + 1 if peek(tokens, i) == "_" else skip_expr(tokens, i)
        if end == i:
            raise expected("expression", tokens, i, self.span)
        if peek(tokens, i) == "_":
            return ast.Underscore(tokens[i].span), end
        return self.parser.expr(tokens[i:end], self.span), end

    def register(self, tokens: Tokens, i: int, kind: str, carrier: str) -> int:
        """Parse the operand at `i`: `in(..) x`, `out(..) y` or `inout(..) x => y`."""
        mode = _MODES[peek(tokens, i)]
        value, i = self.expr(tokens, i + 2)
        if mode == "+" and peek(tokens, i) == "=>":
            self.inputs.append(value)
            mode, (value, i) = ">", self.expr(tokens, i + 1)
        if mode in ("=", ">"):
            ty: ast.Type = ast.InferType(self.span)
            if isinstance(value, ast.Underscore):
                ty = ast.PathType(self.span, ast.Path.of(self.span, carrier))
            self.outputs.append((value, ty))
        else:
            self.inputs.append(ast.Borrow(value.span, value, True, False) if mode else value)
        self.operands.append(mode + kind)
        return i

    def constant(self, tokens: Tokens, i: int, kind: str) -> int:
        value, i = self.expr(tokens, i)
        block = ast.Block(value.span, [ast.ExprStmt(value.span, value, False)])
        self.inputs.append(ast.ConstBlock(value.span, block))
        self.operands.append(kind)
        return i

    def check_options(self, known: tuple[str, ...]) -> None:
        for option in self.options:
            if option not in known:
                raise Unsupported(f"`{option}` is not supported in inline PTX", self.span)

    def call(self, template: str, is_volatile: bool, touches_memory: bool) -> ast.Expr:
        span = self.span
        flags = " ".join(["volatile"] * is_volatile + ["memory"] * touches_memory)
        texts = [
            ast.Lit(span, "str", t.encode()) for t in (template, " ".join(self.operands), flags)
        ]
        path = ast.Path.of(span, "core", "builtin", "assembly")
        results = ast.TupleType(span, [ty for _, ty in self.outputs])
        path.segments[-1].args = [ast.InferType(span), results]
        call = ast.Call(span, ast.PathExpr(span, path), [*texts, ast.TupleExpr(span, self.inputs)])
        if "noreturn" in self.options:
            path = ast.Path.of(span, "core", "builtin", "unreachable")
            end = ast.Call(span, ast.PathExpr(span, path), [])
            return ast.Block(span, [ast.ExprStmt(span, call, True), ast.ExprStmt(span, end, False)])
        places = ast.TupleExpr(span, [place for place, _ in self.outputs])
        return ast.Assign(span, "", places, call, span) if self.outputs else call


def rust_assembly(tokens: Tokens, span: Span, parser: Parser, expand: Expand) -> ast.Expr:
    code = _Assembly(span, parser)

    def operand(tokens: Tokens, i: int) -> int:
        word = peek(tokens, i)
        if word == "const":
            return code.constant(tokens, i + 1, "n")
        if word not in _MODES or peek(tokens, i + 1) != "(":
            where = tokens[i].span if i < len(tokens) else span
            raise Unsupported(f"`{word}` is not supported as an operand of inline PTX", where)
        kind = peek(spliced(group_at(tokens, i + 1).tokens), 0)
        if kind not in _CARRIERS:
            hint = "only PTX runs on a GPU; its classes are `reg16`, `reg32` and `reg64`"
            message = f"`{kind}` is not a class of PTX registers"
            raise Unsupported(message, tokens[i + 1].span, help=hint)
        return code.register(tokens, i, kind, _CARRIERS[kind])

    code.read(tokens, expand, operand)
    code.check_options(_RUST_OPTIONS)
    text = "\n".join(code.lines)
    template = text.replace("%", "%%") if "raw" in code.options else _number_operands(text, code)
    return code.call(template, "pure" not in code.options, "nomem" not in code.options)


def _number_operands(text: str, code: _Assembly) -> str:
    following = iter(range(len(text)))

    def fill(found: re.Match[str]) -> str:
        name = found[1]
        if found[0] in ("{", "}") or found[2]:
            hint = "write a brace as `{{` or `}}`"
            raise SourceError(f"`{found[0]}` is not valid in this template", code.span, help=hint)
        if name is None:
            return "%%" if found[0] == "%" else found[0][0]
        number = (
            int(name) if name.isdecimal() else code.names.get(name) if name else next(following)
        )
        if number is None or number >= len(code.operands):
            raise SourceError(f"there is no operand for `{found[0]}`", code.span)
        return f"%{number}"

    return _PLACEHOLDER.sub(fill, text)


def oxide_assembly(tokens: Tokens, span: Span, parser: Parser, expand: Expand) -> ast.Expr:
    code = _Assembly(span, parser)

    def operand(tokens: Tokens, i: int) -> int:
        mode = _MODES.get(peek(tokens, i))
        if mode is None or peek(tokens, i + 1) != "(":
            raise expected("`in(..)`, `out(..)` or `inout(..)`", tokens, i, span)
        written = string_value(spliced(group_at(tokens, i + 1).tokens)) or ""
        kind = written[len(mode) :]
        if not mode and kind in ("n", "C"):
            return code.constant(tokens, i + 2, kind)
        if kind not in _CONSTRAINTS or not written.startswith(mode):
            hint = f"write one of {', '.join(f'`{mode}{letter}`' for letter in _CONSTRAINTS)}"
            message = f"`{written}` is not a constraint for `{peek(tokens, i)}`"
            raise SourceError(message, tokens[i + 1].span, help=hint)
        return code.register(tokens, i, kind, _CONSTRAINTS[kind])

    code.read(tokens, expand, operand)
    code.check_options((*_OXIDE_OPTIONS, "memory"))
    touches_memory = "memory" in code.options or "register_only" not in code.options
    return code.call("\n".join(code.lines), "may_diverge" not in code.options, touches_memory)
