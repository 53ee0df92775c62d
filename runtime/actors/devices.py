"""The devices that actors run on. Each actor has its own executor, statics and panic slot.

Much of CUDA waits for every running kernel: loading a module, freeing memory, synchronising. An
actor's kernel therefore returns when it has been idle for a moment, and is launched again later.
Pinned memory is reused, and never freed.
"""

from __future__ import annotations

import contextlib
import ctypes
import time
import weakref
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rs2cu.errors import DeviceError
from rs2cu.runtime.actors.queues import Memory
from rs2cu.runtime.args.arrays import View, host_view
from rs2cu.runtime.args.packing import aligned_copy
from rs2cu.runtime.cuda.streams import wait_for_current_streams
from rs2cu.runtime.executor import open_executor
from rs2cu.runtime.protocols import Executor
from rs2cu.typemap.abi.signature import Parameter, Translation
from rs2cu.typemap.types import U64

_ALIGN = 128
_POLL_SECONDS = 0.001


def open_device(name: str, translation: Translation, threads: int) -> CpuDevice:
    if name == "cpu":
        return CpuDevice(open_executor(name), translation, threads)
    return GpuDevice(name, translation, threads)


class CpuDevice:
    """`shares_memory` says that the kernel can use the host's arrays where they are."""

    name = "cpu"
    shares_memory = True

    def __init__(self, executor: Executor, translation: Translation, threads: int) -> None:
        signature = translation.kernels[0]
        addresses = [Parameter(each.name, "usize", "value", U64) for each in signature.params]
        self._threads = threads
        self._launcher = executor.prepare(translation, replace(signature, params=addresses))
        # An empty grid loads the kernel, so that no later launch has to.
        self._launcher.launch(0, threads, [0] * len(addresses))

    def allocate(self, size: int) -> Memory:
        """Allocate memory that both the host and the running kernel see."""
        data = aligned_copy(bytes(size), _ALIGN)
        return Memory(data, data.ctypes.data)

    def reserve(self, size: int) -> tuple[int, object]:
        """Allocate device memory for `copy`, and return its address and its owner."""
        memory = self.allocate(size)
        return memory.address, memory

    def copy(self, to: int, source: int, size: int, *, to_device: bool) -> None:
        ctypes.memmove(to, source, size)

    def view(self, value: Any) -> View | None:
        return host_view(value)

    def wait_for_arrays(self) -> None:
        """Wait for the work that the user has queued on arrays of the device."""

    def run(self, addresses: Sequence[int], meanwhile: Callable[[], object]) -> None:
        """Run the kernel until it returns or panics. A GPU calls `meanwhile` as it waits."""
        self._launcher.launch(1, self._threads, addresses)


_spare_pinned: defaultdict[int, list[int]] = defaultdict(list)


class GpuDevice(CpuDevice):
    shares_memory = False

    def __init__(self, name: str, translation: Translation, threads: int) -> None:
        from rs2cu.runtime.cuda.executor import CudaExecutor

        self._executor = executor = CudaExecutor(name)
        self._cuda = cuda = executor.cupy.cuda
        if executor.ordinal is None:
            executor.ordinal = cuda.runtime.getDevice()
        self._ordinal: int = executor.ordinal
        self.name = f"cuda:{self._ordinal}"
        with self._current():
            # The default stream would wait for a kernel on any other kind.
            self._kernel_stream = cuda.Stream(non_blocking=True)
            self._copy_stream = cuda.Stream(non_blocking=True)
        super().__init__(executor, translation, threads)

    @contextlib.contextmanager
    def _current(self) -> Iterator[None]:
        try:
            with self._cuda.Device(self._ordinal):
                yield
        except RuntimeError as error:
            raise DeviceError(f"the GPU failed: {error}") from error

    def allocate(self, size: int) -> Memory:
        runtime = self._cuda.runtime
        rounded = 1 << (size + _ALIGN).bit_length()
        spares = _spare_pinned[rounded]
        with self._current():
            try:
                start = spares.pop()
            except IndexError:
                start = runtime.hostAlloc(
                    rounded, runtime.hostAllocMapped | runtime.hostAllocPortable
                )
            lead = -start % _ALIGN
            address = runtime.pointerGetAttributes(start).devicePointer + lead
        buffer = (ctypes.c_ubyte * rounded).from_address(start)
        weakref.finalize(buffer, spares.append, start).atexit = False
        data = np.frombuffer(memoryview(buffer), np.uint8)[lead : lead + size]
        data[:] = 0
        return Memory(data, address)

    def reserve(self, size: int) -> tuple[int, object]:
        with self._current(), self._copy_stream:
            memory = self._cuda.alloc(size)
        return memory.ptr, memory

    def copy(self, to: int, source: int, size: int, *, to_device: bool) -> None:
        runtime = self._cuda.runtime
        kind = runtime.memcpyHostToDevice if to_device else runtime.memcpyDeviceToHost
        with self._current():
            runtime.memcpyAsync(to, source, size, kind, self._copy_stream.ptr)
            self._copy_stream.synchronize()

    def view(self, value: Any) -> View | None:
        with self._current():
            return self._executor.view(value, self._ordinal)

    def wait_for_arrays(self) -> None:
        with self._current():
            wait_for_current_streams(self._cuda, self._ordinal)

    def run(self, addresses: Sequence[int], meanwhile: Callable[[], object]) -> None:
        with self._current():
            self._launcher.launch(1, self._threads, addresses, 0, self._kernel_stream)
            while not self._kernel_stream.done:
                time.sleep(_POLL_SECONDS)
                meanwhile()
        if panic := self._executor.panic_slot(self._ordinal).take_panic():
            raise panic
