"""A ring actor beside one launch for each message: messages a second, and a round trip's time."""

from __future__ import annotations

import argparse
import contextlib
import itertools
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import rs2cu
from benchmarks.tables import table
from rs2cu.runtime.executor import why_no_gpu

SOURCE = """
fn scramble(value: u64) -> u64 { value.wrapping_mul(0x9E37_79B9) >> 7 }

fn once(value: u64, reply: &mut u64) {
    if thread_idx_x() == 0 {
        *reply = scramble(value);
    }
}
"""
BLOCK = 32


def scrambled(values: Any) -> Any:
    return values * np.uint64(0x9E3779B9) >> np.uint64(7)


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def round_trip(action: Callable[[], object], trips: int) -> str:
    """The median, in microseconds."""
    action()
    return f"{statistics.median(seconds(action) for _ in range(trips)) * 1e6:.1f}"


def launches(module: rs2cu.Module, count: int, trips: int) -> list[str]:
    """For the rate, nothing waits between launches. A round trip reads its reply on the host."""
    arrays: Any = np
    if module.device != "cpu":
        import cupy

        arrays = cupy
    kernel, replies = module["once"], arrays.zeros(count, np.uint64)
    slots = [replies[n : n + 1] for n in range(count)]

    def one() -> object:
        kernel(1, BLOCK, (1, slots[0]))
        return slots[0].item()

    def many() -> None:
        for value, slot in enumerate(slots):
            kernel(1, BLOCK, (value, slot))
        module.synchronize()

    latency, elapsed = round_trip(one, trips), seconds(many)
    assert replies.tolist() == scrambled(np.arange(count, dtype=np.uint64)).tolist()
    return [f"{count / elapsed:,.0f}", latency]


def actors(module: rs2cu.Module, count: int, trips: int, stages: int, **ring: Any) -> list[str]:
    values = wanted = np.arange(count, dtype=np.uint64)
    with contextlib.ExitStack() as stack:
        chain: list[rs2cu.Actor] = []
        for _ in range(stages):
            actor = module.ring("scramble", block_size=BLOCK, k2k=stages > 1, **ring)
            chain.append(stack.enter_context(actor))
            wanted = scrambled(wanted)
        for source, target in itertools.pairwise(chain):
            source.connect(target, replies=True)

        def exchange(messages: Any) -> Any:
            chain[0].send(messages)
            return chain[-1].recv(len(messages))

        latency = round_trip(lambda: exchange(values[:1]), trips)
        start = time.perf_counter()
        replies = exchange(values)
        elapsed = time.perf_counter() - start
    np.testing.assert_array_equal(replies, wanted)
    return [f"{count / elapsed:,.0f}", latency]


def measure(device: str, count: int, trips: int) -> str:
    module = rs2cu.load_source(SOURCE, device=device)
    rows = [
        ["One launch for each message", *launches(module, max(1, count // 10), trips)],
        ["Actor", *actors(module, count, trips, 1)],
        [
            "Actor without envelope or clock",
            *actors(module, count, trips, 1, envelope=False, hlc=False),
        ],
        [
            "Three actors in a row, queues of 16",
            *actors(module, count, trips, 3, queue_capacity=16),
        ],
    ]
    return table([f"On `{device}`", "Messages a second", "Round trip, µs"], rows)


def main(argv: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.actors", description=__doc__)
    parser.add_argument("--device", action="append", help="default: the CPU, and a GPU if any")
    parser.add_argument("--messages", type=int, default=100_000)
    parser.add_argument("--trips", type=int, default=1000)
    args = parser.parse_args(argv)
    no_gpu = "" if args.device else why_no_gpu()
    for device in args.device or ["cpu", "cuda"][: 1 if no_gpu else 2]:
        print(measure(device, args.messages, args.trips), flush=True)
    if no_gpu:
        print(f"A GPU is not measured: {no_gpu}.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
