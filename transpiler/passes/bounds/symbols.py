"""The symbols of one kernel's polynomials, with the facts that always hold for each."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.passes.bounds.polynomials import ONE, Poly, constant, single
from rs2cu.typemap.abi import preconditions

LIMIT = preconditions.MAX_INDEX

Operation = Literal["quotient", "least", "greatest", "power", "fill"]


@dataclass(slots=True, eq=False)
class Input:
    """A uniform symbol that is given by the launch: a parameter, a length or a dimension.

    `source` is how the launcher reads it, and `expr` how the kernel does. A variant that depends on
    it runs only if it lies between 0 and `most`.
    """

    source: preconditions.Input
    expr: ir.Expr
    most: int = LIMIT


@dataclass(slots=True, frozen=True)
class Derived:
    """A uniform symbol that is a non-polynomial function of others.

    A negative argument counts as 0. Besides `least` and `greatest`, the operations are:

        quotient  division, rounded down, where a divisor of 0 counts as 1
        power     2 to the power of the argument, and at most 2**31
        fill      the argument with every bit below its highest set
    """

    operation: Operation
    args: tuple[Poly, ...]


@dataclass(slots=True, eq=False)
class Varying:
    """A symbol that differs between threads or iterations.

    `high` is a uniform upper bound, and each of `definitions` is at least 0. Both hold under the
    premise of any value or fact that mentions the symbol.

    A `positional` symbol derives from a thread index or a loop counter, and any other from data.
    `is_tested` says that it has appeared in a branch condition.
    """

    high: Poly | None
    definitions: tuple[Poly, ...] = ()
    positional: bool = True
    is_tested: bool = False


class Symbols:
    """Allocates the symbols. Equal inputs, derived values and divisions share one symbol."""

    def __init__(self) -> None:
        self.uniform: dict[int, Input | Derived] = {}
        self.varying: dict[int, Varying] = {}
        self._known: dict[object, Poly] = {}

    def input(self, given: Input) -> Poly:
        return self._uniform(given.source, given)

    def _uniform(self, key: object, meaning: Input | Derived) -> Poly:
        if key not in self._known:
            symbol = -1 - len(self.uniform)
            self.uniform[symbol], self._known[key] = meaning, single(symbol)
        return self._known[key]

    def _derived(self, operation: Operation, *args: Poly) -> Poly:
        meaning = Derived(operation, args)
        return self._uniform(meaning, meaning)

    def fresh(self, high: Poly | None, *, positional: bool = True) -> Poly:
        symbol = 1 + len(self.varying)
        self.varying[symbol] = Varying(high, positional=positional)
        return single(symbol)

    def at_most(self, limit: Poly, *, positional: bool = True) -> Poly:
        """Return a new symbol that is at most `limit`, which need not be uniform."""
        symbol = self.fresh(None if limit.top else limit, positional=positional)
        if limit.top:
            self.define(symbol, limit - symbol)
        return symbol

    def define(self, symbol: Poly, *definitions: Poly) -> None:
        self.varying[symbol.top].definitions += definitions

    def is_positional(self, *polys: Poly) -> bool:
        symbols = (symbol for poly in polys for symbol in poly.symbols())
        return any(symbol > 0 and self.varying[symbol].positional for symbol in symbols)

    def is_index_like(self, poly: Poly) -> bool:
        """Return whether `poly` is positional, and adds no parameter that might be a seed."""
        return self.is_positional(poly) and poly.varying_terms == len((poly - poly.offset).terms)

    def quotient(self, dividend: Poly, divisor: Poly) -> Poly:
        """Divide. If either side varies, this needs `dividend >= 0` and `divisor >= 1`."""
        if dividend.number is not None and divisor.number is not None:
            return constant(max(dividend.number, 0) // max(divisor.number, 1))
        if not (dividend.top or divisor.top):
            return self._derived("quotient", dividend, divisor)
        return self._division(dividend, divisor)[0]

    def remainder(self, dividend: Poly, divisor: Poly) -> Poly:
        """Return the remainder. This needs `dividend >= 0` and `divisor >= 1`."""
        if not (dividend.top or divisor.top):
            return dividend - divisor * self.quotient(dividend, divisor)
        return self._division(dividend, divisor)[1]

    def _division(self, dividend: Poly, divisor: Poly) -> tuple[Poly, Poly]:
        keys = ("/", dividend, divisor), ("%", dividend, divisor)
        if keys[0] not in self._known:
            positional = self.is_index_like(dividend)
            quotient = self.fresh(None, positional=positional)
            remainder = self.fresh(None if divisor.top else divisor - 1, positional=positional)
            left = dividend - divisor * quotient
            self.define(quotient, dividend - quotient)
            if divisor.top:
                self.define(remainder, divisor - 1 - remainder)
            else:
                self.define(quotient, left, divisor - 1 - left)
                self.define(remainder, left - remainder, remainder - left)
            self._known[keys[0]], self._known[keys[1]] = quotient, remainder
        return self._known[keys[0]], self._known[keys[1]]

    def least(self, polys: Iterable[Poly]) -> Poly:
        """Return the minimum of uniform polynomials, clamped at 0.

        If one of them is evidently the least, it is returned without the clamp.
        """
        kept = extremes(polys, ONE)
        return kept[0] if len(kept) == 1 else self._derived("least", *kept)

    def greatest(self, polys: Iterable[Poly]) -> Poly:
        """Return the maximum, under the same rules as `least`."""
        kept = extremes(polys, -ONE)
        return kept[0] if len(kept) == 1 else self._derived("greatest", *kept)

    def power(self, exponent: Poly) -> Poly:
        number = exponent.number
        if number is None:
            return self._derived("power", exponent)
        return constant(1 << min(max(number, 0), 31))

    def fill(self, poly: Poly) -> Poly:
        number = poly.number
        if number is None:
            return self._derived("fill", poly)
        return constant((1 << max(number, 0).bit_length()) - 1)


def extremes(polys: Iterable[Poly], sign: Poly) -> list[Poly]:
    """Return the candidates for the minimum, or for the maximum if `sign` is -1."""
    distinct = list(dict.fromkeys(polys))
    return [
        poly
        for poly in distinct
        if not any(other != poly and ((poly - other) * sign).is_natural for other in distinct)
    ]
