"""CUDA streams of any library as CuPy's, PyTorch's current stream, and stream capture."""

from __future__ import annotations

import functools
import sys
from typing import Any

from rs2cu.errors import LaunchError
from rs2cu.runtime.args.arrays import describe, imported_torch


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
    return _from_handle(cuda, handle)


def current_stream(cuda: Any, ordinal: int) -> Any:
    """Return the stream of a launch that names none and has no PyTorch tensors.

    That is CuPy's current one. During a capture by PyTorch, a launch on the default stream would
    run at once and be missing from the graph, so it goes to the captured stream instead.
    """
    stream = cuda.get_current_stream(ordinal)
    if not stream.ptr and (torch := imported_torch()) and torch.cuda.is_initialized():
        handle = torch._C._cuda_getCurrentRawStream(ordinal)
        if handle and (theirs := _from_handle(cuda, handle)).is_capturing():
            return theirs
    return stream


def wait_for_current_streams(cuda: Any, ordinal: int) -> None:
    """Wait for the work that is queued on CuPy's current stream, and on PyTorch's."""
    cuda.get_current_stream(ordinal).synchronize()
    if (torch := imported_torch()) and torch.cuda.is_initialized():
        torch.cuda.current_stream(ordinal).synchronize()


def stream_for_tensors(cuda: Any, stream: Any, ordinal: int) -> Any:
    """Return the stream of a launch that has PyTorch tensors, and order it after PyTorch's work.

    That is `stream` if there is one, else CuPy's current stream if one is set, else PyTorch's.
    """
    # The public `current_stream` makes a new object each time, which costs as much as a launch.
    handle = sys.modules["torch"]._C._cuda_getCurrentRawStream(ordinal)
    if stream is None and (stream := cuda.get_current_stream(ordinal)).ptr == 0:
        return _from_handle(cuda, handle)
    if stream.ptr != handle:
        producer = _from_handle(cuda, handle)
        # A graph cannot wait for work outside its capture.
        if not stream.is_capturing() or (handle and producer.is_capturing()):
            stream.wait_event(producer.record())
    return stream


def is_capturing(cuda: Any, stream: Any) -> bool:
    """Return whether a graph is being captured on `stream` (None is CuPy's) or by PyTorch."""
    if (stream or cuda.get_current_stream()).is_capturing():
        return True
    torch = imported_torch()
    return bool(torch and torch.cuda.is_initialized() and torch.cuda.is_current_stream_capturing())


@functools.lru_cache(maxsize=256)
def _from_handle(cuda: Any, handle: int) -> Any:
    return cuda.Stream.from_external(_StreamHandle(handle)) if handle else cuda.Stream.null


class _StreamHandle(int):
    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, int(self)
