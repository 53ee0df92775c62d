"""The four ways in: a path or Rust text, to CUDA text or to a module that launches."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Unpack

from rs2cu.module import Module
from rs2cu.options import Settings, device_of
from rs2cu.session import Compiler

if TYPE_CHECKING:
    from rs2cu.typemap.abi.signature import Translation


def transpile(
    path: str | os.PathLike[str],
    *,
    kernel: str | Sequence[str] | None = None,
    generics: Mapping[str, object] | None = None,
    **options: Unpack[Settings],
) -> Translation:
    """A file, a crate's folder or its Cargo.toml as one `.cu`: see `.cuda` and `.kernels`.

    `kernel` names the kernels wanted, and `generics` gives their generic arguments. With no
    `kernel`, all are translated, and a generic argument that is not given gets a default.
    """
    return Compiler.of_path(path, options).select(kernel, generics or {})


def transpile_source(
    text: str,
    *,
    kernel: str | Sequence[str] | None = None,
    generics: Mapping[str, object] | None = None,
    **options: Unpack[Settings],
) -> Translation:
    """As `transpile`, for Rust text."""
    return Compiler.of_text(text, options).select(kernel, generics or {})


def load(path: str | os.PathLike[str], **options: Unpack[Settings]) -> Module:
    """The kernels of a file, a crate's folder or its Cargo.toml. Each is built on first use."""
    return Module(Compiler.of_path(path, options, recall=True), device_of(options))


def load_source(text: str, **options: Unpack[Settings]) -> Module:
    """As `load`, for Rust text."""
    return Module(Compiler.of_text(text, options, recall=True), device_of(options))
