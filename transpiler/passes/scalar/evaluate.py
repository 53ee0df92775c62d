"""Symbolic evaluation for `propagate`: simplify an expression by the known facts, and number it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rs2cu.transpiler.ir import effects, walk
from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir.fold import fold
from rs2cu.transpiler.ir.simplify import literal, moved_element, same, simplify
from rs2cu.transpiler.passes.analysis import ranges
from rs2cu.transpiler.passes.analysis.value_numbering import Facts, Numbering, Value, limits_of
from rs2cu.typemap import types as cu
from rs2cu.typemap.abi import intervals
from rs2cu.typemap.abi.intervals import Interval

_MAX_ASSUMED = 24
"""How many earlier operands each operand of an `&&` chain assumes. All would be quadratic."""


@dataclass(slots=True, eq=False)
class Binding:
    """A local's current value.

    A load of the local may be rewritten to `replacement`, as long as each local in `dependencies`
    still has the value recorded there.
    """

    value: Value
    replacement: ir.Expr | None = None
    dependencies: tuple[tuple[ir.Local, Value], ...] = ()


@dataclass(slots=True, eq=False)
class State:
    """What is known at one point. `memory` numbers all of memory, and changes at each store."""

    bindings: dict[ir.Local, Binding]
    facts: Facts
    memory: Value

    def fork(self) -> State:
        return State(self.bindings.copy(), Facts(self.facts), self.memory)


def unknown(type: cu.CudaType) -> Value:
    return Value(limits_of(type))


def as_constant(type: cu.CudaType, number: int | float) -> ir.Const:
    return ir.Const(type, bool(number) if type is cu.BOOL else number)


class Evaluator:
    """Rewrites expressions under `state`. `out_of_scope` holds the variables of finished loops."""

    def __init__(self, addressed: set[ir.Local]) -> None:
        self.state = State({}, Facts(), unknown(cu.VOID))
        self.out_of_scope: set[ir.Local] = set()
        self.addressed = addressed
        self._numbers = Numbering()
        self.tag_limits: dict[cu.Enum, Interval] = {}
        self._handlers: dict[type, Callable[[Any], tuple[ir.Expr, Value]]] = {
            ir.Load: self._load,
            ir.Const: lambda node: (node, self._numbers.constant(node.type, node.value)),
            ir.AddressOf: self._address,
            ir.Discriminant: self._discriminant,
            ir.Binary: self._binary,
            ir.Select: self._select,
            ir.Offset: self._offset,
        }

    def expr(self, node: ir.Expr) -> tuple[ir.Expr, Value]:
        """Return the simplified expression and its value number."""
        return self._handlers.get(type(node), self._operation)(node)

    def binding(self, local: ir.Local) -> Binding:
        binding = self.state.bindings.get(local)
        if binding is None:
            binding = self.state.bindings[local] = Binding(unknown(local.type))
        return binding

    def location(self, place: ir.Place) -> tuple[ir.Place, Value]:
        """Rewrite a place that is stored to or borrowed, and number its address."""
        if type(place) is ir.Deref:
            evaluate = self._operation if type(place.pointer) is ir.Offset else self.expr
            pointer, value = evaluate(place.pointer)
            return self._in_array(pointer) or simplify(ir.Deref(place.type, pointer)), value
        if type(place) is ir.Member:
            base, value = self.location(place.base)
            op = "field", place.base.type, place.index, place.variant
            place = ir.Member(place.type, base, place.index, place.variant)
            return place, self._numbers.computed(cu.VOID, op, value)
        if type(place) is ir.Element:
            (base, value), (index, number) = self.location(place.base), self.expr(place.index)
            value = self._numbers.computed(cu.VOID, ("offset", place.type), value, number)
            return ir.Element(place.type, base, index), value
        return place, self._numbers.computed(cu.VOID, place)

    def _in_array(self, pointer: ir.Expr) -> ir.Element | None:
        """Turn an offset from an array element into an element, if it stays within the array."""
        match pointer:
            case ir.Offset(pointer=ir.AddressOf(place=ir.Element() as first), index=distance):
                element = moved_element(first, distance)
                if element is not None and isinstance(first.base.type, cu.Array):
                    highest = self.state.facts.range(self.expr(element.index)[1])[1]
                    return element if highest < first.base.type.length else None
        return None

    def _replacement(self, binding: Binding) -> ir.Expr | None:
        bindings = self.state.bindings
        for local, value in binding.dependencies:
            now = bindings.get(local)
            if now is None or now.value is not value or local in self.out_of_scope:
                return None
        return binding.replacement

    def _read_place(self, place: ir.Place) -> tuple[ir.Place, Value]:
        """Rewrite a place that is read, and number its contents."""
        computed = self._numbers.computed
        if type(place) is ir.Member:
            base, whole = self._read_place(place.base)
            if whole.op == ("parts", place.variant):
                value = whole.args[place.index]
            else:
                value = computed(place.type, ("field", place.index, place.variant), whole)
                if limits := ranges.slice_length_range(place):
                    self.state.facts.narrow(value, *limits)
            return ir.Member(place.type, base, place.index, place.variant), value
        if type(place) is ir.Element:
            (base, whole), (index, number) = self._read_place(place.base), self.expr(place.index)
            value = computed(place.type, "element", whole, number)
            return ir.Element(place.type, base, index), value
        if type(place) is ir.Local and place not in self.addressed:
            binding = self.binding(place)
            replacement = self._replacement(binding)
            return replacement.place if type(replacement) is ir.Load else place, binding.value
        if type(place) is ir.Global and place.space == "global" and not effects.in_memory(place):
            assert place.value is not None
            if not isinstance(place.type, cu.Array):
                return place, self._number_initializer(place.value)
        place, address = self.location(place)
        return place, computed(place.type, "load", address, self.state.memory)

    def _number_initializer(self, node: ir.Expr) -> Value:
        if type(node) is ir.Const:
            return self._numbers.constant(node.type, node.value)
        if type(node) is ir.Aggregate and not isinstance(node.type, cu.Array):
            parts = map(self._number_initializer, node.parts)
            return self._numbers.computed(node.type, ("parts", node.variant), *parts)
        return self._numbers.computed(node.type, node)

    def _load(self, node: ir.Load) -> tuple[ir.Expr, Value]:
        place = node.place
        if type(place) is ir.Local and place not in self.addressed:
            binding = self.binding(place)
            replacement, value = self._replacement(binding), binding.value
            if replacement is not None:
                return replacement, value
        else:
            place, value = self._read_place(place)
        if value.constant is not None:
            base = walk.root(place)
            if not (type(base) is ir.Local and base.is_user):
                return as_constant(node.type, value.constant), value
        return (node if place is node.place else ir.Load(place.type, place)), value

    def _address(self, node: ir.AddressOf) -> tuple[ir.Expr, Value]:
        place, value = self.location(node.place)
        return simplify(ir.AddressOf(node.type, place)), value

    def _offset(self, node: ir.Offset) -> tuple[ir.Expr, Value]:
        """Evaluate an offset that is not directly dereferenced, where `p + 0` can become `p`."""
        expr, value = self._operation(node)
        if type(expr) is ir.Offset and literal(expr.index) == 0:
            return expr.pointer, value
        return expr, value

    def _discriminant(self, node: ir.Discriminant) -> tuple[ir.Expr, Value]:
        place, whole = self._read_place(node.place)
        assert isinstance(place.type, cu.Enum)
        variants = place.type.variants
        if isinstance(whole.op, tuple) and whole.op[0] == "parts":
            return self.expr(ir.Const(node.type, variants[whole.op[1]].discriminant))
        value = self._numbers.computed(node.type, "tag", whole)
        if place.type not in self.tag_limits:
            tags = [variant.discriminant for variant in variants]
            self.tag_limits[place.type] = min(tags, default=0), max(tags, default=0)
        value.limits = self.tag_limits[place.type]
        return ir.Discriminant(node.type, place), value

    def _assuming(
        self, condition: Value, holds: bool, node: ir.Expr
    ) -> tuple[ir.Expr, Value, Facts]:
        """Evaluate `node` under an extra assumption. Also return the facts that held there."""
        outer = self.state.facts
        self.state.facts = inner = Facts(outer)
        inner.assume(condition, holds, _MAX_ASSUMED)
        expr, value = self.expr(node)
        self.state.facts = outer
        return expr, value, inner

    def _select(self, node: ir.Select) -> tuple[ir.Expr, Value]:
        condition, test = self.expr(node.condition)
        facts = self.state.facts
        if (taken := facts.truth(test)) is not None:
            return self.expr(node.then if taken else node.otherwise)
        then, first, if_true = self._assuming(test, True, node.then)
        otherwise, second, if_false = self._assuming(test, False, node.otherwise)
        value = self._numbers.computed(node.type, "select", test, first, second)
        if isinstance(node.type, cu.Int):
            facts.narrow(value, *intervals.hull(if_true.range(first), if_false.range(second)))
            # A select that computes a minimum or maximum is ordered against both of its arms.
            for arm, other, known in ((first, second, if_false), (second, first, if_true)):
                if known.is_ordered(other, arm, strict=False):
                    facts.order(value, arm, strict=False)
                if known.is_ordered(arm, other, strict=False):
                    facts.order(arm, value, strict=False)
        return simplify(ir.Select(node.type, condition, then, otherwise)), value

    def _logical(self, node: ir.Binary) -> tuple[ir.Expr, Value]:
        neutral = node.op == "&&"
        left, first = self.expr(node.left)
        if (truth := self.state.facts.truth(first)) is not None:
            return self.expr(node.right if truth == neutral else ir.Const(cu.BOOL, truth))
        right, second, known = self._assuming(first, neutral, node.right)
        if (truth := known.truth(second)) is not None:
            return (left, first) if truth == neutral else self.expr(ir.Const(cu.BOOL, truth))
        value = self._numbers.computed(cu.BOOL, "and" if neutral else "or", first, second)
        return simplify(ir.Binary(cu.BOOL, node.op, left, right)), value

    def _binary(self, node: ir.Binary) -> tuple[ir.Expr, Value]:
        op = node.op
        if op in ("&&", "||"):
            return self._logical(node)
        (left, first), (right, second) = self.expr(node.left), self.expr(node.right)
        exact = node.exact
        value = self._folded(node, (first, second))
        if value is None and op == "-" and (known := self._difference(left, right, first, second)):
            return known
        if value is None and op in ir.COMPARISONS and not isinstance(left.type, cu.Float):
            value = self._compare(op, first, second)
        elif value is None:
            if node.type is cu.BOOL and op in ("&", "|"):
                op = "and" if op == "&" else "or"
            value = self._numbers.computed(node.type, op, first, second)
        if isinstance(node.type, cu.Int):
            exact = ranges.record_binary(self.state.facts, node, first, second, value)
        elif node.type is cu.BOOL and (truth := self.state.facts.truth(value)) is not None:
            return self.expr(ir.Const(cu.BOOL, truth))
        if left is not node.left or right is not node.right or exact != node.exact:
            node = ir.Binary(node.type, node.op, left, right, exact)
        return simplify(node), value

    def _difference(
        self, left: ir.Expr, right: ir.Expr, total: Value, taken: Value
    ) -> tuple[ir.Expr, Value] | None:
        """Simplify `(a + b) - a` to `b`, which gives the length of `x[i..i + 4]`."""
        type = left.type
        if not isinstance(type, cu.Int):
            return None
        if total is taken:
            return self.expr(ir.Const(type, 0))
        if total.op == "+" and total is self._numbers.computed(type, "+", *total.args):
            for known, other in ((0, 1), (1, 0)):
                if total.args[known] is not taken:
                    continue
                rest = total.args[other]
                if isinstance(left, ir.Binary) and left.op == "+":
                    parts = left.left, left.right
                    if same(parts[known], right) and self.expr(parts[other])[1] is rest:
                        return parts[other], rest
                if rest.constant is not None:
                    return ir.Const(type, rest.constant), rest
        return None

    def _compare(self, op: str, left: Value, right: Value) -> Value:
        if op in (">", "<="):
            left, right = right, left
        kind = "equal" if op in ("==", "!=") else "less"
        value = self._numbers.computed(cu.BOOL, kind, left, right)
        self.state.facts.decide(value)
        return self._negation(value) if op in ("!=", ">=", "<=") else value

    def _negation(self, condition: Value) -> Value:
        if condition.op == "not":
            return condition.args[0]
        value = self._numbers.computed(cu.BOOL, "not", condition)
        if (truth := self.state.facts.truth(condition)) is not None:
            self.state.facts.narrow(value, not truth, not truth)
        return value

    def _folded(self, node: ir.Expr, args: tuple[Value, ...]) -> Value | None:
        numbers = [arg.constant for arg in args if arg.constant is not None]
        if len(numbers) != len(args):
            return None
        rest = iter(numbers)
        result = fold(walk.map_operands(node, lambda old: as_constant(old.type, next(rest))))
        return self._numbers.constant(node.type, result.value) if type(result) is ir.Const else None

    def _operation(self, node: ir.Expr) -> tuple[ir.Expr, Value]:
        values: list[Value] = []

        def visit(operand: ir.Expr) -> ir.Expr:
            expr, value = self.expr(operand)
            values.append(value)
            return expr

        changed = walk.map_operands(node, visit)
        args = tuple(values)
        if type(node) is ir.Undefined or (type(node) is ir.Repeat and args[0].op == "undefined"):
            return ir.Undefined(node.type), Value(limits_of(node.type), "undefined")
        if (
            type(node) is ir.Apply
            and (pick := ranges.selected_argument(self.state.facts, node, args)) is not None
        ):
            return changed.args[pick], args[pick]
        return simplify(changed), self._folded(node, args) or self._number(node, args)

    def _number(self, node: ir.Expr, args: tuple[Value, ...]) -> Value:
        computed, facts = self._numbers.computed, self.state.facts
        match node:
            case ir.Cast():
                if _keeps_value(node, facts.range(args[0])):
                    return args[0]
                return computed(node.type, ("cast", node.operand.type), *args)
            case ir.Offset(type=cu.Pointer(inner=element)):
                if args[1].constant == 0:
                    return args[0]
                return computed(cu.VOID, ("offset", element), *args)
            case ir.Aggregate():
                is_union = isinstance(node.type, cu.Struct) and node.type.kind == "union"
                return computed(node.type, ("union" if is_union else "parts", node.variant), *args)
            case ir.Unary():
                if node.type is cu.BOOL:
                    return self._negation(args[0])
                return computed(node.type, ("unary", node.op), *args)
            case ir.Bitcast():
                return computed(node.type, ("bits", node.operand.type), *args)
            case ir.Apply(callee=ir.Intrinsic(effect=ir.Effect.PURE) as callee):
                types = *callee.types.values(), *(arg.type for arg in node.args)
                value = computed(node.type, ("apply", callee.spelling, types), *args)
                limits = ranges.hardware_range(callee)
                if limits is not None and limits[1] <= value.limits[1]:
                    value.limits = limits
                if isinstance(node.type, cu.Int):
                    ranges.record_min_max(facts, callee, args, value)
                return value
        return unknown(node.type)


def _keeps_value(cast: ir.Cast, range: Interval) -> bool:
    source, target = cast.operand.type, cast.type
    if isinstance(target, cu.Int) and isinstance(source, cu.Int | cu.Bool):
        return intervals.contains(limits_of(target), range)
    return isinstance(source, cu.Pointer) and isinstance(target, cu.Pointer)
