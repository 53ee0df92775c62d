"""Chooses the dialect of a source."""

from __future__ import annotations

from pathlib import Path

from rs2cu.errors import CompileError
from rs2cu.transpiler.base.options import Options
from rs2cu.transpiler.base.source import SourceFile
from rs2cu.transpiler.dialects.base import Dialect
from rs2cu.transpiler.dialects.plain import Plain
from rs2cu.transpiler.dialects.ringkernel import RingKernel
from rs2cu.transpiler.resolve.resolver import Resolver

DIALECTS: dict[str, type[Dialect]] = {each.name: each for each in (Plain, RingKernel)}


def open_source(source: Path | SourceFile, options: Options) -> Dialect:
    if options.dialect is not None and options.dialect not in DIALECTS:
        raise CompileError(
            f"unknown dialect `{options.dialect}`; choose from {', '.join(DIALECTS)}"
        )
    resolver = Resolver(source, options)
    if options.dialect is not None:
        return DIALECTS[options.dialect](resolver)
    plain = Plain(resolver)
    return plain if plain.kernels() else RingKernel(resolver)
