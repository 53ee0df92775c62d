"""Semantic versions and version requirements, with Cargo's rules for matching them."""

from __future__ import annotations

import operator
import re
from dataclasses import dataclass, field
from functools import cache

_SUFFIX = r"(?:-([0-9A-Za-z.-]+))?(?:\+[0-9A-Za-z.-]+)?"
_VERSION = re.compile(r"([0-9]{1,20})\.([0-9]{1,20})\.([0-9]{1,20})" + _SUFFIX)
_COMPARATOR = re.compile(
    r"(>=|<=|[=<>~^])? *([0-9]{1,20}(?:\.[0-9]{1,20}){0,2})((?:\.[*xX])*)" + _SUFFIX
)
_ORDERINGS = {
    "=": operator.eq,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}

_Prerelease = tuple[tuple[int, int, str], ...]
_RELEASE: _Prerelease = ((2, 0, ""),)
"""Sorts after every pre-release, in which numbers sort before words."""


@dataclass(frozen=True, slots=True, order=True)
class Version:
    """A version. Build metadata is kept in `text`, and ignored in comparisons."""

    numbers: tuple[int, ...]
    prerelease: _Prerelease
    text: str = field(compare=False)

    @staticmethod
    def parse(text: str) -> Version:
        match = _VERSION.fullmatch(text.strip())
        if match is None:
            raise ValueError(f"`{text}` is not a version")
        return Version(tuple(map(int, match.group(1, 2, 3))), _prerelease(match[4]), match[0])

    @property
    def series(self) -> tuple[int, ...]:
        """The numbers that compatible versions share. A build has one version of each series."""
        return _series(self.numbers)

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True, slots=True)
class _Comparator:
    operator: str
    numbers: tuple[int, ...]
    prerelease: _Prerelease

    def matches(self, version: Version) -> bool:
        compare = _ORDERINGS.get(self.operator, operator.ge)
        if self.operator in "^~":
            fixed = _series(self.numbers) if self.operator == "^" else self.numbers[:2]
            if version.numbers[: len(fixed)] != fixed:
                return False
        if len(self.numbers) < 3:
            return bool(compare(version.numbers[: len(self.numbers)], self.numbers))
        return bool(compare((version.numbers, version.prerelease), (self.numbers, self.prerelease)))


@dataclass(frozen=True, slots=True)
class Requirement:
    """A version requirement, such as `1.2` or `>=0.3, <0.5`. Without `text`, anything matches."""

    text: str = ""
    comparators: tuple[_Comparator, ...] = ()

    @staticmethod
    @cache
    def parse(text: str) -> Requirement:
        if text.strip() in ("*", "x", "X"):
            return Requirement(text)
        return Requirement(text, tuple(_comparator(part, text) for part in text.split(",")))

    def matches(self, version: Version) -> bool:
        """A pre-release matches only if the requirement names one of the same three numbers."""
        named = (each.numbers for each in self.comparators if each.prerelease != _RELEASE)
        if self.text and version.prerelease != _RELEASE and version.numbers not in named:
            return False
        return all(each.matches(version) for each in self.comparators)


def _comparator(part: str, whole: str) -> _Comparator:
    match = _COMPARATOR.fullmatch(part.strip())
    if match is None:
        raise ValueError(f"`{whole}` is not a version requirement")
    sign, numbers, wildcard, prerelease = match.groups()
    sign = sign or ("=" if wildcard else "^")
    return _Comparator(sign, tuple(map(int, numbers.split("."))), _prerelease(prerelease))


def _prerelease(text: str | None) -> _Prerelease:
    if not text:
        return _RELEASE
    return tuple((0, int(part), "") if part.isdigit() else (1, 0, part) for part in text.split("."))


def _series(numbers: tuple[int, ...]) -> tuple[int, ...]:
    """Return the numbers up to the first that is not zero."""
    first = next((index for index, number in enumerate(numbers) if number), len(numbers))
    return numbers[: first + 1]
