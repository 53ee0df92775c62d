"""Arrays and streams of CuPy, PyTorch and other libraries, as a launch on a GPU uses them."""

from __future__ import annotations

import sys
from typing import Any

from rs2cu.errors import LaunchError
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
from rs2cu.runtime.cuda import driver


def as_cupy(value: Any) -> Any:
    """Wrap another library's GPU array as a CuPy array on the same memory."""
    try:
        return driver.import_cupy().from_dlpack(value)
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise Mismatch(f"cannot use {describe(value)} in place: {error}") from None


class ArrayViewer:
    """Makes a `View` of each array of one launch, and chooses the launch's stream.

    `stream` is a CuPy stream, or None for CuPy's current one. A PyTorch tensor replaces the default
    stream by PyTorch's current one. `saw_host` says whether any array was in host memory.
    """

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
            self.saw_host = True  # A value that is no array may still be packed on the host.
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
            self.stream = as_stream(cuda, torch.cuda.current_stream(self._ordinal), self._ordinal)
        stream = self.stream or cuda.get_current_stream()
        if not hasattr(value, "__dlpack_device__"):
            view, producer = interface_view(value)
            if producer is not None and producer != (stream.ptr or 1):  # 1 is the default stream
                cuda.runtime.streamSynchronize(producer)
            if view.nbytes:
                view.device = cuda.runtime.pointerGetAttributes(view.address).device
            return view
        try:
            with stream:  # DLPack makes this stream wait for the producer's queued work.
                view = cupy_view(self._cupy.from_dlpack(value))
        except (BufferError, RuntimeError, TypeError, ValueError) as error:
            raise Mismatch(f"cannot use {describe(value)} in place: {error}") from None
        # CuPy has no read-only arrays, so it drops that part of DLPack.
        if not is_torch:
            interface = getattr(value, "__cuda_array_interface__", None)
            view.writable = not (library.startswith("jax") or (interface and interface["data"][1]))
        return view


def as_stream(cuda: Any, given: Any, ordinal: int) -> Any:
    """Convert any library's stream, or a raw handle, to a CuPy stream."""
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
    return cuda.Stream.from_external(_StreamHandle(handle)) if handle else cuda.Stream.null


class _StreamHandle(int):
    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, int(self)
