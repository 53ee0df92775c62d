"""Compares a ring actor's throughput and latency with those of one launch for each message."""

from __future__ import annotations

import argparse
import contextlib
import itertools
import statistics
import sys
import time
import timeit
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

import rs2cu
from benchmarks import tables

SOURCE = """
fn scramble(value: u64) -> u64 { value.wrapping_mul(0x9E37_79B9) >> 7 }

fn once(value: u64, reply: &mut u64) {
    if thread_idx_x() == 0 {
        *reply = scramble(value);
    }
}
"""
BLOCK = 32
MESSAGES, TRIPS = 100_000, 1000

LAUNCHES, ACTOR = "One launch for each message", "Actor"
_ACTORS: dict[str, dict[str, Any]] = {
    ACTOR: {"stages": 1},
    "Actor without envelope or clock": {"stages": 1, "envelope": False, "hlc": False},
    "Three actors in a row, queues of 16": {"stages": 3, "queue_capacity": 16},
}
CASES = (LAUNCHES, *_ACTORS)

Speed = tuple[float, float]
"""Messages a second, and the microseconds of a round trip."""


def scrambled(values: Any) -> Any:
    return values * np.uint64(0x9E3779B9) >> np.uint64(7)


def round_trip(action: Callable[[], object], trips: int) -> float:
    """Return the median microseconds of a warm call."""
    action()
    return statistics.median(timeit.repeat(action, repeat=trips, number=1)) * 1e6


def launches(module: rs2cu.Module, count: int, trips: int) -> Speed:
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

    latency, elapsed = round_trip(one, trips), timeit.timeit(many, number=1)
    assert replies.tolist() == scrambled(np.arange(count, dtype=np.uint64)).tolist()
    return count / elapsed, latency


def actors(module: rs2cu.Module, count: int, trips: int, stages: int, **ring: Any) -> Speed:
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
    return count / elapsed, latency


def measure(case: str, device: str, messages: int, trips: int) -> Speed:
    module = rs2cu.load_source(SOURCE, device=device)
    if case == LAUNCHES:
        return launches(module, max(1, messages // 10), trips)
    return actors(module, messages, trips, **_ACTORS[case])


def table(title: str, speeds: Mapping[str, Speed]) -> str:
    rows = [[case, f"{rate:,.0f}", f"{trip:.1f}"] for case, (rate, trip) in speeds.items()]
    return tables.table([title, "Messages a second", "Round trip, µs"], rows)


def main(argv: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.actors", description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--messages", type=int, default=MESSAGES)
    parser.add_argument("--trips", type=int, default=TRIPS)
    args = parser.parse_args(argv)
    speeds = {case: measure(case, args.device, args.messages, args.trips) for case in CASES}
    print(table(f"On `{args.device}`", speeds))
    return 0


if __name__ == "__main__":
    sys.exit(main())
