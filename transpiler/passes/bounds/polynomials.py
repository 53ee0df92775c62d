"""Polynomials with integer coefficients, over symbols that are never negative.

A symbol is identified by an integer. Negative ones are uniform. Positive ones vary, and are
numbered in the order of their creation.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable

Monomial = tuple[int, ...]
"""A product of symbols in ascending order, so the last one says whether it varies."""


class Poly:
    """An immutable polynomial in canonical form: the terms are sorted, and none is zero."""

    __slots__ = ("terms", "top")

    def __init__(self, terms: Iterable[tuple[Monomial, int]] = ()) -> None:
        sums: dict[Monomial, int] = {}
        for monomial, coefficient in terms:
            sums[monomial] = sums.get(monomial, 0) + coefficient
        self.terms = tuple(sorted(term for term in sums.items() if term[1]))
        self.top = max((0, *(monomial[-1] for monomial, _ in self.terms if monomial)))
        """The highest varying symbol, or 0 if the polynomial is uniform."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Poly) and self.terms == other.terms

    def __hash__(self) -> int:
        return hash(self.terms)

    def __add__(self, other: Poly | int) -> Poly:
        return Poly(self.terms + (other.terms if isinstance(other, Poly) else (((), other),)))

    def __neg__(self) -> Poly:
        return Poly((monomial, -coefficient) for monomial, coefficient in self.terms)

    def __sub__(self, other: Poly | int) -> Poly:
        return self + -other

    def __mul__(self, other: Poly) -> Poly:
        return Poly((tuple(sorted(a + b)), m * n) for a, m in self.terms for b, n in other.terms)

    @property
    def offset(self) -> int:
        """The constant term."""
        return self.terms[0][1] if self.terms and not self.terms[0][0] else 0

    @property
    def number(self) -> int | None:
        """The value, if the polynomial is a constant."""
        return None if self.terms and self.terms[-1][0] else self.offset

    @property
    def is_natural(self) -> bool:
        """Whether all coefficients are positive, which shows that it is never negative."""
        return all(coefficient > 0 for _, coefficient in self.terms)

    @property
    def varying_terms(self) -> int:
        return sum(1 for monomial, _ in self.terms if monomial and monomial[-1] > 0)

    def symbols(self) -> list[int]:
        return sorted({symbol for monomial, _ in self.terms for symbol in monomial})

    def filter(self, keeps: Callable[[Monomial, int], bool]) -> Poly:
        return Poly(term for term in self.terms if keeps(*term))

    def positive(self) -> Poly:
        return self.filter(lambda _, coefficient: coefficient > 0)

    def split(self, symbol: int) -> tuple[Poly, Poly]:
        """Return `c` and `rest` such that `self == c * symbol + rest`, and `rest` lacks it."""
        factor = ((_without(m, (symbol,)), n) for m, n in self.terms)
        rest = self.filter(lambda monomial, _: symbol not in monomial)
        return Poly((m, n) for m, n in factor if m is not None), rest

    def leading(self) -> tuple[Monomial, int]:
        """Return the leading term, which has the highest degree."""
        return max(self.terms, key=lambda term: (len(term[0]), term[0]))

    def divide_exactly(self, divisor: Poly) -> Poly | None:
        """Return the quotient by a nonzero `divisor`, or None if there is a remainder."""
        lead, scale = divisor.leading()
        quotient, rest = ZERO, self
        while rest.terms:
            monomial, coefficient = rest.leading()
            left = _without(monomial, lead)
            if left is None or coefficient % scale:
                return None
            term = Poly([(left, coefficient // scale)])
            quotient, rest = quotient + term, rest - term * divisor
        return quotient


def _without(monomial: Monomial, factors: Monomial) -> Monomial | None:
    left = list(monomial)
    for factor in factors:
        if factor not in left:
            return None
        left.remove(factor)
    return tuple(left)


def constant(number: int) -> Poly:
    return Poly([((), number)])


def single(symbol: int) -> Poly:
    return Poly([((symbol,), 1)])


ZERO = constant(0)
ONE = constant(1)
