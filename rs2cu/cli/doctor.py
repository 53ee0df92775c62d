"""`rs2cu doctor`: probe each dependency, and say how to install those that are missing."""

from __future__ import annotations

import os
import platform
import shlex
from argparse import Namespace
from collections.abc import Callable
from importlib import metadata

from rs2cu.errors import Error, SetupError
from rs2cu.runtime import cache, executor
from rs2cu.runtime.cpu import compiler as host_compiler
from rs2cu.runtime.cuda import driver, nvrtc, toolkit
from rs2cu.version import __version__


def run(arguments: Namespace) -> int:
    print(f"rs2cu {__version__}, Python {platform.python_version()}, {platform.platform()}\n")
    can_parse = _report("parser", lambda: _versions("tree-sitter", "tree-sitter-rust"))
    _report("NumPy", lambda: _versions("numpy"))
    has_nvrtc = _report("NVRTC", _nvrtc)
    _report("CUDA headers", _headers)
    _report("CuPy", driver.cupy_version)
    _report("GPU", lambda: ", ".join(driver.describe_devices()))
    has_compiler = _report("C++ compiler", _host_compiler)
    _report("cache", _cache)
    print()
    abilities = {
        "transpile": can_parse,
        "build and check": has_nvrtc,
        "launch on a GPU": not executor.why_no_gpu(),
        "launch on the CPU": has_compiler,
    }
    for ability, works in abilities.items():
        print(f"{ability:<22}{'yes' if works else 'no'}")
    return 0


def _report(name: str, probe: Callable[[], str]) -> bool:
    try:
        works, detail = True, probe()
    except Error as error:
        works, detail = False, str(error)
    print(f"{'ok' if works else 'missing':<9}{name:<13}{detail}")
    return works


def _versions(*packages: str) -> str:
    try:
        return ", ".join(f"{package} {metadata.version(package)}" for package in packages)
    except metadata.PackageNotFoundError:
        raise SetupError(f"run `pip install {' '.join(packages)}`") from None


def _nvrtc() -> str:
    library = nvrtc.load()
    major, minor = library.version
    oldest, newest = min(library.archs), max(library.archs)
    library.compile("__global__ void probe() {}", f"sm_{oldest}")
    return f"{major}.{minor}, for sm_{oldest} to sm_{newest}, at {library.path}"


def _headers() -> str:
    try:
        folder = nvrtc.load().include
    except SetupError:
        folder = None
    if folder is None:
        raise SetupError(f"only f16 and bf16 need them; {toolkit.INSTALL_HINT}")
    return str(folder)


def _host_compiler() -> str:
    compiler = host_compiler.find_compiler()
    compiler.load('#include "cpu.h"\n')
    return shlex.join(compiler.command)


def _cache() -> str:
    folder = cache.private_folder()
    if folder is None or not os.access(folder, os.W_OK):
        raise SetupError(
            f"{cache.folder()} is not a private, writable folder, so builds are not kept; "
            "set RS2CU_CACHE_DIR"
        )
    return str(folder)
