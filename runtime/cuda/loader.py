"""Compiles a kernel for one GPU, loads it, and connects its statics and channels."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from typing import Any

from rs2cu.runtime import cache
from rs2cu.runtime.args import geometry
from rs2cu.runtime.args.geometry import Dim
from rs2cu.runtime.args.packing import Packed
from rs2cu.runtime.cuda import build, driver, nvrtc
from rs2cu.runtime.cuda.channels import PanicSlot, log_address, log_lock
from rs2cu.runtime.statics import StaticCopy, Statics
from rs2cu.typemap.abi.signature import Signature, Translation

RECURSION_STACK_BYTES = 8192
"""The stack for recursion. Every resident thread gets it, which is about 2 GB on a large GPU."""


class GpuStatics(Statics):
    """Refreshes statics in stream order, and waits for the GPU when the stream changes."""

    _stream: int | None = None

    def refresh_on(self, stream: int, copies: Sequence[StaticCopy], runtime: Any) -> None:
        if self._stream not in (None, stream):
            runtime.deviceSynchronize()
        self._stream = stream
        kind = runtime.memcpyDefault  # The newest copy may be the host's.
        self.refresh(copies, lambda *span: runtime.memcpyAsync(*span, kind, stream))


class LoadedKernel:
    """A kernel that is loaded on one GPU, which must be current."""

    def __init__(
        self, translation: Translation, signature: Signature, slot: PanicSlot, statics: GpuStatics
    ) -> None:
        cupy, ordinal = driver.import_cupy(), slot.ordinal
        cuda, runtime = cupy.cuda, cupy.cuda.runtime
        device = cuda.Device(ordinal)
        capability = int(device.compute_capability)
        # For a GPU that is newer than NVRTC, the driver compiles the PTX.
        arch = max((n for n in nvrtc.load().archs if n <= capability), default=capability)
        compiled = build.compile_hosted(translation, f"sm_{arch}")
        image = compiled.cubin if arch == capability else compiled.ptx.encode()
        self.slot = slot
        self._statics, self._runtime = statics, runtime
        self.log = 0
        if "rs2cu_print" in compiled.ptx:
            with log_lock:
                self.log = log_address(runtime, ordinal)
        with cache.as_file(image, ".cubin" if arch == capability else ".ptx") as path:
            how = {"enable_cooperative_groups": True} if signature.cooperative else {}
            module = cupy.RawModule(path=path, **how)
            self.kernel = module.get_function(signature.symbol)
            # Calling this directly skips `RawKernel`'s look-up of the current GPU.
            self.function = self.kernel.kernel
            self.copies = [
                StaticCopy(static.key, module.get_global(static.symbol).ptr, static.type.size, self)
                for static in translation.statics
            ]
            if compiled.ptx.count("rs2cu_host") > 1:  # used, and not merely declared
                channels = self.slot.register(translation.sites, self.log)
                driver.upload(runtime, module.get_global("rs2cu_host").ptr, channels)
        if build.may_recurse(compiled.ptx):
            wanted = RECURSION_STACK_BYTES + compiled.stack_bytes
            if runtime.deviceGetLimit(runtime.cudaLimitStackSize) < wanted:
                runtime.deviceSetLimit(runtime.cudaLimitStackSize, wanted)
        # A kernel that needs many registers has a lower limit than it declares.
        declared = signature.max_threads or geometry.MAX_THREADS
        self.max_threads = min(self.kernel.max_threads_per_block, declared)
        self.allowed_shared = self.kernel.max_dynamic_shared_size_bytes
        most = device.attributes["MaxSharedMemoryPerBlockOptin"]
        self.max_shared = max(most - self.kernel.shared_size_bytes, self.allowed_shared)
        # Launches that share a static, or the counter of a grid's barrier, must not overlap.
        self.has_state = bool(self.copies) or signature.cooperative
        self.is_simple = not (self.has_state or self.log)
        self._device, self._cuda = device, cuda

    def max_resident_blocks(self, block: Dim, shared: int) -> int:
        """Return how many blocks can run at once. CuPy would shrink a larger cooperative grid."""
        each = self._cuda.driver.occupancyMaxActiveBlocksPerMultiprocessor(
            self.function.ptr, block[0] * block[1] * block[2], shared
        )
        return int(each * self._device.attributes["MultiProcessorCount"])

    def start(self, grid: Dim, block: Dim, packed: Packed, shared: int, stream: Any) -> None:
        with self._statics.lock if self.has_state else contextlib.nullcontext():
            if self.has_state:
                self._statics.refresh_on(stream.ptr, self.copies, self._runtime)
            self.kernel(grid, block, packed.values, shared_mem=shared, stream=stream)
