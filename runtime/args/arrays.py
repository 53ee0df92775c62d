"""What the packer needs to know of an array, wherever it lives."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from rs2cu.errors import LaunchError
from rs2cu.typemap.types import BF16

if TYPE_CHECKING:
    from rs2cu.typemap.abi.signature import Argument, Parameter
    from rs2cu.typemap.abi.tiles import EntryParameter

    Named = Argument | EntryParameter | Parameter

HOST = -1
_DLPACK_HOST = (1, 3)  # ordinary memory and pinned memory


class Mismatch(Exception):
    """An argument does not suit its parameter. The packer adds the parameter's name."""


@dataclass(slots=True)
class View:
    """`device` is a GPU's number or `HOST`. `owner` keeps the memory alive."""

    address: int
    nbytes: int
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    contiguous: bool
    writable: bool
    device: int
    owner: Any


@dataclass(slots=True)
class Spanned:
    """A strided array as an argument: the `nbytes` from its first element on."""

    array: Any
    nbytes: int


def host_view(value: Any) -> View | None:
    """View a NumPy array, a CPU tensor or a buffer in place. Return None for other values."""
    array = value if isinstance(value, np.ndarray) else _as_numpy(value)
    if array is None:
        return None
    flags = array.flags
    return View(
        array.ctypes.data,
        array.nbytes,
        array.shape,
        array.dtype,
        flags.c_contiguous,
        flags.writeable,
        HOST,
        array,
    )


def cupy_view(array: Any) -> View:
    data = array.data
    contiguous = array.flags.c_contiguous
    return View(
        data.ptr, array.nbytes, array.shape, array.dtype, contiguous, True, data.device_id, array
    )


def interface_view(value: Any) -> tuple[View, int | None]:
    """Read `__cuda_array_interface__`: a view whose device is not yet known, and its stream."""
    interface = value.__cuda_array_interface__
    if interface.get("mask") is not None:
        raise Mismatch("expected an array without a mask")
    dtype = np.dtype(interface["typestr"])
    if dtype.kind == "V" and any(entry[0] for entry in interface.get("descr") or ()):
        dtype = np.lib.format.descr_to_dtype(interface["descr"])
    shape = tuple(interface["shape"])
    nbytes, contiguous = dtype.itemsize, True
    strides = interface.get("strides")
    for axis in reversed(range(len(shape))):
        contiguous &= strides is None or shape[axis] == 1 or strides[axis] == nbytes
        nbytes *= shape[axis]
    address, read_only = interface["data"]
    view = View(address, nbytes, shape, dtype, contiguous or not nbytes, not read_only, 0, value)
    return view, interface.get("stream")


def any_view(value: Any) -> View | None:
    """View an array on any device, well enough to check it but not to launch with it."""
    if is_cupy(value):
        return cupy_view(value)
    if is_on_gpu(value) and hasattr(value, "__cuda_array_interface__"):
        return interface_view(value)[0]
    return host_view(value)


def is_on_gpu(value: Any) -> bool:
    if is_cupy(value):  # whose answer by DLPack takes a call to the driver
        return True
    if hasattr(value, "__dlpack_device__"):
        try:
            if is_torch(value) and value.is_neg():
                raise ValueError("DLPack would lose its sign; use `resolve_neg()`")
            return value.__dlpack_device__()[0] not in _DLPACK_HOST
        except (BufferError, RuntimeError, TypeError, ValueError) as error:
            raise Mismatch(f"cannot use {describe(value)} in place: {error}") from None
    return hasattr(value, "__cuda_array_interface__")


def is_cupy(value: Any) -> bool:
    return isinstance(value, getattr(sys.modules.get("cupy"), "ndarray", ()))


def is_torch(value: Any) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def describe(value: Any) -> str:
    """Describe a value for an error message."""
    if isinstance(value, np.ndarray):
        return f"an array of {value.dtype} with shape {value.shape}"
    if isinstance(value, np.void):
        return f"a record of {value.dtype}"
    if value is None or isinstance(value, float | complex | np.generic):
        return repr(value)
    if isinstance(value, int):
        return repr(value) if value.bit_length() < 200 else "a huge integer"
    if isinstance(value, str) and len(value) < 40:
        return repr(value)
    if isinstance(value, tuple | list):
        return f"a {type(value).__name__} of length {len(value)}"
    return f"a value of type `{type(value).__name__}`"


def _as_numpy(value: Any) -> np.ndarray[Any, Any] | None:
    if isinstance(value, np.generic):
        return None
    if is_on_gpu(value):
        raise Mismatch(
            "expected an array in host memory, as the device is the CPU; got one on a GPU"
        )
    if hasattr(value, "__dlpack__"):
        try:
            return _from_torch(value) if is_torch(value) else _from_dlpack(value)
        except (BufferError, RuntimeError, TypeError, ValueError) as error:
            raise Mismatch(f"cannot use {describe(value)} in place: {error}") from None
    try:
        return np.asarray(memoryview(value))
    except (TypeError, ValueError):
        return None


def _from_dlpack(value: Any) -> np.ndarray[Any, Any]:
    if str(getattr(value, "dtype", "")) != "bfloat16":
        return np.from_dlpack(value)
    # NumPy cannot import this type. What it gets instead may be a copy, so it is only read.
    array = np.asarray(value).view()
    array.flags.writeable = False
    return array


def _from_torch(tensor: Any) -> np.ndarray[Any, Any]:
    torch = sys.modules["torch"]
    if tensor.dtype is torch.bfloat16 and not tensor.requires_grad:  # which NumPy cannot import
        return _from_torch(tensor.view(torch.int16)).view(BF16.dtype)
    array: np.ndarray[Any, Any] = np.from_dlpack(tensor)
    # Before version 1, DLPack cannot say that memory is writable, and a tensor's always is.
    return array if array.flags.writeable else tensor.numpy()


def describe_parameter(kernel: str, param: Named) -> str:
    return f"parameter `{param.name}` of `{kernel}`, a `{param.rust_type}`"


def check_count(kernel: str, params: Sequence[Named], args: object) -> None:
    if not isinstance(args, tuple | list):
        raise LaunchError(f"the arguments of `{kernel}` must be a tuple, not {describe(args)}")
    if len(args) != len(params):
        wanted = ", ".join(f"{param.name}: {param.rust_type}" for param in params)
        count = f"{len(params)} argument{'s' * (len(params) != 1)}"
        raise LaunchError(f"`{kernel}({wanted})` takes {count}, but was given {len(args)}")
