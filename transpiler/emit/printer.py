"""x"""

from __future__ import annotations

from abc import ABC, abstractmethod

from rs2cu.transpiler.emit.code import Code, Level
from rs2cu.transpiler.emit.typedefs import unrestricted
from rs2cu.transpiler.emit.unit import Unit
from rs2cu.transpiler.ir import nodes as ir
from rs2cu.typemap.types import BOOL, I32, I64, U64, CudaType, Enum, FunctionPointer, Int, Pointer


class Printer(ABC):
    """With `is_static`, the text is fit to initialise a global."""

    def __init__(self, unit: Unit, *, is_static: bool = False) -> None:
        self.unit = unit
        self.types = unit.types
        self.integers = unit.integers
        self.is_static = is_static

    @abstractmethod
    def code(self, expr: ir.Expr) -> Code:
        """x"""

    def assigned(self, expr: ir.Expr, target: CudaType | None = None) -> Code:
        """`target` is the type of the place, which for a pointer may differ in `const`."""
        return self.adapt(self.code(expr), target or expr.type)

    def adapt(self, code: Code, target: CudaType) -> Code:
        if isinstance(target, Int):
            return self.integers.assigned(code, target)
        if isinstance(target, Pointer | FunctionPointer) and not converts(code.type, target):
            return self.cast(code, target)
        return code

    def typed(self, expr: ir.Expr) -> Code:
        code, target = self.code(expr), expr.type
        if isinstance(target, Int):
            return self.integers.cast(code, target)
        if isinstance(target, Enum) and code.type is not target:
            return Code(f"{self.types.spell(target)}({code.text})", Level.POSTFIX, target)
        if code.literal == "nullptr" or (target is BOOL and (code.is_vague or code.type is I32)):
            return self.cast(code, target)
        return self.adapt(code, target)

    def exact(self, expr: ir.Expr) -> Code:
        """An integer's true value, or a bool's 0 or 1, in any C++ type."""
        code = self.code(expr)
        if isinstance(expr.type, Int):
            return self.integers.exact(code, expr.type)
        return self.cast(code, expr.type) if code.is_vague else code

    def cast(self, code: Code, target: CudaType) -> Code:
        target = unrestricted(target)
        return Code(f"({self.types.spell(target)}){code.at(Level.PREFIX)}", Level.PREFIX, target)

    def pointer(self, expr: ir.Expr) -> Code:
        """A pointer that C++ can follow or move."""
        code = self.code(expr)
        return self.cast(code, expr.type) if code.literal else code

    def index(self, expr: ir.Expr) -> Code:
        assert isinstance(expr.type, Int)
        if expr.type.bits == 128:
            return self.integers.cast(self.code(expr), I64)
        return self.integers.known(self.code(expr)) if expr.type is U64 else self.exact(expr)


def converts(source: CudaType, target: CudaType) -> bool:
    if isinstance(source, Pointer) and isinstance(target, Pointer):
        return source.inner == target.inner and source.const <= target.const
    return source == target
