"""Default generic arguments for a trial build of an entry, chosen so that its shapes agree."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from contextlib import suppress

from rs2cu.transpiler.base.diagnostics import Diagnostic
from rs2cu.transpiler.check import tree
from rs2cu.transpiler.check import types as rs
from rs2cu.transpiler.check.bodies import Bodies
from rs2cu.transpiler.check.shapes import declared_rank
from rs2cu.transpiler.check.types import Ty, resolve
from rs2cu.transpiler.resolve.defs import FnDef

_EXTENT = 32


def plausible_shapes(bodies: Bodies, function: FnDef) -> dict[str, str]:
    """A value for each const parameter that is an integer or an array."""
    numbers: dict[str, int] = {}
    arrays: dict[str, str] = {}
    text = function.node.span.text
    with suppress(Diagnostic):
        for name, param in bodies.items.generics(function).by_name.items():
            if (rank := declared_rank(param)) is not None:
                is_order = re.search(
                    rf"const_array! *[(\[] *{name} *[)\]]|Array *(::)?<{name}>", text
                )
                extents = [*[1] * rank, _EXTENT, _EXTENT][2:] if rank > 1 else [128] * rank
                arrays[name] = str(list(range(rank)) if is_order else extents)
            elif param.const_type is not None and param.const_type.span.text == "i32":
                numbers[name] = _EXTENT
        if "reshape" in text and numbers:
            _balance(numbers, list(_reshapes(bodies.of(function))))
    return {**arrays, **{name: str(value) for name, value in numbers.items()}}


def _reshapes(body: tree.Body) -> Iterator[tuple[Ty, Ty]]:
    for node in tree.descendants(body.value):
        if isinstance(node, tree.Call) and node.callee.definition.name == "reshape" and node.args:
            source, result = resolve(node.args[0].type), resolve(node.type)
            if len(source.args) == len(result.args) == 2:
                yield source.args[1], result.args[1]


def _balance(numbers: dict[str, int], reshapes: list[tuple[Ty, Ty]]) -> None:
    """Halves parameters, the later ones first, until each reshape keeps its size."""

    def name_of(extent: Ty) -> str:
        return extent.name if isinstance(extent, rs.Param) else ""

    def size(shape: Ty) -> int:
        return math.prod(
            each.value if isinstance(each, rs.Const) else numbers.get(name_of(each), 1)
            for each in shape.args
        )

    changed = True
    while changed:
        changed = False
        for pair in reshapes:
            smaller, larger = sorted(pair, key=size)
            names = {*map(name_of, larger.args)} - {*map(name_of, smaller.args)}
            name = next((n for n in reversed(numbers) if n in names and numbers[n] > 1), None)
            if size(larger) > size(smaller) and name is not None:
                numbers[name] //= 2
                changed = True
