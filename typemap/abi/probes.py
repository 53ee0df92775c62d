"""What the compiler hands to the sanitizer, as plain data."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rs2cu.typemap.abi.signature import Translation

# The bits that describe an access, as in runtime/shim/sanitizer_abi.h.
READS, WRITES, ATOMIC, BLOCK_SCOPE = 1, 2, 4, 8


@dataclass(slots=True)
class Storage:
    """A variable that a pointer may reach. `space` is `local`, or else that of a global."""

    name: str
    space: str
    size: int


@dataclass(slots=True)
class Instrumented:
    """A translation that reports its accesses. It builds only for the CPU, after shim/probes.h.

    It names `lines`, each a path and a line, by numbers from 1, and `storages` by numbers from 0.
    """

    translation: Translation
    lines: list[tuple[str, int]]
    storages: list[Storage]
