"""The switches that change what the compiler emits."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from rs2cu.typemap.mapper import TypeMapper


@dataclass(frozen=True, slots=True)
class Options:
    """`cfg` holds extra settings as rustc's `--cfg` takes them: `fast`, or `width="4"`.

    `features` of None means the crate's default features, and `dialect` of None means detect it.
    """

    bounds_checks: bool = True
    fmad: bool = True
    slices: Literal["with_length", "pointer"] = "with_length"
    dialect: str | None = None
    features: tuple[str, ...] | None = None
    cfg: tuple[str, ...] = ()
    extra_sources: tuple[Path, ...] = ()
    type_mapper: TypeMapper | None = None
