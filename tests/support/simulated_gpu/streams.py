"""The calls on streams, events and graphs, under the names that CuPy gives them.

Work runs as late as CUDA allows: only when something waits for it. So a missing wait gives a wrong
answer every time. Capture follows the strictest mode, `global`, which is the one that PyTorch uses.
"""

import itertools
import threading
from dataclasses import dataclass, field

from cupy_backends.cuda.api.runtime import CUDARuntimeError

DEVICES = 2

INVALID_VALUE, INVALID_HANDLE, ILLEGAL_STATE, NOT_READY = 1, 400, 401, 600
CAPTURE_UNSUPPORTED, CAPTURE_INVALIDATED, CAPTURE_MERGE = 900, 901, 902
CAPTURE_UNJOINED, CAPTURE_ISOLATION, CAPTURE_IMPLICIT = 904, 905, 906
"""Values of `cudaError_t`."""


class Work:
    """One queued operation. `action` runs once, after all of `after`."""

    def __init__(self, action, after):
        self._action, self._after = action, [work for work in after if work and not work.is_done]
        self._lock = threading.Lock()
        self._was_polled = self.is_done = False

    def finish(self):
        pending = [self]
        while pending:
            work = pending[-1]
            if earlier := [each for each in work._after if not each.is_done]:
                pending += earlier
                continue
            with work._lock:
                if not work.is_done:
                    work._action()
                    work._action, work._after, work.is_done = None, [], True
            pending.pop()

    def poll(self):
        """Return `NOT_READY` the first time, so that both paths of a polling loop run."""
        if self._was_polled:
            self.finish()
        self._was_polled = True
        return 0 if self.is_done else NOT_READY


@dataclass(eq=False)
class Capture:
    """`actions` are in the order of their calls, which is one valid order for a replay."""

    origin: "Stream"
    actions: list = field(default_factory=list)
    is_valid: bool = True


@dataclass(eq=False)
class Stream:
    """While it is captured, `follows` has the indices of the actions that its next one follows."""

    device: int
    is_blocking: bool
    priority: int = 0
    last: Work | None = None
    capture: Capture | None = None
    follows: frozenset = frozenset()


@dataclass(eq=False)
class Event:
    work: Work | None = None
    capture: Capture | None = None
    follows: frozenset = frozenset()
    milliseconds: float = 0.0


class Streams:
    """`faults` lists every misuse, so that a test fails even if the caller hid the exception.

    `waits` lists the handle of each stream that the host waited for, and None for a whole device.
    """

    def __init__(self):
        self.faults, self.waits = [], []
        self._milliseconds = 0.0
        self._thread = threading.local()
        self._lock = threading.RLock()
        self._handles = itertools.count(0x1000, 0x10)
        self._legacy = [Stream(device, is_blocking=True) for device in range(DEVICES)]
        self._streams, self._events, self._graphs, self._captures = {}, {}, {}, []

    def reset(self):
        """Abandon any capture, finish all work, and return the faults since the last reset."""
        for capture in list(self._captures):
            self._end(capture)
        for device in range(DEVICES):
            self._finish_device(device)
        faults, self.faults, self.waits = self.faults, [], []
        return faults

    def fail(self, status, why):
        self.faults.append(why)
        error = CUDARuntimeError(status)
        error.add_note(why)
        raise error

    def forbid_in_capture(self, call):
        if self._captures:
            self._break_capture(CAPTURE_UNSUPPORTED, f"{call} during stream capture")

    def enqueue(self, handle, action, microseconds=0):
        """Queue or capture `action`, which takes that long on the clock that events read."""

        def timed():
            action()
            self._milliseconds += microseconds / 1e3

        with self._lock:
            stream = self.stream(handle)
            if stream.device != self.getDevice():
                self.fail(INVALID_HANDLE, f"work for a stream of device {stream.device}")
            if (capture := stream.capture) is None:
                return self._append(stream, timed)
            if not capture.is_valid:
                raise CUDARuntimeError(CAPTURE_INVALIDATED)
            stream.follows |= {len(capture.actions)}
            capture.actions.append(timed)
            return None

    def stream(self, handle):
        if handle in (0, 1):
            return self._legacy[self.getDevice()]
        if handle not in self._streams:
            self.fail(INVALID_HANDLE, f"{handle:#x} is not a live stream")
        return self._streams[handle]

    def finish_stream(self, handle):
        with self._lock:
            work = self._append(self.stream(handle), _nothing)
        work.finish()

    def _append(self, stream, action, *after):
        """The legacy stream and the blocking streams of its device wait for one another."""
        legacy = self._legacy[stream.device]
        if stream is legacy:
            self._check_legacy_use(stream.device, self._break_capture)
            peers = [each for each in self._on(stream.device) if each.is_blocking]
        else:
            peers = [legacy] * stream.is_blocking
        stream.last = Work(action, [*after, stream.last, *(each.last for each in peers)])
        return stream.last

    def _check_legacy_use(self, device, fail):
        if any(each.capture and each.is_blocking for each in self._on(device)):
            fail(CAPTURE_IMPLICIT, "use of the legacy stream while a blocking stream is captured")

    def _on(self, device):
        streams = [*self._legacy, *self._streams.values()]
        return [stream for stream in streams if stream.device == device]

    def _finish_device(self, device):
        Work(_nothing, [stream.last for stream in self._on(device)]).finish()

    def _break_capture(self, status, why):
        for capture in self._captures:
            capture.is_valid = False
        self.fail(status, why)

    def _end(self, capture):
        self._captures.remove(capture)
        for each in [*self._streams.values(), *self._events.values()]:
            if each.capture is capture:
                each.capture, each.follows = None, frozenset()

    def _new(self, table, value):
        handle = next(self._handles)
        table[handle] = value
        return handle

    def getDevice(self):
        return getattr(self._thread, "device", 0)

    def setDevice(self, device):
        if not 0 <= device < DEVICES:
            self.fail(INVALID_VALUE, f"there is no device {device}")
        self._thread.device = device

    def deviceSynchronize(self):
        self.forbid_in_capture("cudaDeviceSynchronize")
        self.waits.append(None)
        self._finish_device(self.getDevice())

    def streamCreateWithPriority(self, flags, priority=0):
        return self._new(self._streams, Stream(self.getDevice(), not flags & 1, priority))

    streamCreateWithFlags = streamCreateWithPriority

    def streamDestroy(self, handle):
        """Its work still runs, so it is kept under a handle that nobody knows."""
        stream = self._streams.pop(handle)
        if stream.last and not stream.last.is_done:
            self._new(self._streams, stream)

    def streamGetFlags(self, handle):
        return int(not self.stream(handle).is_blocking)

    def streamGetPriority(self, handle):
        return self.stream(handle).priority

    def streamSynchronize(self, handle):
        self.forbid_in_capture("cudaStreamSynchronize")
        self.waits.append(handle)
        self.finish_stream(handle)

    def streamQuery(self, handle):
        self.forbid_in_capture("cudaStreamQuery")
        last = self.stream(handle).last
        return last.poll() if last else 0

    def streamWaitEvent(self, handle, event_handle, flags=0):
        with self._lock:
            stream, event = self.stream(handle), self._events[event_handle]
            if event.capture is None:
                if stream.capture is None:
                    self._append(stream, _nothing, event.work)
                elif event.work:
                    why = "a captured stream waits for an event from outside the capture"
                    self._break_capture(CAPTURE_ISOLATION, why)
            elif stream in self._legacy:
                why = "the legacy stream waits for a captured event"
                self._break_capture(CAPTURE_IMPLICIT, why)
            elif stream.capture not in (None, event.capture):
                self._break_capture(CAPTURE_MERGE, "a wait would merge two captures")
            else:
                stream.capture = event.capture
                stream.follows |= event.follows

    def eventCreateWithFlags(self, flags):
        return self._new(self._events, Event())

    def eventDestroy(self, handle):
        del self._events[handle]

    def eventRecord(self, event_handle, handle):
        with self._lock:
            stream, event = self.stream(handle), self._events[event_handle]
            event.capture, event.follows, event.work = stream.capture, stream.follows, None
            if stream.capture is None:
                event.work = self.enqueue(
                    handle, lambda: setattr(event, "milliseconds", self._milliseconds)
                )

    def eventQuery(self, handle):
        self.forbid_in_capture("cudaEventQuery")
        work = self._events[handle].work
        return work.poll() if work else 0

    def eventSynchronize(self, handle):
        self.forbid_in_capture("cudaEventSynchronize")
        if work := self._events[handle].work:
            work.finish()

    def eventElapsedTime(self, start, end):
        start, end = self._events[start], self._events[end]
        if not all(event.work and event.work.is_done for event in (start, end)):
            self.fail(NOT_READY, "the time of an event that nothing waited for")
        return end.milliseconds - start.milliseconds

    def streamBeginCapture(self, handle, mode=None):
        with self._lock:
            stream = self.stream(handle)
            if stream in self._legacy or stream.capture:
                self.fail(CAPTURE_UNSUPPORTED, "capture of the legacy stream or of a captured one")
            stream.capture = Capture(stream)
            self._captures.append(stream.capture)

    def streamIsCapturing(self, handle):
        stream = self.stream(handle)
        if stream in self._legacy:
            self._check_legacy_use(stream.device, self.fail)
        if stream.capture and not stream.capture.is_valid:
            raise CUDARuntimeError(CAPTURE_INVALIDATED)
        return stream.capture is not None

    def streamEndCapture(self, handle):
        with self._lock:
            stream = self.stream(handle)
            capture, follows = stream.capture, stream.follows
            if capture is None or capture.origin is not stream:
                self.fail(ILLEGAL_STATE, "the end of a capture that this stream did not begin")
            self._end(capture)
        if not capture.is_valid:
            raise CUDARuntimeError(CAPTURE_INVALIDATED)
        if len(follows) < len(capture.actions):
            self.fail(CAPTURE_UNJOINED, "a stream forked from the capture and did not rejoin it")
        return self._new(self._graphs, capture.actions)

    def graphInstantiate(self, graph):
        return self._new(self._graphs, self._graphs[graph])

    def graphLaunch(self, graph, handle):
        for action in self._graphs[graph]:
            self.enqueue(handle, action)

    def graphDestroy(self, graph):
        del self._graphs[graph]

    graphExecDestroy = graphDestroy


def _nothing():
    pass
