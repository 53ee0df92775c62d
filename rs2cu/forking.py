"""Makes `os.fork` safe while other threads use rs2cu.

Only the forking thread lives on in the child. A lock that another thread held would stay locked
there, and that includes Python's lock on a module which is being imported. So a fork waits until
no other thread is translating, building or loading. It does not wait for kernels that are running.
"""

from __future__ import annotations

import contextlib
import logging  # noqa: F401 (Its fork hook takes a lock, so ours must be registered after it.)
import os
import threading
from collections import Counter
from collections.abc import Iterator


class _Gate:
    """Counts the threads that are in a critical section, and the forks that wait for them."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._depths: Counter[int] = Counter()
        self._forking: set[int] = set()

    def enter(self) -> None:
        me = threading.get_ident()
        with self._changed:
            # A waiting fork goes first, or a busy thread could put it off for ever.
            self._changed.wait_for(lambda: me in self._depths or not self._forking - {me})
            self._depths[me] += 1

    def leave(self) -> None:
        with self._changed:
            self._depths -= Counter([threading.get_ident()])
            self._changed.notify_all()

    def before_fork(self) -> None:
        me = threading.get_ident()
        with self._changed:
            self._forking.add(me)
            # A thread that forks from inside cannot wait, as others may be waiting for its locks.
            self._changed.wait_for(lambda: me in self._depths or not self._depths)

    def after_fork_in_parent(self) -> None:
        with self._changed:
            self._forking.discard(threading.get_ident())
            self._changed.notify_all()

    def after_fork_in_child(self) -> None:
        me = threading.get_ident()
        self._changed, self._forking = threading.Condition(), set()
        self._depths = +Counter({me: self._depths[me]})


_gate = _Gate()
if hasattr(os, "register_at_fork"):  # Windows has no fork.
    os.register_at_fork(
        before=_gate.before_fork,
        after_in_parent=_gate.after_fork_in_parent,
        after_in_child=_gate.after_fork_in_child,
    )


@contextlib.contextmanager
def no_fork() -> Iterator[None]:
    """Make a fork in any other thread wait until this block ends. Blocks may nest."""
    _gate.enter()
    try:
        yield
    finally:
        _gate.leave()


class Lock:
    """A reentrant lock that no other thread holds at a fork."""

    def __init__(self) -> None:
        self._lock = threading.RLock()

    def __enter__(self) -> None:
        _gate.enter()
        try:
            self._lock.acquire()
        except BaseException:
            _gate.leave()
            raise

    def __exit__(self, *_: object) -> None:
        self._lock.release()
        _gate.leave()
