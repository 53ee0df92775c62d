"""The entry points: from a path or from Rust text, to CUDA text or to a module that launches."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Unpack

from rs2cu import pickling  # noqa: F401 (it makes modules and kernels picklable)
from rs2cu.module import Module
from rs2cu.options import Settings, device_of
from rs2cu.session import Session

if TYPE_CHECKING:
    from rs2cu.typemap.abi.signature import Translation


def transpile(
    path: str | os.PathLike[str],
    *,
    kernel: str | Sequence[str] | None = None,
    generics: Mapping[str, object] | None = None,
    **options: Unpack[Settings],
) -> Translation:
    """Translate Rust kernels to one self-contained `.cu` file.

    Args:
        path: A Rust file, a crate's folder or its Cargo.toml.
        kernel: The name or names of the kernels to translate. The default is all of them, and a
            generic argument that is not given then gets a plausible value.
        generics: Generic arguments by name, such as `{"T": "f32", "N": 8}`.
        **options: The options of `load`.

    Returns:
        The text in `.cuda`, each kernel's signature in `.kernels`, and the options that the CUDA
        compiler needs in `.options`.

    Raises:
        CompileError: The source is invalid or unsupported Rust, or has no such kernel.
    """
    return Session.from_path(path, options).select(kernel, generics or {})


def transpile_source(
    text: str,
    *,
    kernel: str | Sequence[str] | None = None,
    generics: Mapping[str, object] | None = None,
    **options: Unpack[Settings],
) -> Translation:
    """Translate Rust text to one self-contained `.cu` file. The rest is as for `transpile`."""
    return Session.from_text(text, options).select(kernel, generics or {})


def load(path: str | os.PathLike[str], **options: Unpack[Settings]) -> Module:
    """Load Rust kernels as a module. Each is translated and built when it is first used.

    Args:
        path: A Rust file, a crate's folder or its Cargo.toml.
        **options: `device` is `"auto"`, `"cpu"`, `"cuda"` or `"cuda:N"`. The others, such as
            `features`, `bounds_checks` and `sanitize`, are in docs/reference/python-api.md.

    Returns:
        A module, which maps each kernel's name to its `Kernel`.

    Raises:
        CompileError: The source cannot be read.
        ValueError: An option has an invalid value.
    """
    return Module(Session.from_path(path, options, cached=True), device_of(options))


def load_source(text: str, **options: Unpack[Settings]) -> Module:
    """Load Rust text as a module. The rest is as for `load`."""
    return Module(Session.from_text(text, options, cached=True), device_of(options))
