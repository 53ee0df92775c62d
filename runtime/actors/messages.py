"""Encodes Python values as rows of bytes for a queue, and decodes rows as arrays."""

from __future__ import annotations

import numbers
from typing import Any

import numpy as np

from rs2cu.errors import LaunchError
from rs2cu.runtime.actors.layout import HEADER
from rs2cu.runtime.actors.queues import Array
from rs2cu.runtime.args import values
from rs2cu.runtime.args.arrays import Mismatch, describe
from rs2cu.typemap.types import CudaType


def payloads(name: str, type: CudaType | None, messages: Any) -> Array:
    if type is None:
        return np.empty((_count(name, messages), 0), np.uint8)
    dtype = type.dtype
    try:
        if not isinstance(messages, np.ndarray):
            items = messages if isinstance(messages, list | range) else [messages]
            data = b"".join(values.encode(type, item) for item in items)
            return np.frombuffer(data, np.uint8).reshape(-1, dtype.itemsize)
        if messages.dtype != dtype.base:
            raise Mismatch(f"expected an array of dtype {dtype.base}, got one of {messages.dtype}")
        if dtype.shape and messages.shape[-len(dtype.shape) :] != dtype.shape:
            raise Mismatch(f"expected a shape that ends in {dtype.shape}, got {messages.shape}")
    except Mismatch as mismatch:
        raise LaunchError(f"the messages of `{name}`: {mismatch}") from None
    return np.ascontiguousarray(messages).reshape(-1).view(np.uint8).reshape(-1, dtype.itemsize)


def _count(name: str, messages: Any) -> int:
    if messages is None:
        return 1
    if isinstance(messages, np.ndarray | list):
        return len(np.atleast_1d(messages))
    if isinstance(messages, numbers.Integral) and int(messages) >= 0:
        return int(messages)
    raise LaunchError(f"`{name}` takes no message, so send it a count, not {describe(messages)}")


def headers(given: Any, count: int) -> Array:
    if not (isinstance(given, np.ndarray) and given.dtype == HEADER and given.shape == (count,)):
        raise LaunchError(f"headers must be {count} of `header_dtype`, not {describe(given)}")
    return np.ascontiguousarray(given).view(np.uint64).reshape(count, HEADER.itemsize // 8)


def joined(batches: list[Array], dtype: np.dtype[Any]) -> Array:
    if not batches:
        return np.empty(0, dtype)
    rows = batches[0] if len(batches) == 1 else np.concatenate(batches)
    return rows.reshape(-1).view(dtype.base).reshape(len(rows), *dtype.shape)
