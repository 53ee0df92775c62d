"""Leaving `with actor:` handles every queued message, or raises."""

import numpy as np
import pytest

import rs2cu

SOURCE = """
fn twice(ctx: &RingContext, msg: &u64) -> u64 { assert!(*msg != 13); *msg * 2 }
fn tally(ctx: &RingContext, msg: &u64, total: &mut [u64]) {
    if ctx.thread_id() == 0 { total[0] += *msg; }
}
"""


@pytest.fixture(scope="module")
def module(device):
    return rs2cu.load_source(SOURCE, device=device)


@pytest.fixture
def pipeline(module):
    total, options = np.zeros(1, np.uint64), {"block_size": 32, "k2k": True, "queue_capacity": 64}
    sink = module.ring("tally", bind={"total": total}, kernel_id=1, **options)
    source = module.ring("twice", kernel_id=2, **options)
    source.connect(sink, replies=True)
    yield source, sink, total
    source.stop()
    sink.stop()


@pytest.mark.parametrize("neighbour", ["stop", "pause"])
def test_a_neighbour_that_does_not_run_loses_no_message(pipeline, neighbour):
    source, sink, total = pipeline
    with sink:
        getattr(source, neighbour)()
        sink.send([1] * 1000)
    assert total[0] == 1000


def test_a_neighbours_panic_is_raised_only_once(pipeline):
    source, sink, total = pipeline
    with sink:
        sink.pause()
        sink.send([1] * 60)
        with pytest.raises(rs2cu.KernelPanic):
            source.send([13])
            source.drain()
    assert total[0] == 60


def test_a_paused_actor_handles_its_queue(pipeline):
    source, sink, total = pipeline
    with sink, source:
        source.pause()
        source.send([1] * 50)
    assert total[0] == 100


def test_replies_that_cannot_be_delivered_are_an_error(pipeline):
    source, sink, _ = pipeline
    sink.pause()
    with pytest.raises(rs2cu.ActorError, match=r"6 messages.*`tally`, which is paused"), source:
        source.send([1] * 70)
    assert (source.state, sink.counters.pending) == ("stopped", 64)


def test_a_paused_actor_whose_target_has_stopped_is_an_error(pipeline):
    source, sink, _ = pipeline
    with pytest.raises(rs2cu.ActorError, match=r"3 messages.*which has stopped"), source, sink:
        source.pause()
        source.send([1] * 3)


def test_replies_to_a_stopped_actor_are_an_error(pipeline):
    source, sink, _ = pipeline
    sink.stop()
    with pytest.raises(rs2cu.ActorError, match=r"5 replies of `twice` were lost.*`tally`"), source:
        source.send([1] * 5)
    assert (source.state, source.counters.dropped) == ("stopped", 5)


def test_replies_that_are_lost_downstream_are_reported_once(module, pipeline):
    middle, sink, _ = pipeline
    first = module.ring("twice", kernel_id=3, block_size=32, k2k=True)
    first.connect(middle, replies=True)
    sink.stop()
    with middle, pytest.raises(rs2cu.ActorError, match="2 replies"), first:
        first.send([1, 2])
