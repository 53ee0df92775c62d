"""Patterns of a given type. Each function adds the variables that it binds to `bound`."""

from __future__ import annotations

from fuzz.generate import types
from fuzz.generate.builder import Builder, Variable
from fuzz.generate.types import BOOL, Type


def binding(b: Builder, ty: Type, bound: list[Variable]) -> str:
    variable = Variable(b.fresh(), ty, mutable=b.chance(0.3))
    bound.append(variable)
    return "mut " * variable.mutable + variable.name


def irrefutable(b: Builder, ty: Type, bound: list[Variable]) -> str:
    if ty.kind in ("tuple", "array", "pair") and b.chance(0.8):
        return variant(b, ty, types.variants(ty)[0], bound, refutes=False)
    return binding(b, ty, bound) if b.chance(0.8) else "_"


def refutable(b: Builder, ty: Type, bound: list[Variable]) -> str:
    if variants := types.variants(ty):
        return variant(b, ty, b.pick(variants), bound, refutes=True)
    if ty.kind == "param":
        return binding(b, ty, bound)
    test = " | ".join(_test(b, ty) for _ in range(b.pick((1, 1, 2))))
    return f"{binding(b, ty, bound)} @ ({test})" if b.chance(0.3) else test


def variant(
    b: Builder,
    ty: Type,
    chosen: tuple[str, str, tuple[Type, ...]],
    bound: list[Variable],
    *,
    refutes: bool,
) -> str:
    def inner(part: Type) -> str:
        return (refutable if refutes and b.chance(0.5) else irrefutable)(b, part, bound)

    path, body, parts = chosen
    if ty.kind == "array" and ty.size > 2:
        element, rest = parts[0], ".."
        if b.chance(0.4):
            rest = binding(b, types.array_of(element, ty.size - 2), bound) + " @ .."
        items = [inner(element), inner(element)]
        items.insert(b.rng.randrange(3), rest)
        return f"[{', '.join(items)}]"
    if body.endswith("}") and b.chance(0.3):
        return f"{path} {{ b: {inner(ty.parts[1])}, .. }}"
    return path + body.format(*map(inner, parts))


def arms(b: Builder, ty: Type, depth: int) -> list[tuple[str, list[Variable]]]:
    """The left sides of an exhaustive `match`, each with its variables."""
    found = []
    for _ in range(b.rng.randint(1, 2)):
        bound: list[Variable] = []
        pattern = refutable(b, ty, bound)
        if b.chance(0.3):
            # A guard may change neither the scrutinee nor what the pattern binds.
            with b.within(*bound), b.within(variables=b.frozen(), labels=(), returns=None):
                pattern += f" if {b.expr(BOOL, depth)}"
        found.append((pattern, bound))
    if not types.variants(ty) or b.chance(0.5):
        return [*found, ("_", [])]
    for chosen in types.variants(ty):
        bound = []
        found.append((variant(b, ty, chosen, bound, refutes=False), bound))
    return found[1:]


def _test(b: Builder, ty: Type) -> str:
    match ty.kind:
        case "bool":
            return b.pick(("true", "false"))
        case "char":
            return b.pick((*types.CHARS, "'a'..='z'", "'\\0'..='9'"))
        case "float":
            return b.pick(("0.0", "1.0", "-1.0..=1.0", "0.0..=1e9", "(..=0.5)"))
    low, high = sorted(types.int_value(b.rng, ty) for _ in range(2))
    forms = [f"{low}", f"{low}..={high}", f"(..={high})", f"({high}..)", f"{ty}::MIN..={low}"]
    return b.pick(forms + [f"{low}..{high}"] * (low < high))
