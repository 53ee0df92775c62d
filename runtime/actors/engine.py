"""The supervisor thread that launches an actor's kernel on demand, and the host's blocking calls.

Actors connected by routes are a group. A wait on any of them collects the replies of all, so that
no full queue downstream can stall it, and raises the panic of any.
"""

from __future__ import annotations

import atexit
import contextlib
import ctypes
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator

from rs2cu.errors import ActorError, ActorTimeout, DeviceError
from rs2cu.runtime.actors.bindings import Bindings
from rs2cu.runtime.actors.devices import CpuDevice
from rs2cu.runtime.actors.queues import Array, Queues
from rs2cu.typemap.abi.signature import RingLayout

IDLE_LIMIT_NS = 20_000_000
STALL_SECONDS = 60.0
STOP_SECONDS = 10.0

_YIELDS = 200
_INBOX_POLL_SECONDS = 0.001

# Unlike `os.sched_yield` and a short sleep, this lets other Python threads run, at once.
_yield: Callable[[], object] = (
    ctypes.CDLL(None).sched_yield if os.name == "posix" else lambda: time.sleep(0)
)


class Engine:
    def __init__(self, name: str, ring: RingLayout, device: CpuDevice, bindings: Bindings) -> None:
        self.name = name
        self.ring = ring
        self.device = device
        self.bindings = bindings
        self.queues = Queues(ring, device.allocate)
        self.control = self.queues.control
        self.control["idle_limit"] = IDLE_LIMIT_NS
        self.group = [self]
        self.forwards_to: Engine | None = None
        self.buffered = 0
        """The number of replies that have left the queue and wait for `recv`."""
        self.failure: Exception | None = None
        self.failure_was_raised = False
        self.has_ended = False
        self._is_running = False
        self._reported_losses = 0
        self._replies: deque[tuple[Array, Array]] = deque()
        self._sending, self._receiving = threading.Lock(), threading.Lock()
        self._wake = threading.Event()
        self._thread = threading.Thread(target=self._supervise, name=f"rs2cu {name}", daemon=True)
        atexit.register(self._stop_at_exit)
        self._thread.start()

    def _supervise(self) -> None:
        addresses = [*self.queues.addresses(), self.bindings.address]
        try:
            while True:
                self._wake.clear()
                if self.control["should_terminate"] or self.control["has_terminated"]:
                    atexit.unregister(self._stop_at_exit)
                    return
                self._is_running = True
                if self._has_work():
                    self.device.run(addresses, self._collect_if_full)
                    continue
                self._is_running = False
                # Another kernel cannot wake this thread.
                self._wake.wait(_INBOX_POLL_SECONDS if len(self.group) > 1 else None)
        except Exception as error:
            self.failure = error
        finally:
            if self.queues.inbox is not None:
                self.queues.inbox["is_closed"] = 1
            self._is_running, self.has_ended = False, True

    def _has_work(self) -> bool:
        if not (self.control["is_active"] and self.queues.pending()):
            return False
        target = self.forwards_to.queues if self.forwards_to else None
        return not self.ring.returns_reply or self.queues.has_room_to_reply(target)

    def wake(self) -> None:
        if not self._wake.is_set():
            self._wake.set()

    def _collect_if_full(self) -> None:
        """Unblock a handler that waits in `enqueue_response`, so that its kernel can return."""
        if not self.queues.has_room_to_reply(None):
            self.collect()

    def collect(self) -> bool:
        """Move the replies from the queue to the buffer, and return whether there were any."""
        with self._receiving:
            batch = self.queues.take()
            if batch is None:
                return False
            self._replies.append(batch)
            self.buffered += len(batch[1])
        self.wake()
        return True

    def send(self, payloads: Array, headers: Array | None, timeout: float | None) -> None:
        sent, total = 0, len(payloads)
        with self._waiting(
            timeout, lambda: f"sent {sent} of {total} messages", lambda: sent
        ) as wait:
            # The messages of one call stay together.
            while not self._sending.acquire(blocking=False):
                wait.sleep()
            try:
                wait.check()
                for engine in self.group:
                    engine.bindings.upload()
                while sent < total:
                    rest = None if headers is None else headers[sent:]
                    if count := self.queues.put(payloads[sent:], rest):
                        sent += count
                        self.wake()
                        wait.restart()
                    else:
                        wait.sleep()
            finally:
                self._sending.release()

    def receive(self, count: int | None, timeout: float | None) -> list[tuple[Array, Array]]:
        """Return batches of headers and payloads: `count` replies, or else all that are ready."""
        with self._waiting(timeout, lambda: f"{self.buffered} of {count} replies came") as wait:
            while True:
                had_ended = self.has_ended
                while (count is None or self.buffered < count) and self.collect():
                    if count is None and self.control["output_tail"] % self.ring.queue_capacity:
                        break
                if (batches := self._pop(count)) is not None:
                    break
                wait.sleep(may_end=not had_ended)
            if count is None and not batches:
                wait.raise_failure()
        self._download_group()
        return batches

    def _pop(self, count: int | None) -> list[tuple[Array, Array]] | None:
        with self._receiving:
            count = self.buffered if count is None else count
            if self.buffered < count:
                return None
            self.buffered -= count
            batches = []
            while count:
                headers, payloads = self._replies.popleft()
                if len(payloads) > count:
                    self._replies.appendleft((headers[count:], payloads[count:]))
                batches.append((headers[:count], payloads[:count]))
                count -= len(batches[-1][1])
            return batches

    def drain(self, timeout: float | None) -> None:
        def unfinished() -> int:
            return sum(engine.queues.pending() for engine in self.group)

        with self._waiting(timeout, lambda: f"{unfinished()} messages are not handled") as wait:
            # A message that moves during the count may be missed, but then there is progress.
            while True:
                before = self.progress()
                if not unfinished() and self.progress() == before:
                    break
                wait.sleep()
            wait.raise_failure()
        self._download_group()

    def flush(self) -> None:
        """Handle every queued message before a stop, or raise `ActorError`.

        Unlike `drain`, this resumes a paused actor, and does not wait for neighbours that are
        paused or have stopped, nor raise a panic for a second time.
        """
        if self.is_stopping():
            return
        target = self.forwards_to
        if not self.control["is_active"]:
            if target and target.is_stopping() and not target.failure and self.queues.pending():
                raise self._undeliverable(target)
            self._activate()

        def unfinished() -> int:
            return sum(each.queues.pending() for each in self.group if not each._blocker())

        with self._waiting(None, lambda: f"{unfinished()} messages are not handled") as wait:
            wait.repeats_failures = False
            while not self.is_stopping():
                before = self.progress()
                if not unfinished() and self.progress() == before:
                    break
                wait.sleep(may_end=True)
            wait.raise_failure()
        self._download_group()
        # If the blocker panicked, that error has already told the caller.
        blocker = self._blocker()
        if blocker and blocker is not self and not blocker.failure and self.queues.pending():
            raise self._undeliverable(blocker)
        self._raise_lost_replies()

    def _raise_lost_replies(self) -> None:
        """Report, once, the replies that this actor or one downstream sent to a stopped actor."""
        engine = self
        for _ in self.group:
            target = engine.forwards_to
            if target is None or engine.is_stopping():
                return
            lost = engine.control["error_count"] - engine._reported_losses
            engine._reported_losses += lost
            if lost and not target.failure:
                raise ActorError(
                    f"{lost} replies of `{engine.name}` were lost, "
                    f"because they go to `{target.name}`, which has stopped"
                )
            engine = target

    def is_stopping(self) -> bool:
        control = self.control
        return bool(self.has_ended or control["should_terminate"] or control["has_terminated"])

    def _blocker(self) -> Engine | None:
        """Return the paused or stopped actor that keeps this one from handling a message."""
        engine = self
        for _ in self.group:
            if engine.is_stopping() or not engine.control["is_active"]:
                return engine
            target = engine.forwards_to
            if target is None or engine.queues.has_room_to_reply(target.queues):
                break
            engine = target
        return None

    def _undeliverable(self, blocker: Engine) -> ActorError:
        state = "has stopped" if blocker.is_stopping() else "is paused"
        return ActorError(
            f"`{self.name}` is stopped with {self.queues.pending()} messages not handled, "
            f"because its replies go to `{blocker.name}`, which {state}"
        )

    def progress(self) -> int:
        total = 0
        for engine in self.group:
            total += engine.control["messages_processed"] + engine.control["input_tail"]
            total += engine.queues.inbox["tail"] if engine.queues.inbox else 0
        return total

    def _download_group(self) -> None:
        for engine in self.group:
            engine.bindings.download()

    def resume(self) -> None:
        _Backoff(self, None).check()
        self._activate()

    def _activate(self) -> None:
        self.bindings.upload()
        self.control["is_active"] = 1
        self.wake()

    def pause(self, timeout: float | None) -> None:
        self.control["is_active"] = 0
        with self._waiting(timeout, lambda: "the handler has not returned") as wait:
            while self._is_running:
                wait.sleep(may_end=True)
        self.bindings.download()

    def request_stop(self) -> None:
        self.control["should_terminate"] = 1
        self._wake.set()

    def stop(self) -> None:
        """End the kernel. Queued messages are not handled, and replies can still be received."""
        self.request_stop()
        self._thread.join(STOP_SECONDS)
        if self._thread.is_alive():
            raise DeviceError(f"`{self.name}` cannot be stopped: its handler does not return")
        if not isinstance(self.failure, DeviceError):
            self.bindings.download()

    def take_failure(self) -> Exception | None:
        """Return the error that ended the kernel, unless it has already been raised."""
        failure = None if self.failure_was_raised else self.failure
        self.failure_was_raised = self.failure is not None
        if self.has_ended:
            atexit.unregister(self._stop_at_exit)
        return failure

    def _stop_at_exit(self) -> None:
        for engine in self.group:
            engine.request_stop()
        self._thread.join(STOP_SECONDS)
        if self.failure is not None and not self.failure_was_raised:
            print(f"rs2cu: an actor's panic was never raised: {self.failure}", file=sys.stderr)

    @contextlib.contextmanager
    def _waiting(
        self, timeout: float | None, state: Callable[[], str], sent: Callable[[], int] = int
    ) -> Iterator[_Backoff]:
        try:
            yield _Backoff(self, timeout)
        except ActorError as error:
            error.sent, error.received = sent(), self.buffered
            error.args = (f"{error}: {state()}",)
            raise
        except (KeyboardInterrupt, SystemExit):
            for engine in self.group:
                engine.request_stop()
            raise


class _Backoff:
    """Spins and then sleeps. Without a timeout, it gives up when the whole group has stalled."""

    def __init__(self, engine: Engine, timeout: float | None) -> None:
        self._engine = engine
        self._timeout = timeout
        self._deadline = time.monotonic() + (STALL_SECONDS if timeout is None else timeout)
        self._attempts = 0
        self._progress = -1
        self.repeats_failures = True

    def restart(self) -> None:
        self._attempts = 0

    def raise_failure(self) -> None:
        for engine in self._engine.group:
            if engine.failure and (self.repeats_failures or not engine.failure_was_raised):
                engine.take_failure()
                raise engine.failure

    def check(self) -> None:
        has_ended = self._engine.has_ended or self._engine.control["should_terminate"]
        self.raise_failure()
        if has_ended:
            raise ActorError(f"`{self._engine.name}` has stopped")

    def sleep(self, may_end: bool = False) -> None:
        """Wait briefly. If the actor has ended, raise, or with `may_end` return for a last poll."""
        engine = self._engine
        if engine.has_ended:
            if may_end:
                return
            self.check()
        if any([each.collect() for each in engine.group]):
            self._attempts = 0
        self._attempts += 1
        if self._attempts > _YIELDS:
            self._check_progress()
            time.sleep(min(1e-3, (self._attempts - _YIELDS) * 1e-5))
        elif self._attempts > 1:
            _yield()
        if self._timeout is not None and time.monotonic() > self._deadline:
            self._give_up()

    def _check_progress(self) -> None:
        """Extend the deadline if the group has moved, and else raise any failure in it."""
        progress = self._engine.progress()
        if progress != self._progress:
            self._progress = progress
            if self._timeout is None:
                self._deadline = time.monotonic() + STALL_SECONDS
        elif time.monotonic() > self._deadline:
            self._give_up()
        elif not self._engine.has_ended:
            self.raise_failure()

    def _give_up(self) -> None:
        self.raise_failure()
        engine = self._engine
        waited = STALL_SECONDS if self._timeout is None else self._timeout
        idle = [
            f"`{each.name}`"
            for each in engine.group
            if each.has_ended or not each.control["is_active"]
        ]
        note = f" (paused or stopped: {', '.join(idle)})" if idle else ""
        raise ActorTimeout(f"`{engine.name}` timed out after {waited:g} s{note}")
