"""Arrays of CuPy, PyTorch and other libraries, as a launch on a GPU uses them."""

from __future__ import annotations

from typing import Any

from rs2cu.runtime.args.arrays import (
    HOST,
    Mismatch,
    View,
    as_cupy,
    cupy_view,
    host_view,
    interface_view,
    is_immutable,
    is_on_gpu,
    is_torch,
    tensor_view,
)
from rs2cu.runtime.cuda.streams import current_stream, stream_for_tensors


class ArrayViewer:
    """Makes a `View` of each array of one launch, and chooses the launch's stream.

    `stream` is a CuPy stream, or None for `current_stream`. A PyTorch tensor replaces the default
    stream by PyTorch's current one. `saw_host` says whether any array was in host memory.
    """

    __slots__ = ("_cupy", "_ordinal", "_saw_tensor", "saw_host", "stream")

    def __init__(self, cupy: Any, ordinal: int, stream: Any) -> None:
        self._cupy = cupy
        self._ordinal = ordinal
        self.saw_host = self._saw_tensor = False
        self.stream = stream

    def view(self, value: Any) -> View | None:
        if isinstance(value, self._cupy.ndarray):
            view = cupy_view(value)
        elif is_torch(value) and value.is_cuda:
            view = tensor_view(value)
            if not self._saw_tensor:
                self.stream = stream_for_tensors(self._cupy.cuda, self.stream, self._ordinal)
                self._saw_tensor = True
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
        stream = self.stream or current_stream(cuda, self._ordinal)
        if not hasattr(value, "__dlpack_device__"):
            view, producer = interface_view(value)
            if producer is not None and producer != (stream.ptr or 1):  # 1 is the default stream
                if stream.is_capturing():
                    raise Mismatch("a CUDA graph cannot wait for the other stream that it names")
                cuda.runtime.streamSynchronize(producer)
            if view.nbytes:
                view.device = cuda.runtime.pointerGetAttributes(view.address).device
            return view
        with stream:  # DLPack makes this stream wait for the producer's queued work.
            view = cupy_view(as_cupy(value))
        # CuPy has no read-only arrays, so it drops that part of DLPack.
        interface = getattr(value, "__cuda_array_interface__", None)
        view.writable = not (is_immutable(value) or (interface and interface["data"][1]))
        return view
