"""Converts the prover's conditions on polynomials to the preconditions that the launcher tests."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from rs2cu.transpiler.passes.bounds.polynomials import Poly
from rs2cu.transpiler.passes.bounds.premises import Condition
from rs2cu.transpiler.passes.bounds.symbols import Derived, Input, Symbols
from rs2cu.typemap.abi.preconditions import (
    Misalignment,
    Precondition,
    Preconditions,
    Temporary,
    apply,
)


def mentioned(symbols: Symbols, conditions: Iterable[Condition]) -> list[int]:
    """Return the symbols that the conditions depend on, each after those it is derived from."""
    found: set[int] = set()
    pending = [poly for condition in conditions for poly in condition]
    while pending:
        for symbol in pending.pop().symbols():
            if symbol not in found and type(meaning := symbols.uniform[symbol]) is Derived:
                pending += meaning.args
            found.add(symbol)
    return sorted(found, reverse=True)


def to_preconditions(
    symbols: Symbols,
    inputs: Sequence[int],
    required: Sequence[Condition],
    optional: Sequence[Sequence[Condition]],
    aligned: Sequence[int],
) -> Preconditions:
    """Build a variant's preconditions.

    `inputs` must fit an index. The alignment of the parameters in the slots `aligned` is one more
    optional precondition, after the others.
    """
    values: dict[int, Precondition] = {}

    def total(poly: Poly) -> Precondition:
        return apply("+", *(product(n, factors) for factors, n in poly.terms))

    def product(coefficient: int, factors: Iterable[int]) -> Precondition:
        return apply("*", *[coefficient] * (coefficient != 1), *map(values.__getitem__, factors))

    def holds(condition: Condition) -> Precondition:
        options = (apply("<=", total((-x).positive()), total(x.positive())) for x in condition)
        return apply("||", *options)

    used = mentioned(symbols, [*required, *(each for group in optional for each in group)])
    in_range, temporaries = [], list[Precondition]()
    for symbol in sorted({*inputs, *used}, reverse=True):
        meaning = symbols.uniform[symbol]
        if isinstance(meaning, Input):
            values[symbol] = meaning.source
            in_range.append(apply("is_index", meaning.source))
        else:
            values[symbol] = Temporary(len(temporaries))
            temporaries.append(_derived(meaning, [*map(total, meaning.args)]))
    tests = [apply("&&", *map(holds, group)) for group in optional]
    if aligned:
        tests.append(apply("==", Misalignment(tuple(aligned)), 0))
    needed = apply("&&", *in_range, *map(holds, required))
    return Preconditions(needed, tuple(tests), tuple(temporaries))


def _derived(meaning: Derived, args: list[Precondition]) -> Precondition:
    first = apply("max", args[0], 0)
    match meaning.operation:
        case "quotient":
            return apply("/", first, apply("max", args[1], 1))
        case "least":
            return apply("max", apply("min", *args), 0)
        case "greatest":
            return apply("max", *args, 0)
        case "power":
            return apply("<<", 1, apply("min", first, 31))
        case "fill":
            return apply("fill", first)
