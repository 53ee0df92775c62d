"""The host's C++ compiler: C++ text in, a loaded shared library out."""

from __future__ import annotations

import ctypes
import functools
import hashlib
import importlib.util
import os
import platform
import shlex
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from rs2cu.errors import InternalError, SetupError
from rs2cu.runtime import cache

SHIM = Path(__file__).parents[1] / "shim"

INSTALL_HINT = "install g++ or clang++, or run `pip install ziglang`"

_FLAGS = (
    *("-std=c++17", "-O2", "-w", "-shared", "-fPIC", "-fvisibility=hidden"),
    *("-fno-exceptions", "-fno-rtti", "-fno-threadsafe-statics", "-fno-math-errno"),
    # Rust never fuses `a * b + c`, and has no rule against reading memory as another type.
    *("-ffp-contract=off", "-fno-strict-aliasing"),
)
_LOG_CHARACTERS = 6000


@dataclass(frozen=True, slots=True)
class HostCompiler:
    """`program` is the file whose size and date stand for the compiler's version."""

    command: tuple[str, ...]
    program: str
    flags: tuple[str, ...]

    def load(self, source: str) -> ctypes.CDLL:
        """Build `source`, which may include the shim, and load a private copy of the library."""
        version = f"{cache.version_of(self.program)} {platform.machine()}"
        inputs = (*self.command, version, *self.flags, _shim_hash(), source)
        library = cache.cached(inputs, lambda: self._build(source))
        try:
            with cache.as_file(library, ".so") as path:
                return ctypes.CDLL(path)
        except OSError as first:
            # The temporary folder may be mounted `noexec`.
            try:
                with cache.as_file(library, ".so", cache.private_folder()) as path:
                    return ctypes.CDLL(path)
            except OSError:
                kind = InternalError if "undefined symbol" in str(first) else SetupError
                raise kind(f"cannot load the compiled kernel: {first}") from None

    def _build(self, source: str) -> bytes:
        name = shlex.join(self.command)
        with tempfile.TemporaryDirectory(prefix="rs2cu-") as scratch:
            text, library = Path(scratch, "kernel.cpp"), Path(scratch, "kernel.so")
            text.write_text(source, encoding="utf-8")
            files = [f"-I{SHIM}", "-x", "c++", str(text), "-o", str(library), "-lm"]
            try:
                done = subprocess.run([*self.command, *self.flags, *files], capture_output=True)
            except OSError as error:
                raise SetupError(f"cannot run `{name}`: {error}") from None
            if done.returncode == 0 and library.exists():
                return library.read_bytes()
        log = done.stderr.decode(errors="replace")[:_LOG_CHARACTERS]
        if "kernel.cu" not in log:
            raise SetupError(f"`{name}` does not work as a C++17 compiler; {INSTALL_HINT}\n{log}")
        raise InternalError(f"`{name}` rejected the generated code. This is a bug in rs2cu.\n{log}")


def find_compiler() -> HostCompiler:
    """Use `CXX`, or else g++, clang++ or the ziglang wheel. `RS2CU_CXXFLAGS` adds flags."""
    variables = ("CXX", "RS2CU_CXXFLAGS", "PATH")
    return _find(*(os.environ.get(variable, "") for variable in variables))


@functools.cache
def _find(chosen: str, extra_flags: str, search_path: str) -> HostCompiler:
    if os.name != "posix":
        raise SetupError("kernels run on the CPU only under Linux and macOS")
    command, program = _command(shlex.split(chosen), search_path)
    flags = [*_FLAGS]
    name = " ".join(map(os.path.basename, (*command, program)))
    if "clang" in name or "zig" in name or sys.platform == "darwin":
        flags.append("-fbracket-depth=4096")
    elif "g++" in name or "gcc" in name:
        # The loop over a block's threads is split at a kernel's `if i < len`, and then vectorised.
        flags += ["-fsplit-loops", "-ftree-vectorize", "-fvect-cost-model=dynamic"]
        flags.append("-fno-trapping-math")  # Nothing reads the flags, so a branch may be a select.
    if sys.platform == "linux":
        # A large frame must hit a fiber's guard page, not step over it.
        flags += ["-fstack-clash-protection", "-pthread", "-fno-plt"]
    if platform.machine() == "x86_64":
        flags += ["-msse4.2", "-mpopcnt"]
    return HostCompiler(command, program, (*flags, *shlex.split(extra_flags)))


def _command(chosen: list[str], search_path: str) -> tuple[tuple[str, ...], str]:
    for name in chosen[:1] or ("g++", "clang++"):
        if path := shutil.which(name, path=search_path):
            return (path, *chosen[1:]), os.path.realpath(path)
    if chosen:
        raise SetupError(f"CXX names `{chosen[0]}`, which was not found")
    zig = importlib.util.find_spec("ziglang")
    if zig is None or zig.origin is None:
        raise SetupError(f"running on the CPU needs a C++ compiler; {INSTALL_HINT}")
    # `zig c++` would first spend a minute building a C++ library that the shim never uses.
    return (sys.executable, "-m", "ziglang", "cc", "-nostdlib++"), zig.origin


@functools.cache
def _shim_hash() -> str:
    files = sorted(path for path in SHIM.iterdir() if path.suffix in (".h", ".cpp"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()
