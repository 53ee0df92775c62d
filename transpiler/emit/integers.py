"""Print Rust's integer arithmetic in C++, with no undefined behaviour and few casts.

The `Code` for an IR value of type `T` is *congruent* to it: they agree in the low bits that `T`
has. Its C++ type is never wider than `T` after promotion. Each `Code` carries the interval of its
C++ value, and is *exact* if that interval lies within the range of `T`.

Sums, products and bit operations take congruent operands, and switch to unsigned arithmetic only
where they might overflow. One cast then serves a whole chain:

    y * width + x         (i32)    (int)((unsigned)y * width + x)
    (a + b) * c           (u8)     (unsigned char)((a + b) * c)
    (i as usize) + 1      (u32)    i + 1ull
"""

from __future__ import annotations

import operator
from collections.abc import Callable

from rs2cu.transpiler.emit.code import LEVELS, Code, Level, infix, prefix
from rs2cu.transpiler.ir import fold
from rs2cu.transpiler.ir.nodes import COMPARISONS
from rs2cu.typemap.abi import intervals
from rs2cu.typemap.abi.intervals import Interval
from rs2cu.typemap.types import BOOL, CHAR, I16, I32, I64, U32, U64, U128, CudaType, Int

_SUFFIXES = {I32: "", U32: "u", I64: "ll", U64: "ull"}
_UNSIGNED = {32: U32, 64: U64, 128: U128}
_INEXACT: dict[str, Callable[[int, int], int]] = {"/": fold.divide, "%": fold.remainder}
"""The operators for which interval arithmetic is not exact on two constants."""
_INEXACT |= {"&": operator.and_, "|": operator.or_, "^": operator.xor}


def promoted(type: CudaType) -> Int:
    """Return `type` after C++'s integer promotion."""
    assert isinstance(type, Int)
    return I32 if type.bits < 32 else U32 if type is CHAR else type


def common_type(left: Code, right: Code) -> Int:
    """Return the type that C++'s usual arithmetic conversions give two operands."""
    return max(promoted(left.type), promoted(right.type), key=lambda t: (t.bits, not t.signed))


def fits(code: Code, type: Int) -> bool:
    return type.min <= code.low and code.high <= type.max


def _ranged(text: str, level: Level, type: Int, low: int, high: int) -> Code:
    """Return code whose value is the interval from `low` to `high`, wrapped into `type`."""
    if low == high:
        low = high = type.wrap(low)
    elif low < type.min or high > type.max:
        low, high = type.min, type.max
    return Code(text, level, type, low, high)


class Integers:
    """Prints integer operations. `spell` gives the C++ name of a type."""

    def __init__(self, spell: Callable[[CudaType], str]) -> None:
        self._spell = spell

    def literal(self, value: int, type: Int, *, hexadecimal: bool = False) -> Code:
        """Print a constant of `type`, in the narrowest C++ type that holds it."""
        held = next((t for t in (I32, U32, I64, U64) if t.min <= value <= t.max), None)
        if held is None:
            upper, lower = divmod(U128.wrap(value), 1 << 64)
            text = f"rs::make_u128({upper:#x}, {lower:#x})"
            return self.cast(_ranged(text, Level.POSTFIX, U128, value, value), type)
        if held is not I32 and type.bits <= 64:
            held = promoted(type)
        if value == held.min and held.signed:
            return Code(f"{value + 1}{_SUFFIXES[held]} - 1", Level.SUM, held, value, value)
        is_mask = value >= 0xFFFF and value & (value + 1) == 0 and not type.signed
        digits = f"{value:#x}" if hexadecimal or is_mask else str(value)
        level = Level.PREFIX if value < 0 else Level.POSTFIX
        return Code(digits + _SUFFIXES[held], level, held, value, value, digits)

    def cast(self, code: Code, type: Int) -> Code:
        """Give `code` exactly the C++ type `type`."""
        same = code.type is type or {code.type, type} == {CHAR, U32}
        if same and not code.is_untyped:
            return code
        suffix = _SUFFIXES.get(U32 if type is CHAR else type)
        if code.literal and suffix is not None and fits(code, type):
            return Code(code.literal + suffix, code.level, type, code.low, code.high, code.literal)
        name = self._spell(type)
        text = f"({'unsigned' if name == 'unsigned int' else name}){code.at(Level.PREFIX)}"
        return _ranged(text, Level.PREFIX, type, code.low, code.high)

    def with_known_type(self, code: Code) -> Code:
        """Add a cast if the C++ type of `code` is uncertain."""
        assert isinstance(code.type, Int)
        return self.cast(code, code.type) if code.is_untyped else code

    def exact(self, code: Code, type: Int) -> Code:
        """Make congruent code exact."""
        return self.with_known_type(code) if fits(code, type) else self.cast(code, type)

    def assigned(self, code: Code, type: Int) -> Code:
        """Prepare congruent code for an implicit conversion to `type`."""
        # Compilers warn of a constant that changes, and readers want to see bits being dropped.
        if not fits(code, type) and (code.is_constant or type.bits < 32):
            return self.cast(code, type)
        return code

    def convert(self, code: Code, source: Int, target: Int) -> Code:
        """Print Rust's `as` between integer types."""
        if target.bits > source.bits:
            return self.exact(code, source)
        if target.bits < source.bits and not (code.literal and fits(code, target)):
            return self.cast(code, target)
        return self.cast(code, target) if promoted(code.type).bits > max(target.bits, 32) else code

    def negate(self, code: Code, type: Int) -> Code:
        code = self.with_known_type(code)
        if type.bits == 16 and code.low < code.high and max(-code.low, code.high) > I16.max:
            return Code(f"rs::negate({code.text})", Level.POSTFIX, I16, I16.min, I16.max)
        within = promoted(code.type)
        is_safe = within.signed and code.low > within.min
        if not is_safe and (within.signed or within.bits < type.bits):
            within = _UNSIGNED[promoted(type).bits]
            code = self.cast(code, within)
        return _ranged(prefix("-", code), Level.PREFIX, within, -code.high, -code.low)

    def complement(self, code: Code, type: Int) -> Code:
        code = self.with_known_type(code)
        if type.bits >= 32 and promoted(code.type) is not promoted(type):
            code = self.cast(code, type)
        within = promoted(code.type)
        if within.signed:
            return Code(prefix("~", code), Level.PREFIX, within, ~code.high, ~code.low)
        low, high = within.max - code.high, within.max - code.low
        return Code(prefix("~", code), Level.PREFIX, within, low, high)

    def binary(
        self, left: Code, op: str, right: Code, type: Int, *, exact: bool, keep_left: bool = False
    ) -> tuple[Code, Code, Code]:
        """Return the two operands as printed, and the result. `type` is the left operand's.

        With `keep_left`, a cast goes on the right where it can, as `a += b` needs.
        """
        left, right = self.with_known_type(left), self.with_known_type(right)
        if op in ("<<", ">>"):
            return self._shift(left, op, right, type)
        if exact or op in ("/", "%") or op in COMPARISONS:
            left, right = self.exact(left, type), self.exact(right, type)
            if not _needs_no_cast(left, op, right, type):
                left, right = self._compute_in(left, right, promoted(type), keep_left)
            if op in COMPARISONS:
                left, right = self._match_signs(left, right)
                return left, right, Code(infix(left, op, right), LEVELS[op], BOOL)
            full = type.min, type.max
            low, high = intervals.intersect(_range(left, op, right), full) or full
        else:
            low, high = _range(left, op, right)
            within = common_type(left, right)
            is_safe = within.min <= low and high <= within.max
            if not is_safe and (within.signed or within.bits < type.bits):
                unsigned = _UNSIGNED[promoted(type).bits]
                in_range = type.min <= low and high <= type.max and type.bits >= 32
                left, right = self._compute_in(
                    left, right, type if in_range else unsigned, keep_left
                )
        within = common_type(left, right)
        if not within.signed:
            left, right = self._without_sign(left, within), self._without_sign(right, within)
        return left, right, _ranged(infix(left, op, right), LEVELS[op], within, low, high)

    def balance(self, left: Code, right: Code, type: Int) -> tuple[Code, Code]:
        """Make both arms of a `?:` exact, in types whose common type preserves each value."""
        left, right = self.exact(left, type), self.exact(right, type)
        if _needs_no_cast(left, "==", right, type):
            return left, right
        return self._match_signs(*self._compute_in(left, right, promoted(type), keep_left=False))

    def _match_signs(self, left: Code, right: Code) -> tuple[Code, Code]:
        """Cast a signed variable that meets an unsigned value, which compilers would warn of."""
        within = common_type(left, right)
        if within.signed:
            return left, right
        a, b = (self.cast(c, within) if _is_signed_variable(c) else c for c in (left, right))
        return a, b

    def _compute_in(self, left: Code, right: Code, type: Int, keep_left: bool) -> tuple[Code, Code]:
        """Make C++ compute in `type`, preferring a literal's suffix to a cast."""
        if keep_left or (right.literal and right.low >= 0 and type in _SUFFIXES):
            right = self.cast(right, type)
        else:
            left = self.cast(left, type)
        if common_type(left, right) is not type:
            left, right = self.cast(left, type), self.cast(right, type)
        return left, right

    def _without_sign(self, code: Code, type: Int) -> Code:
        """Cast a negative constant, since compilers warn if it silently becomes unsigned."""
        return self.cast(code, type) if code.low == code.high < 0 else code

    def _shift(self, left: Code, op: str, amount: Code, type: Int) -> tuple[Code, Code, Code]:
        mask = type.bits - 1
        if amount.low < 0 or amount.high > mask:
            if amount.literal:
                amount = self.literal(amount.low & mask, I32)
            else:
                text = infix(amount, "&", self.literal(mask, I32))
                amount = Code(text, Level.BIT_AND, promoted(amount.type), 0, mask)
        if op == ">>":
            left = self.exact(left, type)
            if amount.high >= promoted(left.type).bits:
                left = self.cast(left, type)
            low = left.low >> (amount.low if left.low < 0 else amount.high)
            high = left.high >> (amount.high if left.high < 0 else amount.low)
        else:
            within = promoted(left.type)
            low = left.low << (amount.high if left.low < 0 else amount.low)
            high = left.high << (amount.low if left.high < 0 else amount.high)
            is_safe = low >= 0 and high <= within.max and amount.high < within.bits
            if not is_safe and (within.signed or within.bits < type.bits):
                left = self.cast(left, _UNSIGNED[promoted(type).bits])
        result = _ranged(infix(left, op, amount), Level.SHIFT, promoted(left.type), low, high)
        return left, amount, result


def _is_signed_variable(code: Code) -> bool:
    return isinstance(code.type, Int) and code.type.signed and not code.is_constant


def _needs_no_cast(left: Code, op: str, right: Code, type: Int) -> bool:
    """Return whether C++ gives Rust's result for two exact operands, and with no warning."""
    within = common_type(left, right)
    if not within.signed and (_is_signed_variable(left) or _is_signed_variable(right)):
        return op not in COMPARISONS and within is promoted(type)
    if within is promoted(type):
        return True
    if not (fits(left, within) and fits(right, within)):
        return False
    if op in COMPARISONS:
        # Compilers warn of a comparison with a constant at the limit of the narrower type.
        return not any(s.is_constant and s.low in (within.min, within.max) for s in (left, right))
    low, high = _range(left, op, right)
    may_trap = op == "%" and within.signed and left.low == within.min
    return within.min <= low and high <= within.max and not may_trap


def _range(left: Code, op: str, right: Code) -> Interval:
    """Return the interval of the result, before any wrapping."""
    if op in _INEXACT and left.is_constant and right.is_constant and (right.low or op not in "/%"):
        value = _INEXACT[op](left.low, right.low)
        return value, value
    return intervals.binary(op, left.range, right.range)
