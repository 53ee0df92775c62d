"""Writes an IR function as a Python function, for the interpreter.

Python has no labelled `break` and limits how deep statements nest, so the body is cut into numbered
runs of statements, and `pc` says which comes next. A jump forward sets `pc` and falls through the
tests; a jump back also restarts the loop around them:

    while True:
        if pc == 0: v0 = 0; pc = 1
        if pc == 1: pc = 2 if v0 < 8 else 3
        if pc == 2: v0 = v0 + 1; pc = 1; continue
        if pc == 3: return v0

Each run takes its cost from the global `steps`, which is tested on entry and at each jump back.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NoReturn

from rs2cu.transpiler.base.source import Span
from rs2cu.transpiler.ir import memory
from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir.memory import Failure, Memory
from rs2cu.transpiler.ir.python_exprs import ExprWriter, Namespace
from rs2cu.typemap.abi.signature import Placeholder
from rs2cu.typemap.types import CHAR, Array, Bool, CudaType, Enum, Pointer, Struct

Line = tuple[str, Span]
"""A line of Python, and the Rust that it comes from."""

_RUNS_PER_TEST = 4


@dataclass(slots=True, eq=False)
class _Run:
    """It ends by going to `then`, or to `otherwise` if there is a `condition` and it is false."""

    span: Span
    lines: list[Line] = field(default_factory=list)
    cost: int = 3
    condition: Line | None = None
    then: _Run | None = None
    otherwise: _Run | None = None
    number: int = -1


def python_function(function: ir.Function, namespace: Namespace) -> list[Line]:
    """Defines the variable `namespace.function(function)`."""
    addressed: dict[ir.Local, None] = {}
    lines = _FunctionWriter(function, namespace, addressed).write()
    if any(memory.is_scalar(local.type) for local in addressed):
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
        self._runs = [_Run(function.span, number=0)]
        self._exit = _Run(function.span)
        self._breaks: dict[ir.Label, _Run] = {}
        self._continues: dict[ir.Label, _Run] = {}

    def write(self) -> list[Line]:
        function, exprs = self._function, self._exprs
        params = [f"a{index}" for index in range(len(function.params))]
        self._block(function.body)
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
        return lines + _dispatch(self._runs, "  ")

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
        self._runs[-1].lines.append((text, span))

    def _start(self, run: _Run, after: _Run | None = None) -> None:
        """Ends the present run with a jump to `after`, or to `run`, which is the next."""
        last = self._runs[-1]
        last.then = after or run
        last.cost += self._exprs.cost
        self._exprs.cost = 0
        run.number = len(self._runs)
        self._runs.append(run)

    def _jump(self, target: _Run, span: Span) -> None:
        self._start(_Run(span), after=target)

    def _unless(self, condition: ir.Expr, target: _Run, span: Span) -> None:
        self._runs[-1].condition = (self._exprs.value(condition), span)
        self._runs[-1].otherwise = target
        self._start(_Run(span))

    def _block(self, block: list[ir.Stmt]) -> None:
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
                end = self._breaks[stmt.label] = _Run(span)
                self._block(stmt.body)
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
        end = _Run(stmt.span)
        while True:
            otherwise = _Run(stmt.span) if stmt.otherwise else end
            self._unless(stmt.condition, otherwise, stmt.span)
            self._block(stmt.then)
            if stmt.otherwise:
                self._start(otherwise, after=end)
            match stmt.otherwise:
                case [ir.If() as chained]:
                    stmt = chained
                case rest:
                    self._block(rest)
                    self._start(end)
                    return

    def _loop(self, stmt: ir.Loop | ir.For) -> None:
        top, end = _Run(stmt.span), _Run(stmt.span)
        step = _Run(stmt.span) if isinstance(stmt, ir.For) else top
        self._breaks[stmt.label], self._continues[stmt.label] = end, step
        if isinstance(stmt, ir.For):
            self._assign(stmt.variable, stmt.start, stmt.span)
        self._start(top)
        if stmt.condition is not None:
            self._unless(stmt.condition, end, stmt.span)
        self._block(stmt.body)
        if isinstance(stmt, ir.For):
            self._start(step)
            self._assign(stmt.variable, stmt.step, stmt.span)
        self._start(end, after=top)


def _dispatch(runs: list[_Run], indent: str) -> list[Line]:
    """Tests in a tree, so that a jump over many runs is quick."""
    lines: list[Line] = []
    inner = indent + " "
    if len(runs) > _RUNS_PER_TEST:
        size = -(-len(runs) // _RUNS_PER_TEST)
        for start in range(0, len(runs), size):
            group = runs[start : start + size]
            lines.append((f"{indent}if pc <= {group[-1].number}:", group[0].span))
            lines += _dispatch(group, inner)
        return lines
    for run in runs:
        lines.append((f"{indent}if pc == {run.number}:", run.span))
        body = [(f"steps -= {run.cost}", run.span), *run.lines, *_ending(run)]
        lines += [(inner + text, span) for text, span in body]
    return lines


def _ending(run: _Run) -> list[Line]:
    if run.then is None:
        return []
    if run.condition is not None and run.otherwise is not None:
        test, span = run.condition
        return [(f"pc = {run.then.number} if {test} else {run.otherwise.number}", span)]
    texts = [f"pc = {run.then.number}"]
    if run.then.number <= run.number:
        texts += ["if steps < 0: exhausted()", "continue"]
    return [(text, run.then.span) for text in texts]


def _may_leak_pointers(function: ir.Function) -> bool:
    """Whether a caller could see a pointer to a local. Such a local outlives its function, as it
    must if it is a temporary that Rust promotes to a constant."""
    targets = [each.inner for param in function.params for each in _pointers(param.type)]
    return any(_pointers(type) for type in [function.result, *targets])


def _pointers(type: CudaType) -> list[Pointer]:
    match type:
        case Pointer():
            return [type]
        case Array():
            return _pointers(type.element)
        case Struct():
            return [each for part in type.fields or () for each in _pointers(part.type)]
        case Enum():
            parts = [part for variant in type.variants for part in variant.fields]
            return [each for part in parts for each in _pointers(part.type)]
    return []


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
