"""The IR verifier, which checks types, scopes and labels against the rules in `nodes.py`.

`const` and `restrict` on a pointer's own type are not compared, since the passes leave out casts
that only add `const`.
"""

from __future__ import annotations

from collections.abc import Sequence

from rs2cu.errors import InternalError
from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir import walk
from rs2cu.transpiler.ir.dump import dump_statement, type_text
from rs2cu.typemap import types as cu

_SCALARS = (cu.Bool, cu.Int, cu.Float, cu.Pointer, cu.FunctionPointer)


class _Violation(Exception):
    """The current statement breaks a rule of the IR."""


def verify(function: ir.Function, stage: str, *, has_declarations: bool = True) -> None:
    """Raise an `InternalError` that names `stage` if the function is malformed.

    If `has_declarations` is false, the body is declaration-free, and scopes are not checked.
    """
    verifier = _Verifier(function, has_declarations)
    try:
        for param in function.params:
            verifier.declare(param)
        verifier.block(function.body)
    except _Violation as error:
        stmt = verifier.current
        span = (function.span if stmt is None else stmt.span).outermost()
        text = "" if stmt is None else dump_statement(stmt).partition("\n")[0]
        raise InternalError(
            f"invalid IR in `{function.name}` after {stage}: {error}, at {span!r} in `{text}`",
            path=span.file.path,
            line=span.line,
        ) from None


def _require(holds: bool, rule: str) -> None:
    if not holds:
        raise _Violation(rule)


def _expect(found: cu.CudaType, wanted: cu.CudaType) -> None:
    if isinstance(found, cu.Pointer) and isinstance(wanted, cu.Pointer):
        agree = found.inner == wanted.inner
    else:
        agree = found == wanted
    if not agree:
        raise _Violation(f"expected {type_text(wanted)}, found {type_text(found)}")


def _expect_all(found: Sequence[ir.Expr], wanted: Sequence[cu.CudaType]) -> None:
    _require(len(found) == len(wanted), f"expected {len(wanted)} values, found {len(found)}")
    for expr, type in zip(found, wanted, strict=True):
        _expect(expr.type, type)


def _fields(type: cu.CudaType, variant: int | None) -> list[cu.CudaType]:
    if isinstance(type, cu.Enum) and variant is not None and variant < len(type.variants):
        return [field.type for field in type.variants[variant].fields]
    if isinstance(type, cu.Struct) and variant is None and type.fields is not None:
        return [field.type for field in type.fields]
    raise _Violation(f"{type_text(type)} has no fields for variant {variant}")


def _result(callee: ir.Function | ir.Intrinsic | ir.Expr, args: list[ir.Expr]) -> cu.CudaType:
    if isinstance(callee, ir.Function):
        _expect_all(args, [param.type for param in callee.params])
    if not isinstance(callee, ir.Expr):
        return callee.result
    if not isinstance(callee.type, cu.FunctionPointer):
        raise _Violation("the callee is not a function pointer")
    _expect_all(args, callee.type.params)
    return callee.type.result


def _check_binary(node: ir.Binary) -> None:
    left, right = node.left.type, node.right.type
    if node.op in ("<<", ">>"):
        _require(isinstance(left, cu.Int) and isinstance(right, cu.Int), "a shift of non-integers")
    else:
        _expect(right, left)
    allowed: tuple[type, ...]
    if node.op in ir.COMPARISONS:
        allowed = _SCALARS
    elif node.op in ("&&", "||"):
        allowed = (cu.Bool,)
    elif node.op in ("&", "|", "^", "<<", ">>"):
        allowed = (cu.Int, cu.Bool)
    else:
        allowed = (cu.Int, cu.Float) if node.op in ("+", "-", "*", "/", "%") else ()
    _require(isinstance(left, allowed), f"`{node.op}` on {type_text(left)}")
    _expect(node.type, cu.BOOL if node.op in ir.COMPARISONS else left)


def _check_aggregate(node: ir.Aggregate) -> None:
    type = node.type
    if isinstance(type, cu.Array):
        _expect_all(node.parts, [type.element] * type.length)
    elif isinstance(type, cu.Struct) and type.kind == "union":
        _require(node.variant is not None, "a union's value names no field")
        _expect_all(node.parts, _fields(type, None)[node.variant :][:1])
    else:
        _expect_all(node.parts, _fields(type, node.variant))


def _check_types(node: walk.Node) -> None:
    type = node.type
    if type is cu.VOID:
        raise _Violation(f"a {node.__class__.__name__} has no type")
    match node:
        case ir.Load():
            _expect(type, node.place.type)
        case ir.Const():
            _require(isinstance(type, _SCALARS), "a constant that is not a scalar")
            if isinstance(type, cu.Int):
                _require(type.min <= node.value <= type.max, "a constant out of range")
        case ir.Binary():
            _check_binary(node)
        case ir.Deref():
            _expect(node.pointer.type, cu.Pointer(type))
        case ir.AddressOf():
            _expect(type, cu.Pointer(node.place.type))
        case ir.Member():
            fields = _fields(node.base.type, node.variant)
            _require(node.index < len(fields), "no such field")
            _expect(type, fields[node.index])
        case ir.Element():
            if not isinstance(node.base.type, cu.Array):
                raise _Violation("an element of what is not an array")
            _expect(type, node.base.type.element)
            _require(isinstance(node.index.type, cu.Int), "an index that is not an integer")
        case ir.Unary():
            _expect(type, node.operand.type)
        case ir.Cast():
            both = isinstance(type, _SCALARS) and isinstance(node.operand.type, _SCALARS)
            _require(both, "a cast that is not between scalars")
        case ir.Select():
            _expect_all([node.condition, node.then, node.otherwise], [cu.BOOL, type, type])
        case ir.Offset():
            _require(isinstance(type, cu.Pointer), "an offset of what is not a pointer")
            _require(isinstance(node.index.type, cu.Int), "an offset that is not an integer")
            _expect(node.pointer.type, type)
        case ir.Aggregate():
            _check_aggregate(node)
        case ir.Repeat():
            if not isinstance(type, cu.Array):
                raise _Violation("a repetition that is not an array")
            _expect(node.value.type, type.element)
        case ir.Discriminant():
            if not isinstance(node.place.type, cu.Enum):
                raise _Violation("the discriminant of what is not an enum")
            _expect(type, node.place.type.tag)
        case ir.Apply():
            _expect(type, _result(node.callee, node.args))


class _Verifier:
    def __init__(self, function: ir.Function, has_declarations: bool) -> None:
        self.current: ir.Stmt | None = None
        self._function = function
        self._has_declarations = has_declarations
        self._declared: set[ir.Local] = set()
        self._visible: dict[ir.Local, None] = {}
        self._loop_variables: set[ir.Local] = set()
        self._enclosing: dict[ir.Label, bool] = {}
        self._labels: set[ir.Label] = set()

    def declare(self, local: ir.Local) -> None:
        _require(local not in self._declared, f"`{local.name}` is declared twice")
        _require(local.type is not cu.VOID, f"`{local.name}` has no type")
        self._declared.add(local)
        self._visible[local] = None

    def block(self, body: list[ir.Stmt]) -> None:
        outer = len(self._visible)
        for stmt in body:
            self.current = stmt
            self._statement(stmt)
        while len(self._visible) > outer:
            self._visible.popitem()

    def _nodes(self, *roots: walk.Node) -> None:
        for node in walk.subnodes(*roots):
            _check_types(node)
            if isinstance(node, ir.Local) and self._has_declarations and node not in self._visible:
                raise _Violation(f"`{node.name}` is out of scope")

    def _labelled(self, stmt: ir.Labelled) -> None:
        _require(stmt.label not in self._labels, "a label is defined twice")
        self._labels.add(stmt.label)
        self._enclosing[stmt.label] = not isinstance(stmt, ir.Block)
        self.block(stmt.body)
        del self._enclosing[stmt.label]

    def _statement(self, stmt: ir.Stmt) -> None:
        if isinstance(stmt, ir.For):
            self._nodes(stmt.start)
            self.declare(stmt.variable)
        self._nodes(*walk.evaluated(stmt))
        match stmt:
            case ir.Let():
                self.declare(stmt.local)
                if stmt.value is not None:
                    _expect(stmt.value.type, stmt.local.type)
            case ir.Assign():
                _expect(stmt.value.type, stmt.place.type)
                _require(stmt.place not in self._loop_variables, "a loop's variable is assigned")
            case ir.Call():
                result = _result(stmt.callee, stmt.args)
                if stmt.target is not None:
                    self._nodes(stmt.target)
                    _expect(result, stmt.target.type)
            case ir.If():
                _expect(stmt.condition.type, cu.BOOL)
                self.block(stmt.then)
                self.block(stmt.otherwise)
            case ir.Block() | ir.Loop():
                for condition in walk.evaluated(stmt):
                    _expect(condition.type, cu.BOOL)
                self._labelled(stmt)
            case ir.For():
                type = stmt.variable.type
                _expect_all([stmt.start, stmt.condition, stmt.step], [type, cu.BOOL, type])
                self._loop_variables.add(stmt.variable)
                self._labelled(stmt)
                del self._visible[stmt.variable]
            case ir.Break():
                _require(stmt.label in self._enclosing, "a break outside its block")
            case ir.Continue():
                _require(self._enclosing.get(stmt.label, False), "a continue outside its loop")
            case ir.Return():
                _expect(cu.VOID if stmt.value is None else stmt.value.type, self._function.result)
            case ir.CheckIndex():
                _expect_all([stmt.index, stmt.length], [cu.U64, cu.U64])
