"""Rules for operators, casts and the methods of scalars, as templates for `Builder.fill`.

Only exact operations appear. Where Rust leaves a result open, the template hides it: `or_one`
keeps a NaN's sign and payload from showing, and `+ 0.0` the sign of the least of two zeros.
"""

from __future__ import annotations

from fuzz.generate import types
from fuzz.generate.builder import Builder, Rules
from fuzz.generate.types import BOOL, CHAR, LEVEL, U8, Type

RULES = Rules()

COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
_ARITHMETIC = ("($T + $t)", "($T - $t)", "($T * $t)", "($t - $T)", "($t * $T)")
_INT_OPERATORS = (
    *_ARITHMETIC,
    *("($T & $t)", "($T | $t)", "($T ^ $t)", "(!$T)", "($T << $I)", "($T >> $I)"),
    *("($T / (($T & 63) + 1))", "($T % (($T & 63) + 1))", "($T / 7)", "($T % 8)", "($T >> 3)"),
)
_WITHOUT_OVERFLOW = (
    *(f"$T.wrapping_{op}($t)" for op in ("add", "sub", "mul")),
    *("($T / 2 + $T / 2)", "(($T | 15) - ($T & 15))", "(($T & 7) * ($T & 15))", "($T ^ $t)"),
    *("($T << ($I & 7))", "($T >> ($I & 7))", "($T / (($T & 63) + 1))"),
)
_SIGNED_OPERATORS = ("(-$T)", "($T / (-2 - ($T & 15)))", "($T % (-2 - ($T & 15)))")
_FLOAT_OPERATORS = (*_ARITHMETIC, "($T / $t)", "($T % $t)", "(-$T)", "($T * $t + $t)")
_BOOL_OPERATORS = ("($T && $T)", "($T || $T)", "($T & $T)", "($T | $T)", "($T ^ $T)", "(!$T)")
_DIVISIONS = ("($T / $T)", "($T % $T)", "$T.div_euclid($T)", "$T.rem_euclid($T)", "(@::MIN / $T)")

_INT_METHODS = (
    *(f"$T.{mode}_{op}($t)" for mode in ("wrapping", "saturating") for op in ("add", "sub", "mul")),
    *(f"$T.{name}($U)" for name in ("rotate_left", "rotate_right", "wrapping_shl", "wrapping_shr")),
    *(f"$T.{name}()" for name in ("swap_bytes", "reverse_bits", "wrapping_neg", "to_be")),
    *(f"$T.{name}($U % 6)" for name in ("wrapping_pow", "saturating_pow")),
    *(f"$T.wrapping_{name}($T | 1)" for name in ("div", "rem", "div_euclid", "rem_euclid")),
    *(f"($I.{end}_{bit}() as @)" for end in ("leading", "trailing") for bit in ("zeros", "ones")),
    *("($I.count_ones() as @)", "($I.count_zeros() as @)", "($T.abs_diff($t) as @)"),
    *("$T.rem_euclid(5)", "$T.div_euclid(3)", "$T.saturating_div($T | 1)"),
    "@::from_be_bytes($T.to_le_bytes())",
)
_SIGNED_METHODS = (
    *(f"$T.{name}()" for name in ("signum", "wrapping_abs", "saturating_abs")),
    *("$T.saturating_neg()", "($T.unsigned_abs() as @)"),
)
_UNSIGNED_METHODS = ("$T.div_ceil($T | 1)", "(($T | 1).ilog2() as @)")
_ORDERED = ("$T.min($t)", "$T.max($t)", "$T.clamp(3, 100)", "core::cmp::max($T, $t)")
_FLOAT_METHODS = (
    *(f"$T.{name}()" for name in ("abs", "floor", "ceil", "round", "trunc", "fract", "sqrt")),
    *("$T.signum()", "$T.recip()", "$T.round_ties_even()", "$T.mul_add($t, $t)"),
    *("($T.min($t) + 0.0)", "($T.max($t) + 0.0)", "$T.clamp(-1.5, 200.0)"),
    *("$T.copysign($T.or_one())", "$T.rem_euclid($t)", "$T.div_euclid($t)"),
)
_PREDICATES = (
    *(f"$F.is_{name}()" for name in ("nan", "finite", "infinite", "normal")),
    *("$F.or_one().is_sign_negative()", "($I as u32).is_power_of_two()"),
    *(f"($I as u8 as char).is_ascii_{name}()" for name in ("digit", "alphabetic", "whitespace")),
)
_CHECKED = (
    *(f"$T.checked_{op}($t)" for op in ("add", "sub", "mul", "div", "rem", "rem_euclid")),
    *("$T.checked_neg()", "$T.checked_shl($U % 160)", "$T.checked_shr($U % 160)"),
    *("$T.checked_pow($U % 9)", "@::try_from($I).ok()"),
)
_OVERFLOWING = (
    *(f"$T.overflowing_{op}($t)" for op in ("add", "sub", "mul")),
    *("$T.overflowing_neg()", "$T.overflowing_shl($U % 160)"),
)


@RULES.add("operators", 12, "int", "float", "param")
def arithmetic(b: Builder, ty: Type, depth: int) -> str:
    templates: tuple[str, ...] = _FLOAT_OPERATORS if ty.kind == "float" else _ARITHMETIC
    if ty.kind == "int":
        templates = _INT_OPERATORS + (_SIGNED_OPERATORS if ty.signed else ())
        if "overflow_checks" in b.scope.features and not b.risks(0.5):
            templates = _WITHOUT_OVERFLOW
    return b.fill(b.pick(templates), ty, depth)


@RULES.add("panics", 3, "int")
def division(b: Builder, ty: Type, depth: int) -> str:
    return b.fill(b.pick(_DIVISIONS), ty, depth)


@RULES.add("operators", 6, "bool")
def logic(b: Builder, ty: Type, depth: int) -> str:
    return b.fill(b.pick(_BOOL_OPERATORS), ty, depth)


@RULES.add("operators", 14, "bool")
def comparison(b: Builder, ty: Type, depth: int) -> str:
    subject = b.any_type() if "methods" in b.scope.features else b.scalar()
    template = f"($T {b.pick(COMPARISONS)} $t)"
    if subject.kind in ("int", "float", "bool", "char"):
        return b.fill(template, subject, depth)
    # Other types are compared by reference, so the right side may not change the left.
    with b.within(variables=b.frozen()):
        return b.fill(template.replace("$t", "$T"), subject, depth)


@RULES.add("casts", 6, "int", "float", "char")
def cast(b: Builder, ty: Type, depth: int) -> str:
    source = U8 if ty is CHAR else b.number()
    if ty.kind == "int" and b.chance(0.15):
        source = b.pick((BOOL, CHAR, LEVEL))
    return f"({b.expr(source, depth)} as {ty})"


@RULES.add("integer_methods", 6, "int")
def integer_method(b: Builder, ty: Type, depth: int) -> str:
    by_sign = _SIGNED_METHODS if ty.signed else _UNSIGNED_METHODS
    return b.fill(b.pick(_INT_METHODS + by_sign), ty, depth)


@RULES.add("methods", 3, "int")
def run_time_method(b: Builder, ty: Type, depth: int) -> str:
    narrower = [
        source
        for source in types.INTS
        if source.size < ty.size and source.signed <= ty.signed and "size" not in f"{source}{ty}"
    ]
    if narrower and b.chance(0.3):
        return f"{ty}::from({b.expr(b.pick(narrower), depth)})"
    # These wrap at run time, but are errors in a constant.
    wrapping = ("$T.pow($U % 6)", "$T.abs()" if ty.signed else "$T.next_power_of_two()")
    return b.fill(b.pick((*_ORDERED, *wrapping, "($F.or_one().to_bits() as @)")), ty, depth)


@RULES.add("methods", 8, "float")
def float_method(b: Builder, ty: Type, depth: int) -> str:
    return b.fill(b.pick(_FLOAT_METHODS), ty, depth)


@RULES.add("methods", 3, "bool")
def predicate(b: Builder, ty: Type, depth: int) -> str:
    if b.chance(0.3):
        with b.within(variables=b.frozen()):
            return b.fill(f"($T{b.pick(('..', '..='))}$t).contains(&$T)", b.number(), depth)
    return b.fill(b.pick(_PREDICATES), ty, depth)


@RULES.add("methods", 3, "char")
def char_method(b: Builder, ty: Type, depth: int) -> str:
    templates = ("$T.to_ascii_uppercase()", "char::from_u32($U).unwrap_or($t)", "$T.max($t)")
    return b.fill(b.pick(templates), ty, depth)


@RULES.add("methods", 10, "option")
def checked(b: Builder, ty: Type, depth: int) -> str | None:
    return b.fill(b.pick(_CHECKED), ty.parts[0], depth) if ty.parts[0].kind == "int" else None


@RULES.add("methods", 2, "int")
def overflow_handled(b: Builder, ty: Type, depth: int) -> str:
    if b.chance(0.6):
        return b.fill(b.pick(_CHECKED) + ".unwrap_or($t)", ty, depth)
    return b.fill(f"flagged({b.pick(_OVERFLOWING)})", ty, depth)
