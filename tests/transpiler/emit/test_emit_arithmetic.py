"""Random expressions compute what the constant folder says, with no undefined behaviour."""

import math
import os
import random

import pytest

from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir import walk
from rs2cu.transpiler.ir.floats import round_to, to_bits
from rs2cu.transpiler.ir.fold import fold
from rs2cu.typemap.types import (
    BF16,
    BOOL,
    F16,
    F32,
    F64,
    I8,
    I16,
    I32,
    I64,
    I128,
    U8,
    U16,
    U32,
    U64,
    U128,
    Float,
    Int,
)
from support.emitting import Probe, binary, const, load

INTS = [I8, I16, I32, I64, I128, U8, U16, U32, U64, U128]
FLOATS = [F16, BF16, F32, F64]
BITS = {F16: U16, BF16: U16, F32: U32, F64: U64}
SPECIAL_FLOATS = [0.0, -0.0, 0.1, -1.5, 255.9, 65520.0, 1e-7, 1e-40, math.inf, -math.inf, math.nan]
SEEDS = range(int(os.environ.get("RS2CU_EMIT_SEEDS", "2")))


class Maker:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.probe = Probe()
        self.values = {}
        self.variables = {}
        for type in [*INTS, *FLOATS, BOOL]:
            self.variables[type] = [self.variable(self.constant(type)) for _ in range(8)]

    def variable(self, value):
        """Assigned twice, so that no compiler takes it for a constant expression."""
        local = self.probe.let("v", value)
        self.probe.assign(local, value)
        self.values[local] = value
        return local

    def constant(self, type):
        pick = self.random.choice
        if isinstance(type, Int):
            power = 1 << self.random.randrange(type.bits)
            noise = self.random.getrandbits(type.bits)
            edges = [0, 1, 2, 7, -1, -3, type.min, type.max, power, power - 1, -power, noise, noise]
            return const(type, type.wrap(pick(edges)), hexadecimal=pick([True, False, False]))
        if isinstance(type, Float):
            large = pick([-1, 1]) * 2.0 ** pick([7, 8, 15, 16, 31, 32, 63, 64, 100, 127, 128])
            value = pick([pick(SPECIAL_FLOATS), large, large * self.random.random()])
            return const(type, round_to(value, type))
        return const(BOOL, pick([False, True]))

    def value_of(self, node):
        if isinstance(node, ir.Load):
            return self.values[node.place]
        folded = fold(walk.map_operands(node, self.value_of))
        if isinstance(folded, ir.Const):
            return folded
        # The folder declines only where the bits of a NaN would be its own choice.
        assert isinstance(node.type, Float)
        return const(node.type, math.nan)

    def expr(self, type, depth):
        pick = self.random.choice
        if depth == 0 or self.random.random() < 0.1:
            if self.random.random() < 0.7:
                return load(pick(self.variables[type]))
            value = self.constant(type)
            value.named = pick([None, None, ir.NamedConstant("K")])
            return value
        kind = self.random.random()
        if kind < 0.08:
            sides = self.expr(type, depth - 1), self.expr(type, depth - 1)
            return ir.Select(type, self.expr(BOOL, depth - 1), *sides)
        if type is BOOL:
            if kind < 0.2:
                return ir.Unary(BOOL, "!", self.expr(BOOL, depth - 1))
            if kind < 0.4:
                op, source = pick(["&", "|", "^", "&&", "||", "==", "<"]), BOOL
            else:
                op, source = pick(["==", "!=", "<", "<=", ">", ">="]), pick(INTS + FLOATS)
            return binary(self.expr(source, depth - 1), op, self.expr(source, depth - 1))
        if kind < 0.4:
            sources = INTS * 2 + FLOATS + [BOOL] * isinstance(type, Int)
            return ir.Cast(type, self.expr(pick(sources), depth - 1))
        if kind < 0.5:
            op = pick("-!") if isinstance(type, Int) else "-"
            return ir.Unary(type, op, self.expr(type, depth - 1))
        return self.operation(self.expr(type, depth - 1), depth - 1)

    def operation(self, left, depth):
        type, pick = left.type, self.random.choice
        if isinstance(type, Float):
            return binary(left, pick("+-*/%"), self.expr(type, depth))
        op = pick([*"++--**/%&|^", "<<", ">>"])
        right = self.expr(pick(INTS) if len(op) == 2 else type, depth)
        a, b = self.value_of(left).value, self.value_of(right).value
        if op in "/%" and (b == 0 or (a, b) == (type.min, -1)):
            op = "+"
        result = {"+": a + b, "-": a - b, "*": a * b}.get(op)
        is_exact = result is not None and type.min <= result <= type.max and pick([True, False])
        return binary(left, op, right, exact=is_exact)

    def expect(self, expr, value):
        type = expr.type
        if isinstance(type, Float):
            if math.isnan(value):
                self.probe.expect(binary(expr, "!=", expr), 1)
            else:
                self.probe.expect(ir.Bitcast(BITS[type], expr), to_bits(value, type))
            return
        self.probe.expect(expr, int(value))
        if isinstance(type, Int) and type.bits == 128:
            self.probe.expect(binary(expr, ">>", const(U32, 64)), value >> 64)

    def check(self, folder):
        for local, value in self.values.items():
            self.expect(load(local), value.value)
        # Random code compares things with themselves, and the like. Only its author is to blame.
        self.probe.check(
            folder, warnings=["-Werror=parentheses", "-Werror=sign-compare"], strict=False
        )


@pytest.mark.parametrize("seed", SEEDS)
def test_random_expressions(seed, tmp_path):
    maker = Maker(seed)
    for _ in range(300):
        type = maker.random.choice(INTS * 2 + FLOATS + [BOOL] * 3)
        expr = maker.expr(type, maker.random.randint(1, 4))
        maker.expect(expr, maker.value_of(expr).value)
    for _ in range(100):
        target = maker.variable(maker.constant(maker.random.choice(INTS + FLOATS)))
        update = maker.operation(load(target), maker.random.randint(0, 2))
        maker.probe.assign(target, update)
        maker.values[target] = maker.value_of(update)
    maker.check(tmp_path)


def test_wide_integers_round_once(tmp_path):
    """Each value is just past a tie, which a detour through a wider float would turn into one."""
    maker = Maker(0)
    for source in I32, U32, I64, U64, I128, U128:
        for target, digits in (BF16, 8), (F32, 24), (F64, 53):
            top = source.bits - 2
            for sign in (1, -1) if source.signed and top > digits else (1,) * (top > digits):
                value = sign * ((1 << top) + (1 << top - digits) + 1)
                cast = ir.Cast(target, load(maker.variable(const(source, value))))
                maker.expect(cast, sign * float((1 << top) + (2 << top - digits)))
    maker.check(tmp_path)
