"""The switches that change what the compiler emits."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from rs2cu.typemap.mapper import TypeMapper


@dataclass(frozen=True, slots=True)
class Options:
    """`cfg` holds extra settings as rustc's `--cfg` takes them: `fast`, or `width="4"`.

    `features` of None means the crate's default features, and `dialect` of None means detect it.
    `stencil` and `ring` override what the source says of every kernel of that kind.
    """

    bounds_checks: bool = True
    fmad: bool = True
    tensor_cores: bool = True
    slices: Literal["with_length", "pointer"] = "with_length"
    dialect: str | None = None
    features: tuple[str, ...] | None = None
    cfg: tuple[str, ...] = ()
    extra_sources: tuple[Path, ...] = ()
    type_mapper: TypeMapper | None = None
    sanitize: bool = False
    lineinfo: bool = False
    stencil: Mapping[str, Any] = field(default_factory=dict)
    ring: Mapping[str, Any] = field(default_factory=dict)
