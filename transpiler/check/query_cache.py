"""Memoised queries, with cycle detection."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from rs2cu.transpiler.base.diagnostics import SourceError
from rs2cu.transpiler.base.source import Span
from rs2cu.transpiler.check.types import TypeTooLarge

T = TypeVar("T")
_ABSENT, _IN_PROGRESS = object(), object()


class QueryCache:
    """A query that fails is forgotten, so each kernel that reaches it gets an error of its own."""

    def __init__(self) -> None:
        self._results: dict[Hashable, Any] = {}

    def get(self, key: Hashable, span: Span, compute: Callable[[], T]) -> T:
        found: Any = self._results.get(key, _ABSENT)
        if found is _IN_PROGRESS:
            raise SourceError("cycle detected: this definition depends on itself", span)
        if found is _ABSENT:
            self._results[key] = _IN_PROGRESS
            try:
                found = self._results[key] = compute()
            except BaseException as error:
                del self._results[key]
                if isinstance(error, TypeTooLarge):
                    raise error.at(span) from None
                raise
        result: T = found
        return result
