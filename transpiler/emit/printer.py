"""The base class of the expression printer, with the conversions between C++ types.

`code` gives the shortest text, whose C++ type may differ from the IR's. An integer is only
congruent (see `integers`), a pointer may differ in `const`, and an enum may be a variant that
converts to it. The other methods add the casts that a context needs.
"""

from __future__ import annotations

from abc import ABC, abstractmethod

from rs2cu.transpiler.emit.code import Code, Level
from rs2cu.transpiler.emit.typedefs import unrestricted
from rs2cu.transpiler.emit.unit import Unit
from rs2cu.transpiler.ir import nodes as ir
from rs2cu.typemap.types import BOOL, I32, I64, U64, CudaType, Enum, FunctionPointer, Int, Pointer


class Printer(ABC):
    """Prints expressions. With `is_static`, the text is a valid initializer for a global."""

    def __init__(self, unit: Unit, *, is_static: bool = False) -> None:
        self.unit = unit
        self.types = unit.types
        self.integers = unit.integers
        self.is_static = is_static

    @abstractmethod
    def code(self, expr: ir.Expr) -> Code:
        """Print `expr` with as few casts as possible."""

    def assigned(self, expr: ir.Expr, target: CudaType | None = None) -> Code:
        """Print `expr` for a context that converts it implicitly to `target`, or to its own
        type."""
        return self.adapt(self.code(expr), target or expr.type)

    def adapt(self, code: Code, target: CudaType) -> Code:
        """Add a cast if C++ would not convert `code` to `target` implicitly and quietly."""
        if isinstance(target, Int):
            return self.integers.assigned(code, target)
        if isinstance(target, Pointer | FunctionPointer) and not converts(code.type, target):
            return self.cast(code, target)
        return code

    def typed(self, expr: ir.Expr) -> Code:
        """Print `expr` with exactly its IR type, as overloads and templates need."""
        code, target = self.code(expr), expr.type
        if isinstance(target, Int):
            return self.integers.cast(code, target)
        if isinstance(target, Enum) and code.type is not target:
            return Code(f"{self.types.spell(target)}({code.text})", Level.POSTFIX, target)
        if code.literal == "nullptr" or (target is BOOL and (code.is_untyped or code.type is I32)):
            return self.cast(code, target)
        return self.adapt(code, target)

    def exact(self, expr: ir.Expr) -> Code:
        """Print an integer's true value, or a bool's 0 or 1, in any C++ type."""
        code = self.code(expr)
        if isinstance(expr.type, Int):
            return self.integers.exact(code, expr.type)
        return self.cast(code, expr.type) if code.is_untyped else code

    def cast(self, code: Code, target: CudaType) -> Code:
        target = unrestricted(target)
        return Code(f"({self.types.spell(target)}){code.at(Level.PREFIX)}", Level.PREFIX, target)

    def pointer(self, expr: ir.Expr) -> Code:
        """Print a pointer that can be dereferenced or offset, which a bare `nullptr` cannot."""
        code = self.code(expr)
        return self.cast(code, expr.type) if code.literal else code

    def index(self, expr: ir.Expr) -> Code:
        assert isinstance(expr.type, Int)
        if expr.type.bits == 128:
            return self.integers.cast(self.code(expr), I64)
        if expr.type is U64:
            return self.integers.with_known_type(self.code(expr))
        return self.exact(expr)


def converts(source: CudaType, target: CudaType) -> bool:
    """Return whether C++ converts `source` to `target` implicitly, at most by adding `const`."""
    if isinstance(source, Pointer) and isinstance(target, Pointer):
        return source.inner == target.inner and source.const <= target.const
    return source == target
