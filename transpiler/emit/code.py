"""A fragment of C++ expression text, with its precedence, type and range of values."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum

from rs2cu.typemap.abi.intervals import Interval
from rs2cu.typemap.types import CudaType, Int


class Level(IntEnum):
    """C++ precedence levels, from the loosest to the tightest."""

    TERNARY = 0
    OR = 1
    AND = 2
    BIT_OR = 3
    BIT_XOR = 4
    BIT_AND = 5
    EQUALITY = 6
    ORDER = 7
    SHIFT = 8
    SUM = 9
    PRODUCT = 10
    PREFIX = 11
    POSTFIX = 12


LEVELS = {
    "||": Level.OR,
    "&&": Level.AND,
    "|": Level.BIT_OR,
    "^": Level.BIT_XOR,
    "&": Level.BIT_AND,
    **dict.fromkeys(("==", "!="), Level.EQUALITY),
    **dict.fromkeys(("<", "<=", ">", ">="), Level.ORDER),
    **dict.fromkeys(("<<", ">>"), Level.SHIFT),
    **dict.fromkeys(("+", "-"), Level.SUM),
    **dict.fromkeys(("*", "/", "%"), Level.PRODUCT),
}

_BITWISE = (Level.BIT_OR, Level.BIT_XOR, Level.BIT_AND)


@dataclass(slots=True, eq=False)
class Code:
    """A printed expression.

    - `type`: the type that C++ gives the text, which need not be the IR's.
    - `low`, `high`: the range of an integer's C++ value.
    - `literal`: the text of a bare literal, without its suffix.
    - `is_untyped`: whether it is a call whose C++ result may be another integer type than `type`.
    """

    text: str
    level: Level
    type: CudaType
    low: int = 0
    high: int = 0
    literal: str = ""
    is_untyped: bool = False

    @property
    def range(self) -> Interval:
        return self.low, self.high

    @property
    def is_constant(self) -> bool:
        return self.low == self.high

    def at(self, level: int) -> str:
        """Return the text, in parentheses if it binds more loosely than `level`."""
        return self.text if self.level >= level else f"({self.text})"


def opaque(text: str, level: Level, type: CudaType) -> Code:
    """Return code whose value may be anything in its type."""
    if isinstance(type, Int):
        return Code(text, level, type, type.min, type.max)
    return Code(text, level, type)


def infix(left: Code, op: str, right: Code) -> str:
    """Print a binary operation, with the parentheses that C++ needs or compilers ask for."""
    level = LEVELS[op]
    left_level: int = level
    right_level: int = level + 1
    if level in (Level.EQUALITY, Level.ORDER):
        left_level = right_level = Level.SHIFT
    elif level == Level.SHIFT or level in _BITWISE:
        right_level = Level.PREFIX
        left_level = level if left.level == level != Level.SHIFT else Level.PREFIX
    elif level in (Level.OR, Level.AND):
        left_level = level if left.level == level else Level.EQUALITY
        right_level = level if right.level == level else Level.EQUALITY
    if Level.AND < level <= Level.ORDER and left.level == Level.PREFIX and left.text[0] == "!":
        left_level = Level.POSTFIX
    return f"{left.at(left_level)} {op} {right.at(right_level)}"


def prefix(op: str, operand: Code) -> str:
    """Print a prefix operation, without letting `-` and `-x` merge into `--x`."""
    if op in "-&" and operand.text.startswith(op):
        return f"{op}({operand.text})"
    return op + operand.at(Level.PREFIX)


def ternary(condition: Code, then: Code, otherwise: Code) -> str:
    tested = condition.at(Level.EQUALITY if condition.level > Level.AND else Level.OR)
    if condition.level > Level.ORDER:
        tested = condition.at(Level.PREFIX)
    return f"{tested} ? {then.at(Level.OR)} : {otherwise.text}"
