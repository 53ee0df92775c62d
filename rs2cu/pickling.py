"""Modules and kernels as pickles. One carries its Rust sources, and is built again where it lands.

A process keeps the modules that it last unpickled, so that a stream of tasks builds a kernel once.
"""

from __future__ import annotations

import contextlib
import os
import pickle
import shutil
import tempfile
import threading
import weakref
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from rs2cu.errors import CompileError
from rs2cu.module import Kernel, Module
from rs2cu.options import Settings
from rs2cu.session import Compiler
from rs2cu.transpiler.base.source import SourceFile

_KEPT = 32


@dataclass(frozen=True, slots=True)
class _Parcel:
    """`files` are by real path. `name` is what messages call `root`."""

    root: str
    name: str
    files: dict[str, bytes]
    settings: Settings
    extra_sources: list[str]


_lock = threading.Lock()
_restored: dict[bytes, Module] = {}
_parcels: weakref.WeakKeyDictionary[Compiler, _Parcel] = weakref.WeakKeyDictionary()


def reduce_module(module: Module) -> tuple[Any, ...]:
    compiler = module._compiler
    parcel = _parcels.get(compiler) or _parcels.setdefault(compiler, _pack(compiler))
    return restore_module, (pickle.dumps((parcel, module._device, module._given_statics)),)


def _pack(compiler: Compiler) -> _Parcel:
    options = compiler.options
    with contextlib.suppress(CompileError):  # It is raised again where the module is used.
        compiler.kernels()
    settings: Any = {field.name: getattr(options, field.name) for field in fields(options)}
    settings["extra_sources"] = extra = [os.path.realpath(path) for path in options.extra_sources]
    root = os.path.realpath(compiler.path)
    return _Parcel(root, compiler.path, compiler.inputs(), settings, extra)


def restore_module(data: bytes) -> Module:
    parcel, device, statics = pickle.loads(data)
    with _lock:
        module = _restored.pop(data, None)
        if module is None or module._given_statics != statics:
            module = Module(_unpack(parcel), device)
            module._given_statics = statics
        _restored[data] = module
        if len(_restored) > _KEPT:
            del _restored[next(iter(_restored))]
    return module


def _unpack(parcel: _Parcel) -> Compiler:
    if list(parcel.files) == [parcel.root]:
        source = SourceFile(parcel.name, parcel.files[parcel.root])
        compiler = Compiler(source, parcel.settings, recall=True)
    elif all(_holds(path, data) for path, data in parcel.files.items()):
        compiler = Compiler(Path(parcel.root), parcel.settings, recall=True)
    else:
        compiler = _from_copies(parcel)
    _parcels[compiler] = parcel
    return compiler


def _from_copies(parcel: _Parcel) -> Compiler:
    """Lays the files out in a temporary folder, as they were in the sender's file system."""
    folder = tempfile.mkdtemp(prefix="rs2cu-")

    def moved(path: str) -> Path:
        return Path(folder, *Path(path).parts[1:])

    try:
        for path, data in parcel.files.items():
            moved(path).parent.mkdir(parents=True, exist_ok=True)
            moved(path).write_bytes(data)
        settings = parcel.settings.copy()
        settings["extra_sources"] = [*map(moved, parcel.extra_sources)]
        compiler = Compiler(moved(parcel.root), settings)
    except BaseException:
        _remove(folder, os.getpid())
        raise
    weakref.finalize(compiler, _remove, folder, os.getpid())
    return compiler


def _remove(folder: str, owner: int) -> None:
    if os.getpid() == owner:  # and not a child that it forked
        shutil.rmtree(folder, ignore_errors=True)


def _holds(path: str, data: bytes) -> bool:
    try:
        return Path(path).read_bytes() == data
    except OSError:
        return False


def restore_kernel(
    module: Module, name: str, generics: dict[str, str], kind: type[Kernel]
) -> Kernel:
    return module._instance(module._compiler.kernel(name), generics, kind)
