"""Access to the CUDA driver through CuPy."""

from __future__ import annotations

import ctypes
from typing import Any

from rs2cu.errors import SetupError
from rs2cu.runtime.cuda import nvrtc
from rs2cu.runtime.cuda.toolkit import CUDA12_HINT, INSTALL_HINT


def import_cupy() -> Any:
    try:
        import cupy
    except ImportError as error:
        reason = str(error).strip().partition("\n")[0]
        raise SetupError(f"CuPy cannot be imported ({reason}); {INSTALL_HINT}") from None
    return cupy


def device_count() -> int:
    """Return the number of GPUs, or raise `SetupError` if there is none."""
    runtime = import_cupy().cuda.runtime
    try:
        if runtime.driverGetVersion() == 0:
            raise SetupError("no NVIDIA driver is installed")
        count = int(runtime.getDeviceCount())
    except RuntimeError as error:
        raise SetupError(f"CUDA cannot start: {error}") from None
    if count == 0:
        raise SetupError("CUDA sees no GPU")
    return count


def check_nvrtc(ordinal: int) -> None:
    """Raise `SetupError` if the GPU or its driver is too old for what NVRTC can build."""
    cuda = import_cupy().cuda
    compiler = nvrtc.load()
    oldest = min(compiler.archs)
    major, minor = divmod(cuda.runtime.driverGetVersion() // 10, 100)
    if int(cuda.Device(ordinal).compute_capability) < oldest:
        problem = f"the GPU {describe_device(ordinal)} is older than sm_{oldest}, the oldest for"
    elif major < compiler.version[0]:
        problem = f"the NVIDIA driver supports CUDA {major}.{minor}, which is too old for"
    else:
        return
    hint = f"; {CUDA12_HINT}" if compiler.version[0] > 12 else ""
    raise SetupError(f"{problem} {compiler}{hint}")


def cupy_version() -> str:
    return str(import_cupy().__version__)


def describe_device(ordinal: int) -> str:
    cuda = import_cupy().cuda
    name = cuda.runtime.getDeviceProperties(ordinal)["name"].decode()
    return f"{name} (sm_{cuda.Device(ordinal).compute_capability})"


def describe_devices() -> list[str]:
    return [describe_device(ordinal) for ordinal in range(device_count())]


def upload(runtime: Any, address: int, data: bytes) -> None:
    """Copy bytes to the current GPU, and wait until they are there."""
    source = ctypes.create_string_buffer(data, len(data))
    runtime.memcpy(address, ctypes.addressof(source), len(data), runtime.memcpyHostToDevice)
    runtime.deviceSynchronize()  # A small copy returns before it has arrived.


def download(runtime: Any, address: int, size: int, stream: Any) -> bytes:
    """Copy bytes from the current GPU, after the work that is queued on `stream`."""
    data = ctypes.create_string_buffer(size)
    runtime.memcpyAsync(
        ctypes.addressof(data), address, size, runtime.memcpyDeviceToHost, stream.ptr
    )
    stream.synchronize()
    return data.raw
