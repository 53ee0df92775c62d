"""The CuPy calls that runtime/cuda/executor.py makes, without a GPU.

Device memory is host memory. A kernel is the real cubin's source, with the real shim/gpu.h, built
for the CPU. Work is queued until something waits for it, so a missing wait gives a wrong answer.
"""

import contextlib
import ctypes
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from rs2cu.runtime.args.packing import Packer
from rs2cu.runtime.cpu import compiler as host_compiler
from rs2cu.runtime.cpu import scheduler as cpu
from rs2cu.runtime.cpu.source import host_source
from rs2cu.runtime.cuda import build, channels, driver

EXIT = 'asm volatile("exit;" ::: "memory");'


def install(monkeypatch, devices=2):
    fake = FakeCupy(devices)
    compile_hosted = build.compile_for_launch

    def remember(translation, arch):
        compiled = compile_hosted(translation, arch)
        fake.sources[compiled.cubin] = translation
        return compiled

    monkeypatch.setattr(build, "compile_hosted", remember)
    monkeypatch.setattr(driver, "import_cupy", lambda: fake)
    monkeypatch.setattr(channels.atexit, "register", fake.at_exit.append)
    return fake


class MemoryPointer(SimpleNamespace):
    def __int__(self):
        return self.ptr


class ndarray:
    def __init__(self, host, device):
        self.host = host
        self.data = MemoryPointer(ptr=host.ctypes.data if host.size else 0, device_id=device)
        self.nbytes, self.shape, self.dtype = host.nbytes, host.shape, host.dtype
        self.flags, self.size, self.strides = host.flags, host.size, host.strides


class Runtime:
    hostAllocPortable, hostAllocMapped = 1, 2
    memcpyHostToDevice, memcpyDeviceToHost, memcpyDefault = 1, 2, 4
    cudaLimitStackSize = 0

    def __init__(self, devices):
        self.devices, self.current, self.stack = devices, 0, 1024
        self.queue, self.memory, self.waited_for = [], [], []

    def driverGetVersion(self):
        return 13000

    def getDeviceCount(self):
        return self.devices

    def getDevice(self):
        return self.current

    def malloc(self, size):
        self.memory.append(np.full(size, 0xA5, np.uint8))
        return self.memory[-1].ctypes.data

    def hostAlloc(self, size, flags):
        assert flags == self.hostAllocPortable | self.hostAllocMapped
        return self.malloc(size)

    def pointerGetAttributes(self, address):
        return SimpleNamespace(devicePointer=address, device=0)

    def memcpy(self, to, source, size, kind):
        self.deviceSynchronize()
        ctypes.memmove(to, source, size)

    def memcpyAsync(self, to, source, size, kind, stream):
        self.queue.append(lambda: ctypes.memmove(to, source, size))

    def memset(self, to, byte, size):
        self.queue.append(lambda: ctypes.memset(to, byte, size))

    def memsetAsync(self, to, byte, size, stream):
        self.memset(to, byte, size)

    def deviceSynchronize(self):
        while self.queue:
            self.queue.pop(0)()

    def streamSynchronize(self, stream):
        self.waited_for.append(stream)
        self.deviceSynchronize()

    def deviceGetLimit(self, limit):
        return self.stack

    def deviceSetLimit(self, limit, value):
        self.stack = value


class FakeCupy:
    ndarray = ndarray

    def __init__(self, devices):
        self.sources, self.loaded, self.launches, self.at_exit = {}, [], [], []
        runtime = Runtime(devices)
        streams = []

        class Stream:
            def __init__(self, ptr=7, device_id=0):
                self.ptr, self.device_id = ptr, device_id

            def __enter__(self):
                streams.append(self)

            def __exit__(self, *_):
                streams.pop()

            def synchronize(self):
                runtime.streamSynchronize(self.ptr)

            @classmethod
            def from_external(cls, other):
                return cls(other.__cuda_stream__()[1], -1)

        class Device(contextlib.AbstractContextManager):
            compute_capability = "90"

            def __init__(self, number):
                self.number = number
                self.attributes = {"MaxSharedMemoryPerBlockOptin": 227 << 10}

            def __enter__(self):
                self.before, runtime.current = runtime.current, self.number

            def __exit__(self, *_):
                runtime.current = self.before

        Stream.null = Stream(0, -1)
        streams.append(Stream.null)
        self.cuda = SimpleNamespace(
            runtime=runtime,
            Stream=Stream,
            Device=Device,
            get_current_stream=lambda: streams[-1],
            alloc=lambda size: SimpleNamespace(ptr=runtime.malloc(size)),
        )

    def asarray(self, array):
        return ndarray(array.copy(), self.cuda.runtime.current)

    def asnumpy(self, array):
        self.cuda.runtime.deviceSynchronize()
        return array.host.copy()

    def from_dlpack(self, tensor):
        return tensor.__dlpack__(stream=self.cuda.get_current_stream().ptr or 1)

    def RawModule(self, *, path):
        self.loaded.append((path, self.cuda.runtime.current))
        return _Kernel(self, self.sources[Path(path).read_bytes()])


class _Kernel:
    """Both the `RawModule` and its one `RawKernel`."""

    max_threads_per_block = 1024
    shared_size_bytes = 0
    max_dynamic_shared_size_bytes = 48 << 10

    def __init__(self, cupy, translation):
        self.cupy, self.signature = cupy, translation.kernels[0]
        self.sizes = Packer(self.signature).sizes
        header = (host_compiler.SHIM / "gpu.h").read_text(encoding="utf-8")
        assert EXIT in header
        text = (
            "#define rs2cu_panic rs2cu_gpu_panic\n#define rs2cu_print rs2cu_gpu_print\n"
            f"#pragma GCC visibility push(default)\n{header.replace(EXIT, '__trap();')}"
            f"{translation.cuda}\n#pragma GCC visibility pop"
        )
        source = host_source(replace(translation, cuda=text), self.signature, self.sizes)
        self.library = host_compiler.find_compiler().load(source)

    def get_function(self, name):
        assert name == self.signature.symbol
        return self

    def get_global(self, name):
        return SimpleNamespace(ptr=ctypes.addressof(ctypes.c_char.in_dll(self.library, name)))

    @property
    def kernel(self):
        """The `Function`, which takes no keywords from us."""
        return lambda grid, block, args, shared_mem, stream, /: self(
            grid, block, args, shared_mem=shared_mem, stream=stream
        )

    def __call__(self, grid, block, args, *, shared_mem, stream):
        args = [arg.ptr if type(arg) is MemoryPointer else arg for arg in args]
        assert type(grid) is type(block) is tuple and min(grid + block) > 0
        assert shared_mem <= self.max_dynamic_shared_size_bytes
        assert all(type(arg) is int or arg.size == 1 for arg in args)
        parts = [(np.int64(arg) if type(arg) is int else arg).tobytes() for arg in args]
        assert list(map(len, parts)) == self.sizes
        self.cupy.launches.append((stream or self.cupy.cuda.get_current_stream()).ptr)
        run = ctypes.c_void_p.in_dll(self.library, "rs2cu_run").value
        fibers = self.signature.synchronizes
        launch = cpu.Launch(run, b"".join(parts), grid, block, 1, fibers, False)
        scheduler = cpu.load(host_compiler.find_compiler(), "scheduler.cpp")

        def run_to_the_end():
            scheduler.rs2cu_launch(ctypes.byref(launch))
            while launch.running:
                scheduler.rs2cu_wait(ctypes.byref(launch))

        self.cupy.cuda.runtime.queue.append(run_to_the_end)
