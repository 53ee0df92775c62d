"""The CUDA device: launches kernels on a GPU."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Sequence
from typing import Any

from rs2cu.errors import DeviceError, SetupError
from rs2cu.runtime.args import geometry
from rs2cu.runtime.args.arrays import View
from rs2cu.runtime.args.fast_path import FastPath, compile_fast_path
from rs2cu.runtime.args.geometry import Dim
from rs2cu.runtime.args.packing import Packed, Packer, host_regions
from rs2cu.runtime.cuda import driver
from rs2cu.runtime.cuda.arrays import ArrayViewer, as_stream
from rs2cu.runtime.cuda.channels import RECORDS_OFFSET, PanicSlot, log_lock, show_log
from rs2cu.runtime.cuda.loader import GpuStatics, LoadedKernel
from rs2cu.runtime.protocols import Selector
from rs2cu.typemap.abi.signature import Signature, Translation


class CudaExecutor:
    """`cuda:N` runs on that GPU, and `cuda` on whichever is CuPy's current one at each launch."""

    def __init__(self, name: str) -> None:
        count = driver.device_count()
        self.name = name
        self.cupy = driver.import_cupy()
        self.ordinal = None if name == "cuda" else int(name.partition(":")[2])
        if self.ordinal is not None and self.ordinal >= count:
            raise SetupError(f"there is no device `{name}`: CUDA sees {count}, numbered from 0")
        self.panic_slots: list[PanicSlot] = []
        self.statics = [GpuStatics() for _ in range(count)]
        self._architectures: dict[int, str] = {}
        self._lock = threading.Lock()

    def prepare(self, translation: Translation, signature: Signature) -> CudaLauncher:
        return CudaLauncher(self, translation, signature)

    def write_static(self, key: str, data: bytes) -> None:
        for statics in self.statics:
            statics.write(key, data)

    def read_static(self, key: str) -> bytes | None:
        runtime = self.cupy.cuda.runtime
        try:
            statics = self.statics[runtime.getDevice() if self.ordinal is None else self.ordinal]
            return statics.read(key, lambda *span: runtime.memcpy(*span, runtime.memcpyDefault))
        except RuntimeError as error:
            raise DeviceError(f"the GPU failed: {error}") from error

    def architecture(self) -> str:
        ordinal = self.cupy.cuda.runtime.getDevice() if self.ordinal is None else self.ordinal
        if ordinal not in self._architectures:  # Each launch of a cuTile kernel asks.
            self._architectures[ordinal] = f"sm_{self.cupy.cuda.Device(ordinal).compute_capability}"
        return self._architectures[ordinal]

    def synchronize(self) -> None:
        try:
            for slot in self.panic_slots:
                if panic := slot.synchronize_and_take_panic():
                    raise panic
        except RuntimeError as error:
            raise DeviceError(f"the GPU failed: {error}") from error

    def view(self, value: Any, ordinal: int) -> View | None:
        """View an argument as a launch on that GPU would. The GPU must be current."""
        return ArrayViewer(self.cupy, ordinal, None).view(value)

    def panic_slot(self, ordinal: int) -> PanicSlot:
        with self._lock:
            for slot in self.panic_slots:
                if slot.ordinal == ordinal:
                    return slot
            self.panic_slots.append(PanicSlot(self.cupy.cuda, ordinal))
            return self.panic_slots[-1]


class CudaLauncher:
    def __init__(
        self, executor: CudaExecutor, translation: Translation, signature: Signature
    ) -> None:
        self._executor = executor
        self._translation = translation
        self._signature = signature
        self._packer = Packer(signature)
        self._cupy = executor.cupy
        self._runtime = executor.cupy.cuda.runtime
        self._loaded: dict[int, LoadedKernel] = {}
        self._fast_paths: dict[int, FastPath] = {}
        self._lock = threading.Lock()

    def launch(
        self,
        grid: Any,
        block: Any,
        args: Sequence[Any],
        shared_mem: int = 0,
        stream: Any = None,
        select: Selector | None = None,
    ) -> None:
        """Launch by the fast path if it takes the arguments, and otherwise by the packer."""
        try:
            ordinal, wanted = self._runtime.getDevice(), self._executor.ordinal
            if wanted is not None and wanted != ordinal:
                with self._cupy.cuda.Device(wanted):
                    return self.launch(grid, block, args, shared_mem, stream, select)
            loaded = self._loaded.get(ordinal) or self._load(ordinal)
            for slot in self._executor.panic_slots:
                if slot.kernel_number.value and (panic := slot.synchronize_and_take_panic()):
                    raise panic
            blocks = geometry.grid_of(grid)
            threads = geometry.block_of(block, loaded.max_threads)
            if shared_mem != 0 or type(shared_mem) is not int:
                shared_mem = geometry.shared_bytes(shared_mem, loaded.max_shared)
            if stream is not None:
                stream = as_stream(self._cupy.cuda, stream, ordinal)
            values = self._fast_paths[ordinal](args) if loaded.is_simple else None
            packed = None
            if values is None or shared_mem > loaded.allowed_shared:
                viewer = ArrayViewer(self._cupy, ordinal, stream)
                packed = self._packer.pack(args, viewer.view)
                values = packed.values
            if 0 in blocks:
                return
            if select is not None and (chosen := select(values, blocks, threads)) is not self:
                chosen.launch(grid, block, args, shared_mem, stream, select)
            elif packed is None:
                loaded.function(blocks, threads, values, shared_mem, stream)
            else:
                self._launch_packed(loaded, blocks, threads, packed, shared_mem, viewer)
        except RuntimeError as error:
            raise DeviceError(f"the GPU failed at `{self._signature.name}`: {error}") from error

    def _launch_packed(
        self,
        loaded: LoadedKernel,
        blocks: Dim,
        threads: Dim,
        packed: Packed,
        shared: int,
        viewer: ArrayViewer,
    ) -> None:
        if shared > loaded.allowed_shared:
            loaded.kernel.max_dynamic_shared_size_bytes = loaded.allowed_shared = loaded.max_shared
        if self._signature.cooperative:
            geometry.resident_blocks(blocks, loaded.max_resident_blocks(threads, shared))
        stream = viewer.stream or self._cupy.cuda.get_current_stream()
        if not (loaded.log or viewer.saw_host):
            loaded.start(blocks, threads, packed, shared, stream)
            return
        with stream, log_lock if loaded.log else contextlib.nullcontext():
            self._launch_and_wait(loaded, blocks, threads, packed, shared, stream)
        if (
            viewer.saw_host
            and loaded.slot.kernel_number.value
            and (panic := loaded.slot.synchronize_and_take_panic())
        ):
            raise panic

    def _load(self, ordinal: int) -> LoadedKernel:
        with self._lock:
            if ordinal not in self._loaded:
                slot, statics = self._executor.panic_slot(ordinal), self._executor.statics[ordinal]
                loaded = LoadedKernel(self._translation, self._signature, slot, statics)
                self._fast_paths[ordinal] = compile_fast_path(
                    self._packer, self._cupy.ndarray, ordinal
                )
                self._loaded[ordinal] = loaded
            return self._loaded[ordinal]

    def _launch_and_wait(
        self,
        loaded: LoadedKernel,
        blocks: Dim,
        threads: Dim,
        packed: Packed,
        shared: int,
        stream: Any,
    ) -> None:
        """Copy host arrays to the GPU, launch, and copy the writable ones back, even on a panic."""
        runtime = self._runtime
        to_device, to_host = runtime.memcpyHostToDevice, runtime.memcpyDeviceToHost
        held, copy_back = [], []
        for region in host_regions(packed):
            held.append(self._cupy.cuda.alloc(region.size + 2 * region.align))
            start = held[-1].ptr + -held[-1].ptr % region.align + region.lead()
            runtime.memcpyAsync(start, region.start, region.size, to_device, stream.ptr)
            copy_back += region.relocate(packed, start)
        if loaded.log:
            runtime.memsetAsync(loaded.log, 0, RECORDS_OFFSET, stream.ptr)
        try:
            loaded.start(blocks, threads, packed, shared, stream)
            for address, at, size in copy_back:
                runtime.memcpyAsync(address, at, size, to_host, stream.ptr)
        finally:
            stream.synchronize()
        if loaded.log:
            show_log(runtime, loaded.log, self._translation.sites, stream)
