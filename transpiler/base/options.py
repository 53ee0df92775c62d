"""Compiler options: everything besides the source that affects the generated code."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from rs2cu.typemap.mapper import TypeMapper


@dataclass(frozen=True, slots=True)
class Options:
    """The options of one program.

    `cfg` holds settings in the form of rustc's `--cfg`, such as `fast` or `width="4"`. If
    `features` is None, the crate's defaults apply. If `dialect` is None, it is detected. `stencil`
    and `ring` override the source's settings for every kernel of that kind.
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
