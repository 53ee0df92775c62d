"""The channels from GPU kernels to the host: panics and prints. shim/gpu.h writes to them.

A panic goes to mapped host memory, where the next launch sees it without waiting for the GPU.
Prints go to a log in device memory, and a launch that can print waits for its kernel.
"""

from __future__ import annotations

import atexit
import contextlib
import ctypes
import functools
import struct
import sys
import threading
from collections.abc import Sequence
from typing import Any

from rs2cu.errors import KernelPanic
from rs2cu.runtime.cuda import driver
from rs2cu.runtime.cuda.modules import unload_unused
from rs2cu.runtime.reporting import records
from rs2cu.typemap.abi.signature import Site

RECORDS_OFFSET = 16
"""Where the records begin, both in a panic slot and in the log."""


class PanicSlot:
    """Holds the first panic of one module's kernels on one GPU, which must be current.

    It lives until the process ends, because a kernel may outlive its module and then panic.
    """

    def __init__(self, cuda: Any, ordinal: int) -> None:
        runtime = cuda.runtime
        self.ordinal = ordinal
        self._cuda = cuda
        self._lock = threading.Lock()
        self._sites: list[Sequence[Site]] = []
        flags = runtime.hostAllocMapped | runtime.hostAllocPortable
        self._host = runtime.hostAlloc(RECORDS_OFFSET + records.PANIC_BYTES, flags)
        self._mapped = runtime.pointerGetAttributes(self._host).devicePointer
        self._claim = runtime.malloc(4)
        self.kernel_number = ctypes.c_uint.from_address(self._host)
        """The number of the kernel that panicked, from 1, or else 0."""
        self._clear()
        atexit.register(self._report_at_exit)

    def register(self, sites: Sequence[Site], log: int) -> bytes:
        """Register a kernel's panic sites, and return the bytes of its `rs2cu_channels`."""
        with self._lock:
            self._sites.append(sites)
            return struct.pack("<4Q", self._claim, self._mapped, log, len(self._sites))

    def synchronize_and_take_panic(self) -> KernelPanic | None:
        """Synchronize the device, then return and clear any recorded panic."""
        with self._cuda.Device(self.ordinal), self._lock:
            self._cuda.runtime.deviceSynchronize()
            unload_unused(self._cuda.runtime, self.ordinal)
            if panic := self.take_panic():
                self._clear()
        return panic

    def take_panic(self) -> KernelPanic | None:
        """Return a finished kernel's panic without waiting. The slot then records no other."""
        if not self.kernel_number.value:
            return None
        record = ctypes.string_at(self._host + RECORDS_OFFSET, records.PANIC_BYTES)
        sites, self.kernel_number.value = self._sites[self.kernel_number.value - 1], 0
        return records.panic_from(record, sites)

    def _clear(self) -> None:
        self.kernel_number.value = 0
        self._cuda.runtime.memset(self._claim, 0, 4)
        # A memset is asynchronous, and other streams do not wait for it.
        self._cuda.runtime.deviceSynchronize()

    def _report_at_exit(self) -> None:
        with contextlib.suppress(RuntimeError):  # The context is broken, or this is a forked child.
            if panic := self.synchronize_and_take_panic():
                print(f"rs2cu: a kernel's panic was never raised: {panic}", file=sys.stderr)


log_lock = threading.Lock()


@functools.cache
def log_address(runtime: Any, ordinal: int) -> int:
    """Return the address of a GPU's print log. Every module shares it, under `log_lock`."""
    return int(runtime.malloc(RECORDS_OFFSET + records.LOG_BYTES))


def show_log(runtime: Any, address: int, sites: Sequence[Site], stream: Any) -> None:
    """Download the log of a finished launch, and print it."""
    if wanted := int.from_bytes(driver.download(runtime, address, 8, stream), "little"):
        size = min(wanted, records.LOG_BYTES)
        log = driver.download(runtime, address + RECORDS_OFFSET, size, stream)
        records.show_prints(log, wanted, sites)
