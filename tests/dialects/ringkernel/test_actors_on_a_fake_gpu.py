"""The GPU's side of runtime/actors, where there is no GPU: pinned queues, copies and the panic."""

import threading

import numpy as np
import pytest

import rs2cu
from rs2cu.runtime.actors import devices
from support import fake_cupy
from support.paths import ROOT

SOURCE = ROOT / "fixtures" / "ringkernel" / "actors.rs"
WAIT = 20


@pytest.fixture
def module(monkeypatch):
    fake = fake_cupy.install(monkeypatch)
    runtime = fake.cuda.runtime
    queues = {}

    class Stream(fake.cuda.Stream):
        def __init__(self, non_blocking):
            assert non_blocking
            super().__init__()

        @property
        def done(self):
            self.synchronize()
            return True

    # Each thread runs only the work that it queued, as if each had a stream of its own.
    own_queue = property(lambda _: queues.setdefault(threading.get_ident(), []))
    monkeypatch.setattr(type(runtime), "queue", own_queue, raising=False)
    monkeypatch.setattr(fake.cuda, "Stream", Stream)
    monkeypatch.setattr(devices, "_spare_pinned", devices.defaultdict(list))
    return rs2cu.load(SOURCE, device="cuda")


def test_bindings_are_copied_both_ways_and_a_panic_is_read(module):
    field = np.full(4, 64, np.float32)
    with module.ring("decay", bind={"field": field, "dt": 0.5, "n": 3}, block_size=8) as actor:
        actor.send(2, WAIT)
        assert actor.recv(2, WAIT).tolist() == [0, 1]
        assert field.tolist() == [16, 16, 16, 64]
        field[0] = 4
        actor.send()
    assert field.tolist() == [2, 8, 8, 64]
    with module.ring("decay", bind={"field": field, "dt": 0.5, "n": 5}, block_size=8) as actor:
        actor.send()
        with pytest.raises(rs2cu.KernelPanic, match="the len is 4 but the index is 4"):
            actor.recv(1, WAIT)
