"""Launching on a GPU. This is the only module that imports CuPy.

shim/gpu.h is the other half of this file. A panic goes to mapped host memory, where the next launch
sees it without waiting for the GPU. Prints go to device memory, and a launch that can print waits.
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

from rs2cu.errors import DeviceError, KernelPanic, LaunchError, SetupError
from rs2cu.runtime import cache
from rs2cu.runtime.args import geometry
from rs2cu.runtime.args.arrays import (
    HOST,
    Mismatch,
    View,
    cupy_view,
    describe,
    host_view,
    interface_view,
    is_on_gpu,
)
from rs2cu.runtime.args.fast_path import Shortcut, shortcut
from rs2cu.runtime.args.geometry import Dim
from rs2cu.runtime.args.packing import Packed, Packer, host_regions
from rs2cu.runtime.cuda import build, nvrtc
from rs2cu.runtime.executor import Guard
from rs2cu.runtime.reporting import records
from rs2cu.runtime.statics import Copy, Statics
from rs2cu.typemap.abi.signature import Signature, Site, Translation

RECURSION_STACK_BYTES = 8192
"""Every resident thread of the GPU gets this much, which comes to about 2 GB on a large one."""

_START = 16
"""Where the records begin, in both the panic's memory and the log."""


def _cupy() -> Any:
    try:
        import cupy
    except ImportError as error:
        reason = str(error).strip().partition("\n")[0]
        raise SetupError(f"CuPy cannot be imported ({reason}); {nvrtc.INSTALL_HINT}") from None
    return cupy


def device_count() -> int:
    """Raises `SetupError` rather than return 0."""
    runtime = _cupy().cuda.runtime
    try:
        if runtime.driverGetVersion() == 0:
            raise SetupError("no NVIDIA driver is installed")
        count = int(runtime.getDeviceCount())
    except RuntimeError as error:
        raise SetupError(f"CUDA cannot start: {error}") from None
    if count == 0:
        raise SetupError("CUDA sees no GPU")
    return count


def as_cupy(value: Any) -> Any:
    """Another library's GPU array, as one of CuPy's on the same memory."""
    try:
        return _cupy().from_dlpack(value)
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise Mismatch(f"cannot use {describe(value)} in place: {error}") from None


def cupy_version() -> str:
    return str(_cupy().__version__)


def describe_devices() -> list[str]:
    cuda = _cupy().cuda
    return [
        f"{cuda.runtime.getDeviceProperties(number)['name'].decode()} "
        f"(sm_{cuda.Device(number).compute_capability})"
        for number in range(device_count())
    ]


class CudaExecutor:
    """`cuda:N` runs on that GPU, and `cuda` on whichever is CuPy's current one at each launch."""

    def __init__(self, name: str) -> None:
        count = device_count()
        self.name = name
        self.cupy = _cupy()
        self.ordinal = None if name == "cuda" else int(name.partition(":")[2])
        if self.ordinal is not None and self.ordinal >= count:
            raise SetupError(f"there is no device `{name}`: CUDA sees {count}, numbered from 0")
        self.slots: list[_PanicSlot] = []
        self.statics = [_GpuStatics() for _ in range(count)]
        self._architectures: dict[int, str] = {}
        self._lock = threading.Lock()

    def prepare(
        self, translation: Translation, signature: Signature, guard: Guard | None = None
    ) -> CudaLauncher:
        return CudaLauncher(self, translation, signature, guard)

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
            for slot in self.slots:
                if panic := slot.settle():
                    raise panic
        except RuntimeError as error:
            raise DeviceError(f"the GPU failed: {error}") from error

    def view(self, value: Any, ordinal: int) -> View | None:
        """An argument as a launch on that GPU, which is current, would see it."""
        return _Viewer(self.cupy, ordinal, None).view(value)

    def slot(self, ordinal: int) -> _PanicSlot:
        with self._lock:
            for slot in self.slots:
                if slot.ordinal == ordinal:
                    return slot
            self.slots.append(_PanicSlot(self.cupy.cuda, ordinal))
            return self.slots[-1]


class _GpuStatics(Statics):
    """Hands over in stream order, and waits for the GPU when the stream changes."""

    _stream: int | None = None

    def hand_over_on(self, stream: int, copies: Sequence[Copy], runtime: Any) -> None:
        if self._stream not in (None, stream):
            runtime.deviceSynchronize()
        self._stream = stream
        kind = runtime.memcpyDefault  # The newest copy may be the host's.
        self.hand_over(copies, lambda *span: runtime.memcpyAsync(*span, kind, stream))


class _PanicSlot:
    """Where one module's kernels on one GPU leave the first panic. That GPU is current.

    It lives until the process ends: a kernel may outlive its module, and must not be silent.
    """

    def __init__(self, cuda: Any, ordinal: int) -> None:
        runtime = cuda.runtime
        self.ordinal = ordinal
        self._cuda = cuda
        self._lock = threading.Lock()
        self._sites: list[Sequence[Site]] = []
        flags = runtime.hostAllocMapped | runtime.hostAllocPortable
        self._host = runtime.hostAlloc(_START + records.PANIC_BYTES, flags)
        self._mapped = runtime.pointerGetAttributes(self._host).devicePointer
        self._claim = runtime.malloc(4)
        self.sender = ctypes.c_uint.from_address(self._host)
        """The number of the kernel that panicked, from 1, or else 0."""
        self._clear()
        atexit.register(self._report_at_exit)

    def channels(self, sites: Sequence[Site], log: int) -> bytes:
        """Enrols a kernel, and returns its `rs2cu_channels`."""
        with self._lock:
            self._sites.append(sites)
            return struct.pack("<4Q", self._claim, self._mapped, log, len(self._sites))

    def settle(self) -> KernelPanic | None:
        """Waits, so that no straggler of a failed launch writes again, and takes the panic."""
        with self._cuda.Device(self.ordinal), self._lock:
            self._cuda.runtime.deviceSynchronize()
            if not self.sender.value:
                return None
            sites = self._sites[self.sender.value - 1]
            record = ctypes.string_at(self._host + _START, records.PANIC_BYTES)
            self._clear()
        return records.panic_from(record, sites)

    def take(self) -> KernelPanic | None:
        """The panic of a kernel that has ended, without a wait for others. No later one is seen."""
        if not self.sender.value:
            return None
        record = ctypes.string_at(self._host + _START, records.PANIC_BYTES)
        sites, self.sender.value = self._sites[self.sender.value - 1], 0
        return records.panic_from(record, sites)

    def _clear(self) -> None:
        self.sender.value = 0
        self._cuda.runtime.memset(self._claim, 0, 4)
        self._cuda.runtime.deviceSynchronize()  # A memset returns early, and other streams pass it.

    def _report_at_exit(self) -> None:
        with contextlib.suppress(RuntimeError):  # a ruined context, or a forked child
            if panic := self.settle():
                print(f"rs2cu: a kernel's panic was never raised: {panic}", file=sys.stderr)


_log_lock = threading.Lock()


@functools.cache
def _log(runtime: Any, ordinal: int) -> int:
    """The address of a GPU's log. Every module shares it, under `_log_lock`."""
    return int(runtime.malloc(_START + records.LOG_BYTES))


class _Loaded:
    """A kernel on one GPU, which is current."""

    def __init__(
        self, executor: CudaExecutor, translation: Translation, signature: Signature, ordinal: int
    ) -> None:
        cuda, runtime = executor.cupy.cuda, executor.cupy.cuda.runtime
        device = cuda.Device(ordinal)
        capability = int(device.compute_capability)
        # The driver can finish PTX for a GPU that is newer than NVRTC.
        arch = max((n for n in nvrtc.load().archs if n <= capability), default=capability)
        compiled = build.compile_hosted(translation, f"sm_{arch}")
        image = compiled.cubin if arch == capability else compiled.ptx.encode()
        self.slot = executor.slot(ordinal)
        self._statics, self._runtime = executor.statics[ordinal], runtime
        self.log = 0
        if "rs2cu_print" in compiled.ptx:
            with _log_lock:
                self.log = _log(runtime, ordinal)
        with cache.as_file(image, ".cubin" if arch == capability else ".ptx") as path:
            how = {"enable_cooperative_groups": True} if signature.cooperative else {}
            module = executor.cupy.RawModule(path=path, **how)
            self.kernel = module.get_function(signature.symbol)
            # What a `RawKernel` calls, after it has asked again which GPU is current.
            self.function = self.kernel.kernel
            self.copies = [
                Copy(static.key, module.get_global(static.symbol).ptr, static.type.size, self)
                for static in translation.statics
            ]
            if compiled.ptx.count("rs2cu_host") > 1:  # used, and not merely declared
                channels = self.slot.channels(translation.sites, self.log)
                _upload(runtime, module.get_global("rs2cu_host").ptr, channels)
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

    def most_resident(self, block: Dim, shared: int) -> int:
        """How many blocks can run at once. CuPy would shrink a larger cooperative grid."""
        each = self._cuda.driver.occupancyMaxActiveBlocksPerMultiprocessor(
            self.function.ptr, block[0] * block[1] * block[2], shared
        )
        return int(each * self._device.attributes["MultiProcessorCount"])

    def start(self, grid: Dim, block: Dim, packed: Packed, shared: int, stream: Any) -> None:
        with self._statics.lock if self.has_state else contextlib.nullcontext():
            if self.has_state:
                self._statics.hand_over_on(stream.ptr, self.copies, self._runtime)
            self.kernel(grid, block, packed.values, shared_mem=shared, stream=stream)


def _upload(runtime: Any, address: int, data: bytes) -> None:
    source = ctypes.create_string_buffer(data, len(data))
    runtime.memcpy(address, ctypes.addressof(source), len(data), runtime.memcpyHostToDevice)
    runtime.deviceSynchronize()  # A small copy returns before it has arrived.


class CudaLauncher:
    def __init__(
        self,
        executor: CudaExecutor,
        translation: Translation,
        signature: Signature,
        guard: Guard | None,
    ) -> None:
        self._executor = executor
        self._guard = guard
        self._translation = translation
        self._signature = signature
        self._packer = Packer(signature)
        self._cupy = executor.cupy
        self._runtime = executor.cupy.cuda.runtime
        self._loaded: dict[int, _Loaded] = {}
        self._shortcuts: dict[int, Shortcut] = {}
        self._lock = threading.Lock()

    def launch(
        self, grid: Any, block: Any, args: Sequence[Any], shared_mem: int = 0, stream: Any = None
    ) -> None:
        ordinal = self._executor.ordinal
        try:
            current = self._runtime.getDevice()
            if ordinal is None or ordinal == current:
                self._launch(current, grid, block, args, shared_mem, stream)
            else:
                with self._cupy.cuda.Device(ordinal):
                    self._launch(ordinal, grid, block, args, shared_mem, stream)
        except RuntimeError as error:
            raise DeviceError(f"the GPU failed at `{self._signature.name}`: {error}") from error

    def _launch(
        self, ordinal: int, grid: Any, block: Any, args: Sequence[Any], shared: int, stream: Any
    ) -> None:
        loaded = self._loaded.get(ordinal) or self._load(ordinal)
        for slot in self._executor.slots:
            if slot.sender.value and (panic := slot.settle()):
                raise panic
        blocks = geometry.grid_of(grid)
        threads = geometry.block_of(block, loaded.max_threads)
        if shared != 0 or type(shared) is not int:
            shared = geometry.shared_bytes(shared, loaded.max_shared)
        if stream is not None:
            stream = _as_stream(self._cupy.cuda, stream, ordinal)
        values = self._shortcuts[ordinal](args) if loaded.is_simple else None
        guard = self._guard
        if values is not None and shared <= loaded.allowed_shared and 0 not in blocks:
            if guard is None or guard.holds(values, blocks, threads):
                loaded.function(blocks, threads, values, shared, stream)
            else:
                guard.otherwise(grid, block, args, shared, stream)
            return
        viewer = _Viewer(self._cupy, ordinal, stream)
        packed = self._packer.pack(args, viewer.view)
        if 0 in blocks:
            return
        if guard is not None and not guard.holds(packed.values, blocks, threads):
            guard.otherwise(grid, block, args, shared, stream)
            return
        if shared > loaded.allowed_shared:
            loaded.kernel.max_dynamic_shared_size_bytes = loaded.allowed_shared = loaded.max_shared
        if self._signature.cooperative:
            geometry.resident_blocks(blocks, loaded.most_resident(threads, shared))
        stream = viewer.stream or self._cupy.cuda.get_current_stream()
        if not (loaded.log or viewer.saw_host):
            loaded.start(blocks, threads, packed, shared, stream)
            return
        with stream, _log_lock if loaded.log else contextlib.nullcontext():
            self._launch_and_wait(loaded, blocks, threads, packed, shared, stream)
        if viewer.saw_host and loaded.slot.sender.value and (panic := loaded.slot.settle()):
            raise panic

    def _load(self, ordinal: int) -> _Loaded:
        with self._lock:
            if ordinal not in self._loaded:
                loaded = _Loaded(self._executor, self._translation, self._signature, ordinal)
                self._shortcuts[ordinal] = shortcut(self._packer, self._cupy.ndarray, ordinal)
                self._loaded[ordinal] = loaded
            return self._loaded[ordinal]

    def _launch_and_wait(
        self,
        loaded: _Loaded,
        blocks: Dim,
        threads: Dim,
        packed: Packed,
        shared: int,
        stream: Any,
    ) -> None:
        """Copies the host's arrays in, and those that may be written back, even after a panic."""
        runtime = self._runtime
        to_device, to_host = runtime.memcpyHostToDevice, runtime.memcpyDeviceToHost
        held, copy_back = [], []
        for region in host_regions(packed):
            size, lead = region.end - region.start, region.lead()
            held.append(self._cupy.cuda.alloc(size + 2 * region.align))
            start = held[-1].ptr + -held[-1].ptr % region.align + lead
            runtime.memcpyAsync(start, region.start, size, to_device, stream.ptr)
            for parameter, view in region.buffers:
                packed.values[parameter.slot] = at = start + view.address - region.start
                if parameter.param.written:
                    copy_back.append((view.address, at, view.nbytes))
        if loaded.log:
            runtime.memsetAsync(loaded.log, 0, _START, stream.ptr)
        try:
            loaded.start(blocks, threads, packed, shared, stream)
            for address, at, size in copy_back:
                runtime.memcpyAsync(address, at, size, to_host, stream.ptr)
        finally:
            stream.synchronize()
        if loaded.log:
            wanted = int.from_bytes(self._download(loaded.log, 8, stream), "little")
            if wanted:
                log = self._download(loaded.log + _START, min(wanted, records.LOG_BYTES), stream)
                records.show_prints(log, wanted, self._translation.sites)

    def _download(self, address: int, size: int, stream: Any) -> bytes:
        data = ctypes.create_string_buffer(size)
        kind = self._runtime.memcpyDeviceToHost
        self._runtime.memcpyAsync(ctypes.addressof(data), address, size, kind, stream.ptr)
        stream.synchronize()
        return data.raw


class _Viewer:
    """Looks at one launch's arrays, and settles its stream: a CuPy one, or None for the current."""

    __slots__ = ("_cupy", "_ordinal", "saw_host", "stream")

    def __init__(self, cupy: Any, ordinal: int, stream: Any) -> None:
        self._cupy = cupy
        self._ordinal = ordinal
        self.saw_host = False
        self.stream = stream

    def view(self, value: Any) -> View | None:
        if isinstance(value, self._cupy.ndarray):
            view = cupy_view(value)
        elif is_on_gpu(value):
            view = self._foreign_view(value)
        else:
            self.saw_host = True  # What is no array at all may yet become one, in host memory.
            return host_view(value)
        if view.device != self._ordinal and view.nbytes:
            where = "the host" if view.device == HOST else f"cuda:{view.device}"
            raise Mismatch(f"expected an array on device cuda:{self._ordinal}, got one on {where}")
        return view

    def _foreign_view(self, value: Any) -> View:
        cuda = self._cupy.cuda
        library = type(value).__module__.partition(".")[0]
        torch = sys.modules.get("torch")
        is_torch = torch is not None and isinstance(value, torch.Tensor)
        if torch and is_torch and self.stream is None and cuda.get_current_stream().ptr == 0:
            self.stream = _as_stream(cuda, torch.cuda.current_stream(self._ordinal), self._ordinal)
        stream = self.stream or cuda.get_current_stream()
        if not hasattr(value, "__dlpack_device__"):
            view, producer = interface_view(value)
            if producer is not None and producer != (stream.ptr or 1):  # 1 is the default stream
                cuda.runtime.streamSynchronize(producer)
            if view.nbytes:
                view.device = cuda.runtime.pointerGetAttributes(view.address).device
            return view
        try:
            with stream:  # which the producer is asked to make wait for its own work
                view = cupy_view(self._cupy.from_dlpack(value))
        except (BufferError, RuntimeError, TypeError, ValueError) as error:
            raise Mismatch(f"cannot use {describe(value)} in place: {error}") from None
        # CuPy has no read-only arrays, so it drops that part of DLPack.
        if not is_torch:
            interface = getattr(value, "__cuda_array_interface__", None)
            view.writable = not (library.startswith("jax") or (interface and interface["data"][1]))
        return view


def _as_stream(cuda: Any, given: Any, ordinal: int) -> Any:
    if isinstance(given, cuda.Stream):
        if given.device_id not in (-1, ordinal):
            raise LaunchError(
                f"the stream is on device cuda:{given.device_id}, "
                f"but the launch is on cuda:{ordinal}"
            )
        return given
    if hasattr(given, "__cuda_stream__"):
        handle = given.__cuda_stream__()[1]
    else:
        handle = getattr(given, "cuda_stream", getattr(given, "ptr", given))
    if type(handle) is not int or handle < 0:
        raise LaunchError(f"stream must be a CUDA stream or its handle, not {describe(given)}")
    return cuda.Stream.from_external(_Handle(handle)) if handle else cuda.Stream.null


class _Handle(int):
    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, int(self)
