"""Compile an IR function to a Python function, for constant evaluation.

Python has no labelled `break` and limits how deeply statements nest, so the body is cut into
numbered basic blocks, and `pc` selects the next one. A forward jump sets `pc` and falls through the
tests. A backward jump also restarts the loop around them:

    while True:
        if pc == 0: v0 = 0; pc = 1
        if pc == 1: pc = 2 if v0 < 8 else 3
        if pc == 2: v0 = v0 + 1; pc = 1; continue
        if pc == 3: return v0

Each block subtracts its cost from the global `steps`, which is tested on entry and at each backward
jump.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NoReturn

from rs2cu.transpiler.base.source import Span
from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir.const_eval import memory
from rs2cu.transpiler.ir.const_eval.memory import Failure, Memory
from rs2cu.transpiler.ir.const_eval.python_exprs import ExprWriter, Namespace
from rs2cu.transpiler.ir.type_queries import is_scalar, pointers_in
from rs2cu.typemap.abi.signature import Placeholder
from rs2cu.typemap.types import CHAR, Bool, Struct

Line = tuple[str, Span]
"""A line of Python, and the Rust that it comes from."""

_BLOCKS_PER_TEST = 4


@dataclass(slots=True, eq=False)
class _BasicBlock:
    """A basic block. It jumps to `then`, or to `otherwise` if it has a false `condition`."""

    span: Span
    lines: list[Line] = field(default_factory=list)
    cost: int = 3
    condition: Line | None = None
    then: _BasicBlock | None = None
    otherwise: _BasicBlock | None = None
    number: int = -1


def python_function(function: ir.Function, namespace: Namespace) -> list[Line]:
    """Return the Python that defines the variable `namespace.function(function)`."""
    addressed: dict[ir.Local, None] = {}
    lines = _FunctionWriter(function, namespace, addressed).write()
    if any(is_scalar(local.type) for local in addressed):
        # Only now is it known which scalars need to be in memory.
        lines = _FunctionWriter(function, namespace, addressed).write()
    return lines


class _FunctionWriter:
    def __init__(
        self, function: ir.Function, namespace: Namespace, addressed: dict[ir.Local, None]
    ) -> None:
        self._function = function
        self._exprs = ExprWriter(namespace, addressed)
        self._bind = namespace.bind
        self._blocks = [_BasicBlock(function.span, number=0)]
        self._exit = _BasicBlock(function.span)
        self._breaks: dict[ir.Label, _BasicBlock] = {}
        self._continues: dict[ir.Label, _BasicBlock] = {}

    def write(self) -> list[Line]:
        function, exprs = self._function, self._exprs
        params = [f"a{index}" for index in range(len(function.params))]
        self._statements(function.body)
        self._start(self._exit)
        prologue = self._prologue(params)
        is_entry = function is next(iter(exprs.namespace.functions), function)
        if not is_entry and not _may_leak_pointers(function):
            for local in exprs.addressed:
                self._add(f"memory.release({exprs.variable(local)}_at)", function.span)
        self._add("return result", function.span)
        prologue += [f"steps -= {exprs.cost + 6}", "if steps < 0: exhausted()", "while True:"]
        head = f"def {exprs.namespace.function(function)}({', '.join(params)}):"
        lines = [(text, function.span) for text in [head, *(f" {text}" for text in prologue)]]
        return lines + _dispatch(self._blocks, "  ")

    def _prologue(self, params: list[str]) -> list[str]:
        exprs = self._exprs
        stores = list(map(exprs.store, self._function.params, params))
        lines = ["global steps", "pc = result = 0", *exprs.helpers]
        for local, name in exprs.variables.items():
            if exprs.has_buffer(local):
                lines.append(f"{name} = bytearray({exprs.size(local.type)})")
            elif local not in self._function.params:
                lines.append(f"{name} = {exprs.value(ir.Undefined(local.type))}")
            if local in exprs.addressed:
                exprs.cost += 25
                lines.append(f"{name}_at = memory.allocate({self._bind(local)}, {name})")
        return lines + stores

    def _add(self, text: str, span: Span) -> None:
        self._blocks[-1].lines.append((text, span))

    def _start(self, block: _BasicBlock, after: _BasicBlock | None = None) -> None:
        """Start `block`. The current one ends with a jump to `after`, or else to `block`."""
        last = self._blocks[-1]
        last.then = after or block
        last.cost += self._exprs.cost
        self._exprs.cost = 0
        block.number = len(self._blocks)
        self._blocks.append(block)

    def _jump(self, target: _BasicBlock, span: Span) -> None:
        self._start(_BasicBlock(span), after=target)

    def _jump_unless(self, condition: ir.Expr, target: _BasicBlock, span: Span) -> None:
        self._blocks[-1].condition = (self._exprs.value(condition), span)
        self._blocks[-1].otherwise = target
        self._start(_BasicBlock(span))

    def _statements(self, block: list[ir.Stmt]) -> None:
        for stmt in block:
            self._statement(stmt)

    def _statement(self, stmt: ir.Stmt) -> None:
        exprs, span = self._exprs, stmt.span
        match stmt:
            case ir.Let():
                if stmt.value is not None:
                    self._assign(stmt.local, stmt.value, span)
            case ir.Assign():
                self._assign(stmt.place, stmt.value, span)
            case ir.Call():
                call = exprs.apply(stmt.callee, stmt.args)
                self._add(call if stmt.target is None else exprs.store(stmt.target, call), span)
            case ir.If():
                self._if(stmt)
            case ir.Block():
                end = self._breaks[stmt.label] = _BasicBlock(span)
                self._statements(stmt.body)
                self._start(end)
            case ir.Loop() | ir.For():
                self._loop(stmt)
            case ir.Break():
                self._jump(self._breaks[stmt.label], span)
            case ir.Continue():
                self._jump(self._continues[stmt.label], span)
            case ir.Return():
                if stmt.value is not None:
                    self._add(f"result = {exprs.value(stmt.value)}", span)
                self._jump(self._exit, span)
            case ir.CheckIndex():
                test = f"(index := {exprs.value(stmt.index)}) >= (n := {exprs.value(stmt.length)})"
                self._add(f"if {test}: {exprs.call(_bad_index, 'index', 'n', cost=1)}", span)
            case ir.Report():
                values = map(exprs.value, stmt.args)
                self._add(exprs.call(_report, "memory", self._bind(stmt), *values), span)
            case ir.Unreachable():
                self._add(exprs.call(_unreachable), span)
            case _:
                raise AssertionError(f"{stmt!r} has no meaning in a constant")

    def _assign(self, place: ir.Place, value: ir.Expr, span: Span) -> None:
        self._add(self._exprs.store(place, self._exprs.value(value)), span)

    def _if(self, stmt: ir.If) -> None:
        end = _BasicBlock(stmt.span)
        while True:
            otherwise = _BasicBlock(stmt.span) if stmt.otherwise else end
            self._jump_unless(stmt.condition, otherwise, stmt.span)
            self._statements(stmt.then)
            if stmt.otherwise:
                self._start(otherwise, after=end)
            match stmt.otherwise:
                case [ir.If() as chained]:
                    stmt = chained
                case rest:
                    self._statements(rest)
                    self._start(end)
                    return

    def _loop(self, stmt: ir.AnyLoop) -> None:
        top, end = _BasicBlock(stmt.span), _BasicBlock(stmt.span)
        step = _BasicBlock(stmt.span) if isinstance(stmt, ir.For) else top
        self._breaks[stmt.label], self._continues[stmt.label] = end, step
        if isinstance(stmt, ir.For):
            self._assign(stmt.variable, stmt.start, stmt.span)
        self._start(top)
        if stmt.condition is not None:
            self._jump_unless(stmt.condition, end, stmt.span)
        self._statements(stmt.body)
        if isinstance(stmt, ir.For):
            self._start(step)
            self._assign(stmt.variable, stmt.step, stmt.span)
        self._start(end, after=top)


def _dispatch(blocks: list[_BasicBlock], indent: str) -> list[Line]:
    """Arrange the tests of `pc` in a tree, so that a jump over many blocks is fast."""
    lines: list[Line] = []
    inner = indent + " "
    if len(blocks) > _BLOCKS_PER_TEST:
        size = -(-len(blocks) // _BLOCKS_PER_TEST)
        for start in range(0, len(blocks), size):
            group = blocks[start : start + size]
            lines.append((f"{indent}if pc <= {group[-1].number}:", group[0].span))
            lines += _dispatch(group, inner)
        return lines
    for block in blocks:
        lines.append((f"{indent}if pc == {block.number}:", block.span))
        body = [(f"steps -= {block.cost}", block.span), *block.lines, *_terminator(block)]
        lines += [(inner + text, span) for text, span in body]
    return lines


def _terminator(block: _BasicBlock) -> list[Line]:
    if block.then is None:
        return []
    if block.condition is not None and block.otherwise is not None:
        test, span = block.condition
        return [(f"pc = {block.then.number} if {test} else {block.otherwise.number}", span)]
    texts = [f"pc = {block.then.number}"]
    if block.then.number <= block.number:
        texts += ["if steps < 0: exhausted()", "continue"]
    return [(text, block.then.span) for text in texts]


def _may_leak_pointers(function: ir.Function) -> bool:
    """Whether a caller could receive a pointer to one of the function's locals.

    Those locals are never freed, because one may be a temporary that Rust promotes to a constant.
    """
    targets = [each.inner for param in function.params for each in pointers_in(param.type)]
    return any(pointers_in(type) for type in [function.result, *targets])


def _bad_index(index: int, length: int) -> NoReturn:
    raise Failure(f"index out of bounds: the len is {length} but the index is {index}")


def _unreachable() -> NoReturn:
    raise Failure("entered unreachable code")


def _report(heap: Memory, report: ir.Report, *values: Any) -> NoReturn:
    if report.action == "print":
        raise Failure("a constant cannot print")

    def show(placeholder: Placeholder) -> str:
        value = values[placeholder.argument]
        match report.args[placeholder.argument].type:
            case Struct(kind="str"):
                address, size = (int.from_bytes(half, "little") for half in (value[:8], value[8:]))
                if size == 0:
                    return ""
                buffer, offset = heap[address >> memory.OFFSET_BITS], address & memory.OFFSET_MASK
                return memory.read_bytes(buffer, offset, size).decode(errors="replace")
            case Bool():
                return "true" if value else "false"
            case type if type is CHAR and value <= 0x10FFFF:
                return chr(value)
        return ".." if isinstance(value, bytes) else str(value)

    raise Failure("".join(p if isinstance(p, str) else show(p) for p in report.template))
