"""The thread with a large stack, which every translation uses on Windows."""

import signal
import threading
import time

import pytest

from rs2cu import stack


def test_windows_accepts_the_size_and_leaves_its_small_main_stack(monkeypatch):
    sizes, set_size = [], threading.stack_size
    monkeypatch.setattr(threading, "stack_size", lambda size: sizes.append(size) or set_size(size))
    monkeypatch.setattr(stack.sys, "platform", "win32")
    assert stack.with_enough_stack(threading.current_thread) is not threading.current_thread()
    assert 0 < max(sizes) < 0x10000000  # THREAD_MAX_STACKSIZE in CPython's thread_nt.h


def test_ctrl_c_reaches_the_work(interruptible):
    ended = threading.Event()

    def work():
        try:
            time.sleep(0.2)
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            for _ in range(6000):
                time.sleep(0.01)
        except KeyboardInterrupt:
            ended.set()

    with pytest.raises(KeyboardInterrupt):
        stack.on_deep_stack(work)
    assert ended.wait(60)
