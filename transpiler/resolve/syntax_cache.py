"""The syntax trees and macro expansions of third-party crates, shared by a process's programs.

A file is still read by each program, and its tree is reused only if the bytes and the `cfg` are the
same. An expansion is keyed by the nodes of its call and its macro, so it goes stale with either.
"""

from __future__ import annotations

from dataclasses import astuple, dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from rs2cu.transpiler.base.source import SourceFile
from rs2cu.transpiler.expand.expander import Expander
from rs2cu.transpiler.resolve.defs import Crate
from rs2cu.transpiler.syntax import ast

_MAX_CRATES = 128
_MAX_EXPANSIONS = 50_000


@dataclass(slots=True)
class SyntaxCache:
    """One crate's cache. The `crate` is shared too, because expanded tokens refer to it."""

    crate: Crate
    expansions: dict[tuple[object, ...], Any] = field(default_factory=dict)
    _files: dict[str, tuple[object, SourceFile, ast.File]] = field(default_factory=dict)

    def parse(self, source: SourceFile, expander: Expander) -> tuple[SourceFile, ast.File]:
        """Return a file's tree, and the equal source that its spans point into."""
        state = source.data, expander.cfg.settings
        if source.path not in self._files or self._files[source.path][0] != state:
            self._files[source.path] = state, source, expander.parser.file(source)
        return self._files[source.path][1:]


def syntax_cache(crate: Crate, file: Path, features: frozenset[str]) -> SyntaxCache:
    """Return the cache of an equal crate with the same root file and features."""
    cache = _cache(astuple(crate), file, features)
    if len(cache.expansions) > _MAX_EXPANSIONS:
        cache.expansions.clear()
    return cache


@lru_cache(maxsize=_MAX_CRATES)
def _cache(fields: tuple[Any, ...], file: Path, features: frozenset[str]) -> SyntaxCache:
    return SyntaxCache(Crate(*fields))
