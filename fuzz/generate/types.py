"""The types that programs use, all `Copy`, and their literals. prelude.rs declares the rest."""

from __future__ import annotations

from dataclasses import dataclass
from random import Random


@dataclass(frozen=True, slots=True)
class Type:
    """`name` is its Rust text. `size` is a number's bits or an array's length."""

    kind: str
    name: str
    parts: tuple[Type, ...] = ()
    size: int = 0

    def __str__(self) -> str:
        return self.name

    @property
    def signed(self) -> bool:
        return self.name.startswith("i")

    @property
    def limits(self) -> tuple[int, int]:
        low = -(1 << self.size - 1) if self.signed else 0
        return low, low + (1 << self.size) - 1


_WIDTHS = {"8": 8, "16": 16, "32": 32, "64": 64, "128": 128, "size": 64}
INTS = [Type("int", sign + name, size=bits) for name, bits in _WIDTHS.items() for sign in "iu"]
FLOATS = [Type("float", "f32", size=32), Type("float", "f64", size=64)]
NUMBERS = {number.name: number for number in INTS + FLOATS}
U8, U32, U64, USIZE = (NUMBERS[name] for name in ("u8", "u32", "u64", "usize"))
BOOL = Type("bool", "bool")
CHAR = Type("char", "char")
LEVEL = Type("level", "Level")
PARAM = Type("param", "T")
"""The parameter of a generic function, which has the bound `Num`."""

LEVELS = ("Level::Low", "Level::Mid", "Level::High")
CHARS = ("'\\0'", "' '", "'0'", "'9'", "'A'", "'a'", "'z'", "'\\u{e9}'", "'\\u{1F980}'")
_FLOATS = (
    *("0.0", "0.5", "1.0", "1.5", "2.5", "0.1", "3.0", "255.5", "1e-3", "1e10", "1e38", "1e-40"),
    *("16777217.0", "2147483648.0", "4294967296.0", "9223372036854775808.0", "0.49999997"),
)
_FLOAT_CONSTANTS = ("NAN", "INFINITY", "NEG_INFINITY", "MAX", "MIN", "MIN_POSITIVE", "EPSILON")


def tuple_of(*parts: Type) -> Type:
    return Type("tuple", f"({', '.join(map(str, parts))})", parts)


def array_of(element: Type, length: int) -> Type:
    return Type("array", f"[{element}; {length}]", (element,), length)


def generic(name: str, *parts: Type) -> Type:
    """An instance of `Option`, `Result`, `Pair` or `Shape`."""
    return Type(name.lower(), f"{name}<{', '.join(map(str, parts))}>", parts)


def fields(ty: Type) -> list[tuple[str, Type]]:
    if ty.kind == "tuple":
        return [(str(index), part) for index, part in enumerate(ty.parts)]
    return list(zip("ab", ty.parts, strict=True)) if ty.kind == "pair" else []


def variants(ty: Type) -> list[tuple[str, str, tuple[Type, ...]]]:
    """Each way to build or match a value: a path, its fields with `{}` holes, and their types."""
    parts = ty.parts
    holes = ", ".join(["{}"] * (ty.size or len(parts)))
    match ty.kind:
        case "tuple":
            return [("", f"({holes})", parts)]
        case "array":
            return [("", f"[{holes}]", parts * ty.size)]
        case "pair":
            return [("Pair", " {{ b: {}, a: {} }}", parts[::-1])]
        case "option":
            return [("Some", "({})", parts), ("None", "", ())]
        case "result":
            return [("Ok", "({})", parts[:1]), ("Err", "({})", parts[1:])]
        case "shape":
            return [
                ("Shape::One", "({})", parts[:1]),
                ("Shape::Two", " {{ a: {}, b: {} }}", parts),
                ("Shape::Empty", "", ()),
            ]
        case "level":
            return [(name, "", ()) for name in LEVELS]
    return []


def construct(ty: Type, path: str, body: str, *, inferred: bool) -> str:
    """Names the type's arguments, unless the context lets rustc infer them."""
    if path and ty.parts and not inferred:
        path += f"::<{', '.join(map(str, ty.parts))}>"
    return f"({path}{body})" if body.endswith("}") else path + body


def plainest(ty: Type) -> str:
    """What the shrinker puts in place of an expression."""
    match ty.kind:
        case "int" | "float":
            return f"1{ty}"
        case "bool":
            return "true"
        case "char":
            return "'a'"
        case "param":
            return "T::ONE"
    path, body, parts = variants(ty)[0]
    return construct(ty, path, body.format(*map(plainest, parts)), inferred=False)


def int_value(rng: Random, ty: Type) -> int:
    low, high = ty.limits
    roll = rng.random()
    if roll < 0.5:
        return rng.randint(max(low, -4), 9)
    if roll < 0.65:
        return rng.choice((low, low + 1, high - 1, high))
    if roll < 0.85:
        return min(high, (1 << rng.randrange(ty.size)) - rng.randrange(2))
    return rng.randint(low, high)


def literal(rng: Random, ty: Type, *, inferred: bool) -> str:
    """A scalar. If `inferred`, a number goes without its suffix."""
    suffix = "" if inferred else ty.name
    match ty.kind:
        case "int":
            value = int_value(rng, ty)
            if value in ty.limits and rng.random() < 0.5:
                return f"{ty}::{'MAX' if value > 0 else 'MIN'}"
            text = f"{value:#x}{suffix}" if value > 255 else f"{value}{suffix}"
        case "float":
            if rng.random() < 0.08:
                return f"{ty}::{rng.choice(_FLOAT_CONSTANTS)}"
            text = rng.choice(("", "", "-")) + rng.choice(_FLOATS) + suffix
        case "bool":
            text = rng.choice(("true", "false"))
        case "char":
            text = rng.choice(CHARS)
        case _:
            text = rng.choice(("T::ONE", f"T::of({rng.randrange(256)})"))
    return f"({text})" if text.startswith("-") else text
