"""A strict interpreter of the IR, which fails on whatever a pass must never introduce: a false
`exact`, a use of an undefined value, an index out of range or a pointer that outlives its scope."""

from copy import deepcopy

from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir.fold import fold


class OutOfFuel(Exception):
    pass


class _Jump(Exception):
    def __init__(self, stmt, value=None):
        self.stmt, self.value = stmt, value


class _Panic(Exception):
    pass


class _Pointer:
    """Points to `holder[key]`, which lies in the variable `cell`."""

    def __init__(self, cell, holder, key):
        self.cell, self.holder, self.key = cell, holder, key

    def __deepcopy__(self, memo):
        return self

    def get(self):
        assert self.cell, "a variable is used after its scope"
        return self.holder[self.key]


def run(function, args, fuel):
    """What the call passes to intrinsics, then its result or its panic."""
    machine = _Machine(fuel)
    try:
        machine.log.append(machine.call(function, list(args)))
    except _Panic as panic:
        machine.log.append(panic.args)
    return machine.log


def _overwrite(old, new):
    """Aggregates change in place, so that pointers into them stay valid."""
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        old[:] = map(_overwrite, old, new)
        return old
    return new


class _Machine:
    """A struct or array is a list. An enum is a list of its fields and then its variant."""

    def __init__(self, fuel):
        self.fuel, self.log, self.frame = fuel, [], {}

    def call(self, callee, args):
        if isinstance(callee, ir.Intrinsic):
            assert None not in args
            if callee.effect is ir.Effect.PURE:
                return {"min": min, "max": max}[callee.name](args)
            self.log.append(args)
            return len(self.log) % 256
        outer = self.frame
        self.frame = {param: [arg] for param, arg in zip(callee.params, args, strict=True)}
        try:
            self.block(callee.body)
        except _Jump as jump:
            assert isinstance(jump.stmt, ir.Return)
            return jump.value
        finally:
            self.frame = outer
        return None

    def block(self, body):
        try:
            for stmt in body:
                self.statement(stmt)
        finally:
            for stmt in body:
                if isinstance(stmt, ir.Let):
                    self.frame.pop(stmt.local, []).clear()

    def store(self, place, value):
        pointer = self.place(place)
        pointer.holder[pointer.key] = _overwrite(pointer.get(), value)

    def statement(self, stmt):
        match stmt:
            case ir.Let():
                self.frame[stmt.local] = [stmt.value and self.value(stmt.value)]
            case ir.Assign():
                self.store(stmt.place, self.value(stmt.value))
            case ir.Call():
                result = self.call(stmt.callee, [self.value(arg) for arg in stmt.args])
                if stmt.target is not None:
                    self.store(stmt.target, result)
            case ir.If():
                self.block(stmt.then if self.scalar(stmt.condition) else stmt.otherwise)
            case ir.Block():
                self.once(stmt)
            case ir.Loop():
                while (stmt.condition is None or self.scalar(stmt.condition)) and self.once(stmt):
                    pass
            case ir.For():
                cell = self.frame[stmt.variable] = [self.scalar(stmt.start)]
                while self.scalar(stmt.condition) and self.once(stmt):
                    cell[0] = self.scalar(stmt.step)
            case ir.Break() | ir.Continue():
                raise _Jump(stmt)
            case ir.Return():
                raise _Jump(stmt, stmt.value and self.value(stmt.value))
            case ir.CheckIndex():
                index, length = self.scalar(stmt.index), self.scalar(stmt.length)
                if index >= length:
                    raise _Panic(index, length)
            case ir.Report():
                raise _Panic(stmt.template)
            case _:
                raise AssertionError("reached `Unreachable`")

    def once(self, stmt):
        """Runs the body, and says whether it ended without a break."""
        self.fuel -= 1
        if self.fuel < 0:
            raise OutOfFuel
        try:
            self.block(stmt.body)
        except _Jump as jump:
            if getattr(jump.stmt, "label", None) is not stmt.label:
                raise
            return isinstance(jump.stmt, ir.Continue)
        return True

    def place(self, place):
        if isinstance(place, ir.Local):
            return _Pointer(self.frame[place], self.frame[place], 0)
        if isinstance(place, ir.Deref):
            return self.scalar(place.pointer)
        base = self.place(place.base)
        if isinstance(place, ir.Element):
            return _Pointer(base.cell, base.get(), self.scalar(place.index))
        assert place.variant is None or base.get()[-1] == place.variant
        return _Pointer(base.cell, base.get(), place.index)

    def scalar(self, expr):
        value = self.value(expr)
        assert value is not None, "an undefined value is used"
        return value

    def value(self, expr):
        match expr:
            case ir.Const():
                return expr.value
            case ir.Load():
                value = self.place(expr.place).get()
                return deepcopy(value) if isinstance(value, list) else value
            case ir.AddressOf():
                return self.place(expr.place)
            case ir.Offset():
                base = self.scalar(expr.pointer)
                return _Pointer(base.cell, base.holder, base.key + self.scalar(expr.index))
            case ir.Aggregate():
                tag = [] if expr.variant is None else [expr.variant]
                return [self.value(part) for part in expr.parts] + tag
            case ir.Discriminant():
                return expr.place.type.variants[self.place(expr.place).get()[-1]].discriminant
            case ir.Select():
                return self.value(expr.then if self.scalar(expr.condition) else expr.otherwise)
            case ir.Apply():
                return self.call(expr.callee, [self.value(arg) for arg in expr.args])
            case ir.Undefined():
                return None
            case ir.Binary(op="&&"):
                return self.scalar(expr.left) and self.scalar(expr.right)
            case ir.Binary(op="||"):
                return self.scalar(expr.left) or self.scalar(expr.right)
            case ir.Binary():
                # C++ may evaluate operands in any order, so take the one that Rust does not.
                right, left = self.constant(expr.right), self.constant(expr.left)
                result = fold(ir.Binary(expr.type, expr.op, left, right)).value
                if expr.exact:
                    a, b = left.value, right.value
                    assert result == {"+": a + b, "-": a - b, "*": a * b}[expr.op], "not exact"
                return result
            case ir.Unary():
                return fold(ir.Unary(expr.type, expr.op, self.constant(expr.operand))).value
        return fold(ir.Cast(expr.type, self.constant(expr.operand))).value

    def constant(self, expr):
        return ir.Const(expr.type, self.scalar(expr))
