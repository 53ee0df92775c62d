"""Messages between actors. RS2CU_PIPELINE_MESSAGES sets the length of the pipeline's run."""

import contextlib
import os
import time

import numpy as np
import pytest

import rs2cu
from support.paths import ROOT

SOURCE = ROOT / "fixtures" / "ringkernel" / "actors.rs"
WAIT = 20


@pytest.fixture(scope="module")
def module(device):
    return rs2cu.load(SOURCE, device=device)


def doubler(module):
    return module.ring("double", queue_capacity=8, block_size=1, k2k=True)


def is_before(earlier, later):
    """Of rows of (physical, logical)."""
    same = earlier[:, 0] == later[:, 0]
    return np.all((earlier[:, 0] < later[:, 0]) | same & (earlier[:, 1] < later[:, 1]))


def test_pipeline_keeps_order_and_causality(module):
    count = int(os.environ.get("RS2CU_PIPELINE_MESSAGES", 1000))
    parcels = np.zeros(count, module.dtype("Parcel"))
    parcels["number"] = np.arange(count)
    with contextlib.ExitStack() as stack:
        settings = {"queue_capacity": 16, "block_size": 2}
        stages = [
            stack.enter_context(
                module.ring("stage", bind={"position": n}, kernel_id=n + 1, **settings)
            )
            for n in range(3)
        ]
        stages[0].connect(stages[1])
        stages[1].connect(stages[2])
        stages[0].send(parcels)
        got, headers = stages[2].recv(count, WAIT, headers=True)
        stages[0].drain(WAIT)
        counters = [(each.counters.processed, each.counters.replies) for each in stages]
    assert counters == [(count, 0)] * 3
    np.testing.assert_array_equal(got["number"], parcels["number"])
    np.testing.assert_array_equal(headers["correlation_id"], (2 << 32) + parcels["number"])
    replied = np.stack([headers["timestamp"]["physical"], headers["timestamp"]["logical"]], 1)
    times = [*got["times"].swapaxes(0, 1), replied]
    assert all(map(is_before, times, times[1:]))
    assert all(is_before(each[:-1], each[1:]) for each in times)


def test_two_actors_reply_into_one(module):
    values = np.arange(400, dtype=np.uint32)
    with doubler(module) as even, doubler(module) as odd, doubler(module) as last:
        even.connect(last, replies=True)
        odd.connect(last, replies=True)
        for start in range(0, 400, 40):
            even.send(values[start : start + 40 : 2], WAIT)
            odd.send(values[start + 1 : start + 40 : 2], WAIT)
        got = last.recv(400, WAIT) // 4
        assert len(even.recv()) == 0
    for parity in (0, 1):
        np.testing.assert_array_equal(got[got % 2 == parity], values[parity::2])


def test_a_handler_can_read_its_inbox_itself(module):
    with doubler(module) as source, module.ring("gather", block_size=2, queue_capacity=8) as sink:
        source.connect(sink, replies=True)
        source.send(list(range(1, 11)), WAIT)
        deadline = time.monotonic() + WAIT
        while source.counters.pending > 2 and time.monotonic() < deadline:
            time.sleep(0.001)
        sink.send()
        assert sink.recv(1, WAIT).tolist() == [[8, 2, 72]]
        source.drain(WAIT)
        sink.send(2)
        assert sink.recv(2, WAIT).tolist() == [[2, 18, 38], [0, 0, 0]]


def test_a_panic_downstream_reaches_the_sender(module):
    with doubler(module) as source, module.ring("look_up", k2k=True, queue_capacity=2) as sink:
        source.connect(sink, replies=True)
        with pytest.raises(rs2cu.KernelPanic, match="the index is 4"):
            source.send(np.arange(100, dtype=np.uint32), WAIT)
        assert sink.recv(2, WAIT).tolist() == [0, 2]
