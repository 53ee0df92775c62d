"""NVRTC through ctypes: CUDA text in, PTX and a cubin out. It needs no GPU and no driver.

CuPy's own compile step is not used, because it forces subnormals to zero and Rust keeps them.
Nor is `cuda-bindings`: each of its releases serves one major version of CUDA, and it cannot load
the library that `RS2CU_NVRTC` names. rs2cu must work beside a toolkit of either version.
"""

from __future__ import annotations

import contextlib
import ctypes
import functools
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rs2cu.errors import CompileError, InternalError, SetupError
from rs2cu.runtime.cuda.toolkit import INSTALL_HINT, find_headers, find_nvrtc
from rs2cu.stack import on_deep_stack

_COMPILATION_FAILED = 6
_LIMITS = {
    "uses too much shared data": "the kernel has more than 48 KB of static shared memory; "
    "use dynamic shared memory, with `shared_mem=`",
    "parameter space overflowed": "the kernel's parameters are too large; pass a reference",
    "too much global constant data": "the kernel has more than 64 KB of constant memory",
    "uses too much local data": "the kernel has more than 512 KB of local variables a thread",
}
"""Rejections that are the kernel's fault, by a phrase of the log."""


@dataclass(frozen=True, slots=True)
class Compiled:
    """NVRTC's output for one `.cu`. With several kernels, each figure is their maximum."""

    arch: str
    ptx: str
    cubin: bytes
    log: str

    @property
    def registers(self) -> int:
        return self._largest(r"Used (\d+) registers")

    @property
    def spill_bytes(self) -> int:
        return self._largest(r"(\d+) bytes spill stores")

    @property
    def stack_bytes(self) -> int:
        return self._largest(r"(\d+) bytes stack frame")

    @property
    def shared_bytes(self) -> int:
        """Static shared memory."""
        return self._largest(r"(\d+) bytes smem")

    def _largest(self, pattern: str) -> int:
        return max(map(int, re.findall(pattern, self.log)), default=0)

    def __repr__(self) -> str:
        return f"<Compiled for {self.arch}: {self.registers} registers>"


class Nvrtc:
    """One loaded copy of the library. `include` is the folder of `cuda_fp16.h`, if there is one."""

    def __init__(self, path: Path) -> None:
        # NVRTC opens its builtins by name alone, which finds a wheel's copy only once it is loaded.
        for builtins in sorted(path.parent.glob("*nvrtc-builtins*[0-9]*")):
            if ".alt" not in builtins.name:
                ctypes.CDLL(str(builtins))
        self._library = library = ctypes.CDLL(str(path))
        library.nvrtcGetErrorString.restype = ctypes.c_char_p
        self.path = path
        self.include = find_headers(path)
        major, minor, count = ctypes.c_int(), ctypes.c_int(), ctypes.c_int()
        self._call("nvrtcVersion", ctypes.byref(major), ctypes.byref(minor))
        self.version = (major.value, minor.value)
        self._call("nvrtcGetNumSupportedArchs", ctypes.byref(count))
        archs = (ctypes.c_int * count.value)()
        self._call("nvrtcGetSupportedArchs", archs)
        self.archs = tuple(archs)

    def check_arch(self, arch: str) -> None:
        match = re.fullmatch(r"sm_(\d+)[af]?", arch)
        if match is None or int(match[1]) not in self.archs:
            known = ", ".join(f"sm_{number}" for number in self.archs)
            version = ".".join(map(str, self.version))
            raise SetupError(f"NVRTC {version} cannot compile for `{arch}`; it knows {known}")

    def compile(self, source: str, arch: str, options: Sequence[str] = ()) -> Compiled:
        self.check_arch(arch)
        if self.version >= (12, 4):
            # This leaves out textures and the runtime's API, whose headers take 9 ms to read.
            with contextlib.suppress(InternalError, SetupError):
                return on_deep_stack(lambda: self._compile(source, arch, ["--minimal", *options]))
        return on_deep_stack(lambda: self._compile(source, arch, options))

    def _compile(self, source: str, arch: str, options: Sequence[str]) -> Compiled:
        flags = [f"--gpu-architecture={arch}", "--ptxas-options=-v", *options]
        if self.version >= (12, 9):
            # With a driver, NVRTC keeps a cache, whose hits lack the log that the figures are in.
            flags.append("--no-cache")
        if self.include is not None:
            flags.append(f"--include-path={self.include}")
        program = ctypes.c_void_p()
        text = source.encode()
        self._call("nvrtcCreateProgram", ctypes.byref(program), text, b"kernel.cu", 0, None, None)
        try:
            array = (ctypes.c_char_p * len(flags))(*map(os.fsencode, flags))
            status = self._library.nvrtcCompileProgram(program, len(flags), array)
            log = self._output(program, "ProgramLog").rstrip(b"\0").decode(errors="replace")
            if status:
                raise self._failure(status, log)
            ptx = self._output(program, "PTX").rstrip(b"\0").decode(errors="replace")
            return Compiled(arch, ptx, self._output(program, "CUBIN"), log)
        finally:
            self._library.nvrtcDestroyProgram(ctypes.byref(program))

    def _failure(self, status: int, log: str) -> Exception:
        if status != _COMPILATION_FAILED:
            return SetupError(f"NVRTC failed with {self._status_name(status)}:\n{log}")
        if self.include is None and "could not open source file" in log:
            return SetupError(f"the CUDA runtime headers were not found; {INSTALL_HINT}\n{log}")
        for symptom, message in _LIMITS.items():
            if symptom in log:
                return CompileError(f"{message}\n{log}")
        return InternalError(f"NVRTC rejected the generated CUDA. This is a bug in rs2cu.\n{log}")

    def _output(self, program: ctypes.c_void_p, what: str) -> bytes:
        size = ctypes.c_size_t()
        self._call(f"nvrtcGet{what}Size", program, ctypes.byref(size))
        buffer = ctypes.create_string_buffer(size.value)
        self._call(f"nvrtcGet{what}", program, buffer)
        return buffer.raw

    def _call(self, function: str, *arguments: object) -> None:
        if status := getattr(self._library, function)(*arguments):
            raise SetupError(f"{function} failed with {self._status_name(status)}")

    def _status_name(self, status: int) -> str:
        return str(self._library.nvrtcGetErrorString(status).decode())


@functools.cache
def load() -> Nvrtc:
    """Find and load NVRTC, once for each process."""
    path = find_nvrtc()
    try:
        return Nvrtc(path)
    except (OSError, AttributeError) as error:
        raise SetupError(f"NVRTC cannot be loaded from {path}: {error}; {INSTALL_HINT}") from None


def compile_cuda(source: str, arch: str = "sm_90", options: Sequence[str] = ()) -> Compiled:
    """Compile without the cache. A rejected source is an `InternalError` that holds the log."""
    return load().compile(source, arch, options)
