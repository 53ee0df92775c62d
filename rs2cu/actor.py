"""`Actor`, the host's handle to a running ring kernel. `Module.ring` makes one."""

from __future__ import annotations

import numbers
import weakref
from collections.abc import Mapping
from dataclasses import dataclass
from types import TracebackType
from typing import TYPE_CHECKING, Any, Literal, overload

from rs2cu.errors import LaunchError

if TYPE_CHECKING:
    import numpy as np

    from rs2cu.runtime.actors.queues import Array
    from rs2cu.typemap.abi.signature import Translation


@dataclass(frozen=True, slots=True)
class Counters:
    """An actor's message counts.

    Attributes:
        sent: Messages that the host has sent.
        processed: Messages that were handled, including those from other actors.
        pending: Messages that wait for the handler.
        replies: Replies that wait for `recv`.
        malformed: Messages that were skipped because of an invalid header.
        dropped: Replies that were routed to a stopped actor.
    """

    sent: int
    processed: int
    pending: int
    replies: int
    malformed: int
    dropped: int


class Actor:
    """A handler that runs for each message, until it is stopped. Any thread may use it.

    A `timeout` is in seconds. Without one, a call gives up after a minute in which nothing moves.
    """

    def __init__(self, translation: Translation, device: str, bind: Mapping[str, Any]) -> None:
        from rs2cu.runtime.actors import bindings
        from rs2cu.runtime.actors.devices import open_device
        from rs2cu.runtime.actors.engine import Engine

        signature = translation.kernels[0]
        assert signature.ring is not None
        self._ring = ring = signature.ring
        self._cuda = translation.cuda
        args = bindings.arguments(signature.name, ring, bind)
        place = open_device(device, translation, ring.block_size)
        bound = bindings.Bindings(signature, ring, args, place)
        self._engine = Engine(signature.name, ring, place, bound)
        self._peers: list[Actor] = []
        self._route_ids: list[int] = []
        weakref.finalize(self, self._engine.request_stop).atexit = False

    @property
    def name(self) -> str:
        return self._engine.name

    @property
    def cuda(self) -> str:
        """The kernel's self-contained `.cu` text."""
        return self._cuda

    @property
    def state(self) -> Literal["active", "paused", "stopped"]:
        if self._engine.is_stopping():
            return "stopped"
        return "active" if self._engine.control["is_active"] else "paused"

    @property
    def counters(self) -> Counters:
        control = self._engine.control
        return Counters(
            sent=control["input_head"],
            processed=control["messages_processed"],
            pending=self._engine.queues.pending(),
            replies=self._engine.buffered - control["output_tail"] + control["output_head"],
            malformed=control["last_error"],
            dropped=control["error_count"],
        )

    def start(self) -> None:
        """Start an actor that was made with `start=False`."""
        self._engine.resume()

    def pause(self, timeout: float | None = None) -> None:
        """Wait for the current message to finish. Later ones stay in the queue until `resume`."""
        self._engine.pause(_seconds(timeout))

    def resume(self) -> None:
        """Continue after `pause`."""
        self._engine.resume()

    def send(
        self, messages: Any = None, timeout: float | None = None, *, headers: Any = None
    ) -> None:
        """Queue one message, or an array or a list of them, waiting while the queue is full.

        A handler that takes no message is sent a count. `headers` replaces the envelopes' headers.
        """
        from rs2cu.runtime.actors import messages as rows

        payloads = rows.payloads(self.name, self._ring.message, messages)
        if headers is not None:
            self._require_envelope()
            headers = rows.headers(headers, len(payloads))
        self._engine.send(payloads, headers, _seconds(timeout))

    @overload
    def recv(
        self, count: int | None = ..., timeout: float | None = ..., *, headers: Literal[False] = ...
    ) -> Array: ...

    @overload
    def recv(
        self, count: int | None = ..., timeout: float | None = ..., *, headers: Literal[True]
    ) -> tuple[Array, Array]: ...

    def recv(
        self, count: int | None = None, timeout: float | None = None, *, headers: bool = False
    ) -> Array | tuple[Array, Array]:
        """Return the next `count` replies in order, or without `count` all that are ready.

        With `headers`, the result is a pair of the replies and their headers. After a timeout, the
        replies that did arrive are kept for the next call.
        """
        from rs2cu.runtime.actors import messages as rows

        if self._ring.reply is None:
            raise LaunchError(f"`{self.name}` never replies; `drain` waits for it")
        if count is not None and not (isinstance(count, numbers.Integral) and count >= 0):
            raise LaunchError(f"count must be a number of replies, not {count!r}")
        if headers:
            self._require_envelope()
        batches = self._engine.receive(None if count is None else int(count), _seconds(timeout))
        replies = rows.joined([payloads for _, payloads in batches], self._ring.reply.dtype)
        if not headers:
            return replies
        return replies, rows.joined([each for each, _ in batches], self.header_dtype)

    @property
    def header_dtype(self) -> np.dtype[Any]:
        from rs2cu.runtime.actors.layout import HEADER

        return HEADER

    def drain(self, timeout: float | None = None) -> None:
        """Wait until this actor, and all that are connected to it, have handled every message."""
        self._engine.drain(_seconds(timeout))

    def connect(self, target: Actor, *, replies: bool = False) -> None:
        """Add a route, so that `k2k_send` reaches `target` by its `kernel_id`.

        With `replies`, this actor's replies also go to `target`, instead of to the host.
        """
        ours, theirs = self._engine, target._engine
        self._check_route(target, replies)
        was_active = replies and self.state == "active"
        if was_active:
            self.pause()  # A kernel reads `reply_route` when it is launched.
        try:
            ours.queues.add_route(theirs.queues, replies)
            self._route_ids.append(target._ring.kernel_id)
            if replies:
                ours.forwards_to = theirs
            self._peers.append(target)
            target._peers.append(self)
            group = list(dict.fromkeys([*ours.group, *theirs.group]))
            for engine in group:
                engine.group = group
                engine.wake()
        finally:
            if was_active:
                self.resume()

    def stop(self) -> None:
        """End the kernel after the current message, and raise any panic not yet raised."""
        self._engine.stop()
        if failure := self._engine.take_failure():
            raise failure

    def __enter__(self) -> Actor:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        """Stop the actor. Unless the block raised, first wait for its queued messages."""
        try:
            if kind is None:
                self._engine.flush()
        finally:
            self._engine.stop()
        if kind is None:
            self.stop()

    def __repr__(self) -> str:
        return f"<rs2cu.Actor {self.name} ({self.state})>"

    def _require_envelope(self) -> None:
        if not self._ring.envelope:
            raise LaunchError(f"`{self.name}` has no headers, as its envelope is turned off")

    def _check_route(self, target: Actor, replies: bool) -> None:
        ours, theirs = self._ring, target._ring
        problem = ""
        if not (ours.k2k and theirs.k2k):
            problem = "both need `k2k=True`"
        elif "stopped" in (self.state, target.state):
            problem = "one has stopped"
        elif self._engine.device.name != target._engine.device.name:
            problem = "they are on different devices"
        elif ours.envelope != theirs.envelope:
            problem = "only one has the envelope"
        elif not replies and theirs.kernel_id in self._route_ids:
            problem = f"there is already a route to kernel {theirs.kernel_id}; set `kernel_id=`"
        elif replies and self._engine.forwards_to is not None:
            problem = "its replies already go to an actor"
        elif replies and ours.reply is None:
            problem = "it never replies"
        elif replies and ours.reply is not None:
            if theirs.message is not None and theirs.message.dtype != ours.reply.dtype:
                problem = f"its replies are {ours.reply.dtype}, not {theirs.message.dtype}"
            elif ours.reply.size > theirs.message_size:
                problem = f"its replies have more than the slots' {theirs.message_size} bytes"
        if problem:
            raise LaunchError(f"cannot connect `{self.name}` to `{target.name}`: {problem}")


def _seconds(timeout: float | None) -> float | None:
    if timeout is not None and not (isinstance(timeout, numbers.Real) and timeout >= 0):
        raise LaunchError(f"timeout must be a number of seconds, not {timeout!r}")
    return timeout
