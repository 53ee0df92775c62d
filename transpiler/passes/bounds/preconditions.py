"""Writes a variant's conditions as Python, for the launcher."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from rs2cu.transpiler.passes.bounds.polynomials import Poly
from rs2cu.transpiler.passes.bounds.premises import Condition
from rs2cu.transpiler.passes.bounds.symbols import Derived, Input, Symbols
from rs2cu.typemap.abi.signature import Assumptions

_OPERATIONS = {
    "quotient": "max({0}, 0) // max({1}, 1)",
    "least": "max(min({all}), 0)",
    "greatest": "max({all}, 0)",
    "power": "1 << min(max({0}, 0), 31)",
    "fill": "(1 << max({0}, 0).bit_length()) - 1",
}


def mentioned(symbols: Symbols, conditions: Iterable[Condition]) -> list[int]:
    """The atoms that they depend on. Each comes after those that it is worked out from."""
    found: set[int] = set()
    pending = [poly for condition in conditions for poly in condition]
    while pending:
        for symbol in pending.pop().symbols():
            if symbol not in found and type(meaning := symbols.uniform[symbol]) is Derived:
                pending += meaning.args
            found.add(symbol)
    return sorted(found, reverse=True)


def assumptions(
    symbols: Symbols,
    inputs: Sequence[int],
    required: Sequence[Condition],
    claims: Sequence[Sequence[Condition]],
    aligned: Sequence[int],
) -> Assumptions:
    """`inputs` must be in range. The parameters in the slots `aligned` make one last claim."""
    wanted = [*required, *(condition for claim in claims for condition in claim)]
    read, steps = {}, []
    for symbol in sorted({*inputs, *mentioned(symbols, wanted)}, reverse=True):
        meaning = symbols.uniform[symbol]
        if isinstance(meaning, Input):
            read[_name(symbol)] = meaning.source
        else:
            args = [_poly(arg) for arg in meaning.args]
            text = _OPERATIONS[meaning.operation].format(*args, all=", ".join(args))
            steps.append((_name(symbol), text))
    tests = [_all(claim) for claim in claims]
    if aligned:
        read["misaligned"] = f"({' | '.join(f'int(values[{slot}])' for slot in aligned)}) & 15"
        tests.append("not misaligned")
    return Assumptions(tuple(read.items()), tuple(steps), _all(required), tuple(tests))


def _name(symbol: int) -> str:
    return f"a{-symbol}"


def _sum(poly: Poly) -> str:
    products = ([str(n)] * (n != 1 or not m) + [*map(_name, m)] for m, n in poly.terms)
    return " + ".join(" * ".join(factors) for factors in products) or "0"


def _poly(poly: Poly) -> str:
    return f"({_sum(poly)})"


def _all(conditions: Sequence[Condition]) -> str:
    def one(condition: Condition) -> str:
        options = (f"{_sum((-x).positive())} <= {_sum(x.positive())}" for x in condition)
        return f"({' or '.join(options)})"

    return " and ".join(map(one, conditions)) or "True"
