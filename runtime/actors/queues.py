"""The host's ends of an actor's queues, in memory that the kernel sees too.

Every counter has one writer. The host moves `input_head` after it has written the slots, and
`output_tail` after it has read them. One thread at a time may use each end.
"""

from __future__ import annotations

import ctypes
import functools
import platform
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from rs2cu.errors import LaunchError, SetupError
from rs2cu.runtime.actors import layout
from rs2cu.typemap.abi.signature import HEADER_BYTES, RingLayout

Array = np.ndarray[Any, Any]

_WORDS = layout.HEADER.itemsize // 8
_ID, _PHYSICAL, _LOGICAL = 2, 10, 11
"""The indices of these fields in a header that is viewed as 64-bit words."""


@dataclass(slots=True)
class Memory:
    """Zeroed bytes, aligned to 128. `address` is where the kernel finds them."""

    data: Array
    address: int


class SharedStruct:
    """A struct that the host and the kernel share. Reads are acquires, and writes are releases."""

    def __init__(self, memory: Memory, dtype: np.dtype[Any]) -> None:
        self.memory = memory
        self._fence = _fence()
        raw = memory.data.data[: dtype.itemsize]
        views = {4: raw.cast("I"), 8: raw.cast("Q")}
        self._places = {
            name: (views[part.itemsize], offset // part.itemsize)
            for name, (part, offset, *_) in (dtype.fields or {}).items()
            if part.kind == "u"
        }

    def __getitem__(self, name: str) -> int:
        view, index = self._places[name]
        value = view[index]
        self._fence()
        return value

    def __setitem__(self, name: str, value: int) -> None:
        view, index = self._places[name]
        self._fence()
        view[index] = value


@functools.cache
def _fence() -> Callable[[], object]:
    """Return a memory fence. x86 needs none, as it keeps the order that a queue relies on."""
    if platform.machine().lower() in ("x86_64", "amd64"):
        return lambda: None
    try:
        if sys.platform == "darwin":
            return ctypes.CDLL(None).OSMemoryBarrier
        sequentially_consistent = 5
        fence = ctypes.CDLL("libatomic.so.1").atomic_thread_fence
        return functools.partial(fence, sequentially_consistent)
    except (OSError, AttributeError) as error:
        raise SetupError(f"actors need libatomic on this processor: {error}") from None


class _HybridClock:
    """The host's hybrid logical clock, in microseconds."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._time = (0, 0)

    def reserve(self, count: int) -> tuple[int, int]:
        """Reserve `count` consecutive timestamps, and return the first."""
        with self._lock:
            physical, logical = max(self._time, (time.time_ns() // 1000, 0))
            self._time = physical, logical + count
        return physical, logical + 1

    def observe(self, physical: int, logical: int) -> None:
        with self._lock:
            self._time = max(self._time, (physical, logical))


_clock = _HybridClock()


class Queues:
    """Payloads go in and out as rows of bytes, and headers as rows of words."""

    def __init__(self, ring: RingLayout, allocate: Callable[[int], Memory]) -> None:
        self._ring = ring
        self._capacity = capacity = ring.queue_capacity
        self._header = header = HEADER_BYTES * ring.envelope
        self._stride = header + ring.message_size
        self.control = SharedStruct(allocate(layout.CONTROL.itemsize), layout.CONTROL)
        for side in ("input", "output"):
            self.control[f"{side}_capacity"], self.control[f"{side}_mask"] = capacity, capacity - 1
        self._input = allocate(capacity * self._stride)
        self._output = allocate(capacity * (header + ring.response_size))
        self._inputs = self._columns(self._input, ring.message.size if ring.message else 0)
        self._outputs = self._columns(self._output, ring.reply.size if ring.reply else 0)
        self._template = self._plain_header()
        self._steps = np.arange(capacity, dtype=np.uint64)
        self.inbox: SharedStruct | None = None
        if ring.k2k:
            self._routes = SharedStruct(allocate(layout.ROUTES.itemsize), layout.ROUTES)
            memory = allocate(layout.INBOX.itemsize + capacity * self._stride)
            self.inbox = inbox = SharedStruct(memory, layout.INBOX)
            inbox["capacity"], inbox["mask"] = capacity, capacity - 1
            inbox["msg_size"] = self._stride

    def _columns(self, memory: Memory, size: int) -> tuple[Array, Array]:
        slots = memory.data.reshape(self._capacity, -1)
        headers = slots[:, : _WORDS * 8].view(np.uint64) if self._header else slots[:, :0]
        return headers, slots[:, self._header : self._header + size]

    def _plain_header(self) -> Array:
        header = np.zeros(1, layout.HEADER)
        header["magic"], header["version"] = layout.MAGIC, layout.VERSION
        header["dest_kernel"], header["priority"] = self._ring.kernel_id, layout.NORMAL_PRIORITY
        header["payload_size"] = self._inputs[1].shape[1]
        return header.view(np.uint64)

    def addresses(self) -> list[int]:
        """Return the kernel's arguments, up to `shared_state`. Nothing uses `k2k_outbox`."""
        k2k = [self._routes.memory.address, self.inbox.memory.address, 0] if self.inbox else []
        return [self.control.memory.address, self._input.address, self._output.address, *k2k]

    def put(self, payloads: Array, headers: Array | None) -> int:
        """Enqueue the messages that fit before the ring buffer wraps, and return their number."""
        control = self.control
        head = control["input_head"]
        start = head % self._capacity
        room = self._capacity - (head - control["input_tail"])
        count = min(len(payloads), room, self._capacity - start)
        if count:
            slots = slice(start, start + count)
            self._inputs[1][slots] = payloads[:count]
            if headers is not None:
                self._inputs[0][slots] = headers[:count]
            elif self._header:
                rows, steps = self._inputs[0][slots], self._steps[:count]
                self._template[_PHYSICAL], logical = _clock.reserve(count)
                rows[:] = self._template
                rows[:, _ID], rows[:, _LOGICAL] = steps + (head + 1), steps + logical
            control["input_head"] = head + count
        return count

    def take(self) -> tuple[Array, Array] | None:
        """Dequeue the replies that come before the ring buffer wraps, as headers and payloads."""
        control = self.control
        tail = control["output_tail"]
        start = tail % self._capacity
        count = min(control["output_head"] - tail, self._capacity - start)
        if not count:
            return None
        headers, payloads = (column[start : start + count].copy() for column in self._outputs)
        control["output_tail"] = tail + count
        if self._header:
            _clock.observe(headers.item(-1, _PHYSICAL), headers.item(-1, _LOGICAL))
        return headers, payloads

    def pending(self) -> int:
        """Return how many messages the kernel has yet to finish. Tails are read before heads."""
        count = -self.control["input_tail"] + self.control["input_head"]
        return count + (self.in_inbox() if self._ring.delivers_inbox else 0)

    def in_inbox(self) -> int:
        return -self.inbox["tail"] + self.inbox["head"] if self.inbox else 0

    def has_room_to_reply(self, forwarded_to: Queues | None) -> bool:
        if forwarded_to is not None:
            return forwarded_to.in_inbox() < forwarded_to._capacity
        return -self.control["output_tail"] + self.control["output_head"] < self._capacity

    def add_route(self, target: Queues, for_replies: bool) -> None:
        """Append a route. A running kernel sees it once the count includes it."""
        assert target.inbox is not None
        count = self._routes["num_routes"]
        if count == layout.MAX_ROUTES:
            raise LaunchError(f"an actor has at most {layout.MAX_ROUTES} routes")
        inbox, capacity = target.inbox.memory.address, target._capacity
        route = (target._ring.kernel_id, inbox, inbox, inbox + 8, capacity, capacity - 1)
        self._routes.memory.data.view(layout.ROUTES)["routes"][0, count] = (*route, target._stride)
        self._routes["num_routes"] = count + 1
        if for_replies:
            self.control["reply_route"] = count + 1
