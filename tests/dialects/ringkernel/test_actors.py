"""The host API of one actor. Every wait has a timeout, and every actor is in a `with`."""

import subprocess
import sys
import threading

import numpy as np
import pytest

import rs2cu
from support.paths import ROOT

SOURCE = ROOT / "fixtures" / "ringkernel" / "actors.rs"
WAIT = 20


@pytest.fixture(scope="module")
def module(device):
    return rs2cu.load(SOURCE, device=device)


def doubler(module, **more):
    return module.ring("double", queue_capacity=16, block_size=2, kernel_id=7, node_id=9, **more)


def numbers(count):
    return np.arange(count, dtype=np.uint32)


def jobs(module, numbers, trails):
    batch = np.zeros(len(numbers), module.dtype("Job"))
    batch["number"], batch["trail"] = numbers, trails
    return batch


def crc32c(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    return crc ^ 0xFFFFFFFF


@pytest.mark.simulated
def test_one_call_moves_more_than_the_queues_hold(module):
    with doubler(module) as actor:
        actor.send(numbers(1000), WAIT)
        actor.send([5, 6], WAIT)
        actor.send(7, WAIT)
        assert actor.recv(3, WAIT).tolist() == [0, 2, 4]
        assert actor.recv(1000, WAIT).tolist() == [*range(6, 2000, 2), 10, 12, 14]
        assert actor.recv().tolist() == []
        assert (actor.counters.sent, actor.counters.processed) == (1003, 1003)
    assert actor.state == "stopped"
    with pytest.raises(rs2cu.ActorError, match="has stopped"):
        actor.send(1)


def test_threads_send_and_receive_at_once(module):
    with doubler(module) as actor:
        senders = [
            threading.Thread(target=actor.send, args=(numbers(1500) * 2 + parity, WAIT))
            for parity in (0, 1)
        ]
        for sender in senders:
            sender.start()
        got = np.concatenate([actor.recv(100, WAIT) for _ in range(30)]) // 2
        for sender in senders:
            sender.join(WAIT)
    for parity in (0, 1):
        np.testing.assert_array_equal(got[got % 2 == parity], numbers(1500) * 2 + parity)


def test_a_timeout_loses_nothing(module):
    with doubler(module, start=False) as actor:
        assert actor.state == "paused"
        with pytest.raises(rs2cu.ActorTimeout, match="sent 16 of 20") as full:
            actor.send(numbers(20), timeout=0.05)
        assert (full.value.sent, actor.counters.pending, actor.counters.processed) == (16, 16, 0)
        actor.start()
        actor.drain(WAIT)
        with pytest.raises(TimeoutError, match="16 of 20 replies") as short:
            actor.recv(20, timeout=0.05)
        assert short.value.received == actor.counters.replies == 16
        actor.pause(WAIT)
        actor.send(numbers(20)[16:], WAIT)
        with pytest.raises(rs2cu.ActorTimeout, match="paused"):
            actor.drain(0.05)
        actor.resume()
        np.testing.assert_array_equal(actor.recv(20, WAIT), numbers(20) * 2)


def test_envelopes(module):
    assert crc32c(b"123456789") == 0xE3069283
    with doubler(module) as actor:
        sent = np.zeros(5, actor.header_dtype)
        sent["magic"], sent["version"], sent["payload_size"] = 0x52494E474B45524E, 1, 4
        sent["message_id"], sent["message_type"], sent["priority"] = 100 + np.arange(5), 40, 2
        sent["source_kernel"], sent["timestamp"] = 3, (1000, 50, 0)
        sent["correlation_id"][4] = 77
        sent["magic"][1], sent["version"][2], sent["payload_size"][3] = 0xCAFEBABE, 2, 65537
        actor.send(numbers(5), WAIT, headers=sent)
        replies, got = actor.recv(2, WAIT, headers=True)
        assert (actor.counters.malformed, actor.counters.processed) == (3, 2)
    assert replies.tolist() == [0, 8]
    assert got["message_id"].tolist() == [100 + 2**32, 104 + 2**32]
    assert got["correlation_id"].tolist() == [100, 77]
    assert got["checksum"].tolist() == [crc32c(reply.tobytes()) for reply in replies]
    assert got["timestamp"].tolist() == [(1000, 52, 9), (1000, 54, 9)]
    fields = ["source_kernel", "dest_kernel", "message_type", "priority", "payload_size"]
    assert got[fields].tolist() == [(7, 3, 41, 2, 4)] * 2


def test_slots_without_envelope_or_alignment(module):
    bare = {"envelope": False, "hlc": False, "message_size": 5, "response_size": 4}
    with doubler(module, **bare) as actor:
        actor.send(numbers(40) << 20, WAIT)
        np.testing.assert_array_equal(actor.recv(40, WAIT), numbers(40) << 21)


def test_an_early_return_holds_up_no_barrier(module):
    terms, sums = numbers(128) + 1, np.zeros(6, np.uint32)
    with module.ring("block_sum", bind={"terms": terms, "sums": sums, "count": 45}) as actor:
        actor.send(jobs(module, range(6), range(1, 7)), WAIT)
        assert actor.recv(6, WAIT).tolist() == [22, 0] * 3
        assert sums.tolist() == [(1035 - n % 2) * (n + 1) for n in range(6)]


@pytest.mark.simulated
def test_bound_arrays_are_shared_both_ways(module):
    field = np.full(100, 64, np.float32)
    with module.ring("decay", bind={"field": field, "dt": 0.5, "n": 99}) as actor:
        actor.send(2, WAIT)
        assert actor.recv(2, WAIT).tolist() == [0, 1]
        assert field.tolist() == [16] * 99 + [64]
        field[0] = 4
        actor.send()
    assert field[:2].tolist() == [2, 8]


def test_a_message_follows_the_work_on_pytorchs_stream(cuda_torch):
    torch, module = cuda_torch, rs2cu.load(SOURCE, device="cuda")
    fill = rs2cu.load_source("#[kernel] fn k(x: &mut [f32]) { x[0] = 64.0; }", device="cuda")["k"]
    field = torch.zeros(1, device="cuda")
    with module.ring("decay", bind={"field": field, "dt": 0.5, "n": 1}) as actor:
        with torch.cuda.stream(torch.cuda.Stream()):
            fill(1, 1, (field,))
            actor.send(1, WAIT)
        actor.recv(1, WAIT)
    torch.cuda.synchronize()
    assert field.tolist() == [32]


@pytest.mark.hardware("it runs CuPy's own kernels")
def test_a_running_actor_blocks_no_other_cuda_work(cupy):
    module = rs2cu.load(SOURCE, device="cuda")
    field = cupy.zeros(100, cupy.float32)
    with module.ring("decay", bind={"field": field, "dt": 0.5, "n": 100}) as actor:
        for value in (8, 32):
            field[:] = value
            actor.send(2, WAIT)
            actor.recv(2, WAIT)
            cupy.cuda.runtime.deviceSynchronize()
            assert float(cupy.cumsum(field)[-1]) == 25 * value


def test_state_starts_at_zero_and_a_handler_can_end_the_kernel(module):
    with module.ring("running_total", queue_capacity=8, block_size=4) as actor:
        actor.send(jobs(module, [1, 2, 3, 4], [0, 0, 8, 0]), WAIT)
        with pytest.raises(rs2cu.ActorError, match="has stopped: 3 of 4"):
            actor.recv(4, WAIT)
        assert (actor.state, actor.counters.pending) == ("stopped", 1)
        assert actor.recv().tolist() == [1, 3, 6]


@pytest.mark.simulated
def test_a_panic_is_raised_and_earlier_replies_are_kept(module):
    with module.ring("look_up") as actor:
        actor.send([2, 1, 3, 0], WAIT)
        with pytest.raises(rs2cu.KernelPanic, match="the len is 3 but the index is 3") as panic:
            actor.recv(3, WAIT)
        assert "table[*index" in SOURCE.read_text().splitlines()[panic.value.line - 1]
        assert panic.value.thread == (37, 0, 0)
        assert actor.recv(2, WAIT).tolist() == [2, 1]
        with pytest.raises(rs2cu.KernelPanic):
            actor.send(0, WAIT)
    with pytest.raises(rs2cu.KernelPanic), module.ring("look_up") as actor:
        actor.send(9, WAIT)


def test_a_handler_waits_for_room_and_an_exception_stops_it(module):
    with pytest.raises(KeyError), module.ring("count_down", queue_capacity=4) as actor:
        actor.send([50, 0, 2], WAIT)
        assert actor.recv(52, WAIT).tolist() == [*range(49, -1, -1), 1, 0]
        actor.send(1000, WAIT)
        actor.recv(1, WAIT)
        raise KeyError
    assert actor.state == "stopped"
    left = actor.recv().tolist()
    assert left == list(range(998, 998 - len(left), -1))
    assert len(left) + actor.counters.dropped == 999


def test_each_thread_has_the_clock_to_itself(module):
    with module.ring("clock_readings", node_id=5) as actor:
        actor.send(2**60, WAIT)
        # Its headers are read, so the host's own clock must be put back for the other tests.
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("rs2cu.runtime.actors.queues._clock._time", (0, 0))
            [readings], [header] = actor.recv(1, WAIT, headers=True)
    assert readings.tolist() == [1, 2**60, 1, 5]
    assert header["timestamp"].tolist() == (2**60, 2, 5)


def test_mistakes_are_named(module):
    field = np.zeros(4, np.float32)
    with pytest.raises(rs2cu.LaunchError, match="nothing is bound to `dt: f32` of `decay`"):
        module.ring("decay", bind={"field": field, "n": 4})
    with pytest.raises(rs2cu.LaunchError, match="no parameter `gain`"):
        module.ring("double", bind={"gain": 2})
    with pytest.raises(rs2cu.LaunchError, match=r"`field`.*float32.*float64"):
        module.ring("decay", bind={"field": np.zeros(4), "dt": 1, "n": 4})
    with pytest.raises(rs2cu.LaunchError, match=r"module\.ring"):
        module["look_up"](1, 1, ())
    with pytest.raises(rs2cu.Error, match="power of 2"):
        module.ring("look_up", queue_capacity=100)
    with doubler(module) as actor:
        with pytest.raises(rs2cu.LaunchError, match=r"uint32.*float64"):
            actor.send(np.zeros(3))
        with pytest.raises(rs2cu.LaunchError, match="k2k=True"):
            actor.connect(actor)


def test_interrupt_and_exit_stop_the_kernel(device):
    script = f"""
import signal, rs2cu
module = rs2cu.load({str(SOURCE)!r}, device={device!r})
waiting = module.ring("count_down", queue_capacity=4)
signal.signal(signal.SIGALRM, signal.default_int_handler)
try:
    signal.setitimer(signal.ITIMER_REAL, 0.2)
    waiting.recv(1)
except KeyboardInterrupt:
    print(waiting.state)
blocked = module.ring("count_down", queue_capacity=4)
blocked.send(10_000)
blocked.recv(1, {WAIT})
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, timeout=90
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, "stopped\n", "")
