"""Launching on the CPU: the same `.cu`, built against shim/cpu.h and run by shim/scheduler.cpp."""

from __future__ import annotations

import _ctypes
import contextlib
import ctypes
import functools
import itertools
import math
import os
import re
import threading
import weakref
from collections.abc import Sequence
from typing import Any

from rs2cu.errors import CompileError, Error, InternalError, KernelPanic, LaunchError, SetupError
from rs2cu.runtime.args import geometry
from rs2cu.runtime.args.packing import Packed, Packer, aligned_copy, host_regions
from rs2cu.runtime.cpu.compiler import HostCompiler, find_compiler
from rs2cu.runtime.executor import Guard
from rs2cu.runtime.reporting import records
from rs2cu.runtime.statics import Copy, Statics
from rs2cu.typemap.abi.signature import Signature, Translation

MAX_SHARED_BYTES = 227 << 10
"""The most that any GPU allows."""

MAX_COOPERATIVE_BLOCKS = 512
"""Each needs an operating-system thread of its own. This is `MAX_WORKERS` in scheduler.cpp."""

_BRIEF_BLOCKS = 1024
"""So few, without a loop, end too soon to be worth a thread that can be interrupted."""

_EXPORT = 'extern "C" __attribute__((visibility("default")))'
_INT_INDEX = "(int)blockIdx.x * (int)blockDim.x + (int)threadIdx.x"
_RUST_LINE = re.compile(r"^#line .*\n", re.MULTILINE)
_DYNAMIC_SHARED = re.compile(r"^extern __shared__ (.*\w)\[\];$", re.MULTILINE)

# These follow `Outcome` in scheduler.cpp.
_PANICKED, _NO_FIBERS, _NO_MEMORY = 1, 5, 6
_FAULTS = {
    2: "the kernel trapped",
    3: "deadlock: every thread left in the block waits at a barrier or a warp operation "
    "that the others will never reach",
    4: "a warp operation's mask leaves out the lane that calls it",
}


Moved = tuple[int, int, int, object]
"""An array's copy: where it goes back to, where it is, how much goes back, and what holds it."""


class Launch(ctypes.Structure):
    _fields_ = (
        ("run", ctypes.c_void_p),
        ("arguments", ctypes.c_char_p),
        ("grid", ctypes.c_uint * 3),
        ("size", ctypes.c_uint * 3),
        ("workers", ctypes.c_uint),
        ("use_fibers", ctypes.c_uint),
        ("vary_order", ctypes.c_uint),
        ("in_background", ctypes.c_uint),
        ("cancelled", ctypes.c_uint),
        ("running", ctypes.c_void_p),
        ("outcome", ctypes.c_uint),
        ("failure", ctypes.c_void_p),
        ("log", ctypes.c_void_p),
        ("log_size", ctypes.c_uint64),
        ("log_wanted", ctypes.c_uint64),
    )


class CpuExecutor:
    name = "cpu"

    def __init__(self) -> None:
        self._statics = Statics()

    def prepare(
        self, translation: Translation, signature: Signature, guard: Guard | None = None
    ) -> CpuLauncher:
        if translation.instrumented is not None:
            from rs2cu.runtime.cpu.sanitizer import SanitizingLauncher

            launcher: CpuLauncher
            launcher = SanitizingLauncher(translation.instrumented, signature, self._statics)
        else:
            launcher = CpuLauncher(translation, signature, self._statics)
        launcher.guard = guard
        return launcher

    def write_static(self, key: str, data: bytes) -> None:
        self._statics.write(key, data)

    def read_static(self, key: str) -> bytes | None:
        return self._statics.read(key, ctypes.memmove)

    def architecture(self) -> str:
        return ""

    def synchronize(self) -> None:
        """A launch on the CPU has ended, and raised its panic, by the time that it returns."""


class CpuLauncher:
    header = "cpu.h"
    scheduler_source = "scheduler.cpp"
    guard: Guard | None = None

    def __init__(self, translation: Translation, signature: Signature, statics: Statics) -> None:
        if signature.inline_ptx is not None:
            path, line = signature.inline_ptx
            refusal = CompileError("inline PTX cannot run on the CPU", path=path, line=line)
            refusal.status = "unsupported"
            raise refusal
        self._statics = statics
        self._sites = translation.sites
        self._signature = signature
        self._packer = Packer(signature)
        self._max_threads = signature.max_threads or geometry.MAX_THREADS
        # People read what a kernel prints, and expect the threads in order.
        self._vary_order = "rs2cu_print" not in translation.cuda
        compiler = find_compiler()
        self._scheduler = _scheduler(compiler, self.scheduler_source)
        source = host_source(translation, signature, self._packer.sizes, self.header)
        library = compiler.load(source)
        self._run = ctypes.c_void_p.in_dll(library, "rs2cu_run").value
        addresses = (ctypes.c_size_t * len(translation.statics)).in_dll(library, "rs2cu_statics")
        self._copies = [
            Copy(static.key, address, static.type.size, self)
            for static, address in zip(translation.statics, addresses, strict=True)
        ]
        self._grid_barrier = ctypes.c_void_p.in_dll(library, "rs2cu_grid_barrier").value
        # A process can hold only so many libraries, and ctypes never closes one.
        weakref.finalize(self, _ctypes.dlclose, library._handle).atexit = False

    def launch(
        self, grid: Any, block: Any, args: Sequence[Any], shared_mem: int = 0, stream: Any = None
    ) -> None:
        """`stream` is ignored: a launch that waits is in order with any stream."""
        blocks = geometry.grid_of(grid)
        threads = geometry.block_of(block, self._max_threads)
        shared_mem = geometry.shared_bytes(shared_mem, MAX_SHARED_BYTES)
        packed = self._packer.pack(args)
        if 0 in blocks:
            return
        if self.guard is not None and not self.guard.holds(packed.values, blocks, threads):
            self.guard.otherwise(grid, block, args, shared_mem, stream)
            return
        workers = self._workers()
        if self._signature.cooperative:
            workers = geometry.resident_blocks(blocks, MAX_COOPERATIVE_BLOCKS)
        copies = self._place(packed)
        data = b"".join(
            value.to_bytes(8, "little") if type(value) is int else value.tobytes()
            for value in packed.values
        )
        fibers = self._signature.synchronizes
        launch = Launch(self._run, data, blocks, threads, workers, fibers, self._vary_order)
        try:
            has_state = self._copies or self._grid_barrier
            with self._statics.lock if has_state else contextlib.nullcontext():
                if self._grid_barrier:
                    # A panic may have left some blocks counted.
                    ctypes.memset(self._grid_barrier, 0, 4)
                self._statics.hand_over(self._copies, ctypes.memmove)
                with self._watching(launch, packed, shared_mem):
                    self._run_grid(launch, copies)
            if launch.outcome:
                raise self._failure(launch)
        finally:
            for memory in (launch.log, launch.failure):
                if memory:
                    self._scheduler.rs2cu_free(ctypes.c_void_p(memory))

    def _workers(self) -> int:
        return _cores()

    def _place(self, packed: Packed) -> list[Moved]:
        return _realign(packed)

    def _watching(
        self, launch: Launch, packed: Packed, shared_mem: int
    ) -> contextlib.AbstractContextManager[None]:
        return contextlib.nullcontext()

    def _run_grid(self, launch: Launch, copies: list[Moved]) -> None:
        """Only the main thread runs signal handlers. It waits in short steps, so that Ctrl-C can
        end the kernel; what was written and printed until then is kept."""
        is_main = threading.current_thread() is threading.main_thread()
        may_last = self._signature.repeats or math.prod(launch.grid) > _BRIEF_BLOCKS
        launch.in_background = is_main and may_last
        address = ctypes.byref(launch)
        try:
            self._scheduler.rs2cu_launch(address)
            while launch.running:
                self._scheduler.rs2cu_wait(address)
        finally:
            self._scheduler.rs2cu_cancel(address)
            for original, copy, size, _ in copies:
                ctypes.memmove(original, copy, size)
            if launch.log_wanted:
                log = ctypes.string_at(launch.log, launch.log_size) if launch.log else b""
                records.show_prints(log, launch.log_wanted, self._sites)

    def _failure(self, launch: Launch) -> Error:
        name, path, line = self._signature.name, self._signature.path, self._signature.line
        if launch.outcome == _NO_MEMORY:
            return SetupError(f"there is not enough memory to run `{name}` on the CPU")
        if launch.outcome == _NO_FIBERS:
            message = f"`{name}` waits for other threads, but its signature says that it does not"
            return InternalError(f"{message}. This is a bug in rs2cu.", path=path, line=line)
        size = records.size_at(ctypes.string_at(launch.failure, 8))
        record = ctypes.string_at(launch.failure, size)
        if launch.outcome == _PANICKED:
            return records.panic_from(record, self._sites)
        block, thread = records.position(record)
        return KernelPanic(
            _FAULTS[launch.outcome], path=path, line=line, block=block, thread=thread
        )


def host_source(
    translation: Translation, signature: Signature, sizes: Sequence[int], header: str = "cpu.h"
) -> str:
    """The shim, the `.cu`, and an entry point that unpacks arguments of the given sizes."""
    # The shim tells calls of `__activemask` apart by their lines.
    cuda = _RUST_LINE.sub("", translation.cuda)
    statics = "".join(f"&{static.symbol}, " for static in translation.statics)
    offsets = itertools.accumulate(sizes, initial=0)
    slots = "".join(f", rs2cu_cpu::Slot<{at}, {n}>" for at, n in zip(offsets, sizes, strict=False))
    dynamic = "".join(
        f"__shared__ __align__(1024) {declaration}[{MAX_SHARED_BYTES}];\n"
        for declaration in _DYNAMIC_SHARED.findall(cuda)
    )
    barrier = "rs::grid_barrier" if "\n__device__ unsigned grid_barrier[" in cuda else "nullptr"
    return (
        f"#define RS2CU_HOSTED 1\n#define RS2CU_FIBERS {signature.synchronizes:d}\n"
        f"#define RS2CU_INT_INDEX {_INT_INDEX in cuda:d}\n"
        f'#include "{header}"\n#line 1 "kernel.cu"\n{cuda}\n{dynamic}'
        f"{_EXPORT} const void* const rs2cu_statics[] = {{{statics}nullptr}};\n"
        f"{_EXPORT} void* const rs2cu_grid_barrier = {barrier};\n"
        f"{_EXPORT} void (*const rs2cu_run)(rs2cu_cpu::Block*) = "
        f"rs2cu_cpu::Entry<{signature.symbol}{slots}>::run;\n"
    )


_scheduler_lock = threading.Lock()


def _scheduler(compiler: HostCompiler, source: str) -> ctypes.CDLL:
    with _scheduler_lock:
        return _load_scheduler(compiler, source)


@functools.cache
def _load_scheduler(compiler: HostCompiler, source: str) -> ctypes.CDLL:
    return compiler.load(f'#include "{source}"\n')


def _cores() -> int:
    if chosen := os.environ.get("RS2CU_CPU_THREADS"):
        if not (chosen.isdecimal() and int(chosen) > 0):
            raise LaunchError(f"RS2CU_CPU_THREADS must be a positive integer, not {chosen!r}")
        return min(int(chosen), 256)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _realign(packed: Packed) -> list[Moved]:
    """Moves arrays that need more alignment than NumPy gave them, and points the kernel there."""
    copies: list[Moved] = []
    if not any(view.address % parameter.align for parameter, view in packed.buffers):
        return copies
    for region in host_regions(packed):
        if any(view.address % parameter.align for parameter, view in region.buffers):
            data = bytes((ctypes.c_char * (region.end - region.start)).from_address(region.start))
            copy = aligned_copy(data, region.align, region.lead())
            for parameter, view in region.buffers:
                packed.values[parameter.slot] = at = copy.ctypes.data + view.address - region.start
                copies.append((view.address, at, view.nbytes * parameter.param.written, copy))
    return copies
