"""Generates Rust programs, and checks that rs2cu computes what rustc does."""

from __future__ import annotations

import argparse
import sys
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from fuzz.batch import Batch, record, replay
from fuzz.oracle import has_rustc
from fuzz.search import failures, shrink
from fuzz.worker import Settings, Worker


def parse(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m fuzz", description=__doc__)
    add = parser.add_argument
    add("--programs", type=int, default=1000, metavar="N", help="how many (default: 1000)")
    add("--seed", type=int, default=0, metavar="S")
    add("--batch", type=int, default=50, metavar="N", help="programs to a compile (default: 50)")
    add("--device", default="cpu", help="cpu, under UBSan, or cuda (default: cpu)")
    add("--arch", default="sm_90", help="what NVRTC must build for, or none (default: sm_90)")
    add("--cxx", metavar="COMPILER", help="the C++ compiler, such as g++ or clang++")
    add("--optimized", action="store_true", help="build as for a user, and not under UBSan")
    add("--overflow-checks", action="store_true", help="give both compilers that flag")
    add("--shrink", type=int, default=300, metavar="N", help="attempts on each (default: 300)")
    add("--max-failures", type=int, default=5, metavar="N", help="when to stop (default: 5)")
    add("--save", type=Path, default=Path("build/fuzz"), metavar="DIR", help="where failures go")
    files = parser.add_mutually_exclusive_group().add_argument
    files("--record", type=Path, metavar="FILE", help="only save programs and rustc's results")
    files("--replay", type=Path, metavar="FILE", help="check those instead; needs no rustc")
    args = parser.parse_args(argv)
    if args.replay and not args.replay.is_file():
        parser.error(f"{args.replay} is not a file")
    if not args.replay and not has_rustc():
        parser.error("rustc is not on PATH; use --record where it is, and --replay here")
    if min(args.programs, args.batch) < 1:
        parser.error("--programs and --batch must be positive")
    return args


def generated(count: int, seed: int, size: int, overflow_checks: bool = False) -> Iterator[Batch]:
    # A replay needs no Hypothesis.
    from fuzz.generate.programs import draw_recipes, write_program

    recipes = draw_recipes(count, seed)
    for start in range(0, count, size):
        chosen = recipes[start : start + size]
        yield Batch([write_program(recipe, overflow_checks) for recipe in chosen])


def check(batches: Iterable[Batch], args: argparse.Namespace) -> int:
    arch = None if args.arch == "none" else args.arch
    settings = Settings(args.device, arch, cxx=args.cxx, optimized=args.optimized)
    started, programs, panics, failed = time.monotonic(), 0, 0, 0
    with Worker(settings) as worker:
        for batch in batches:
            for failure in failures(worker, batch):
                name = f"program {programs + failure.index}"
                if args.shrink and has_rustc():
                    failure = shrink(worker, failure, args.shrink)
                fault, case = failure.fault, failure.save(args.save)
                print(f"{name}, saved as {case}\n{fault.kind}: {fault.detail}\n", flush=True)
                failed += 1
                if failed >= args.max_failures:
                    print(f"stopped at {name}: {failed} failed")
                    return 1
            programs += len(batch.programs)
            panics += sum(run.panic_line is not None for runs in batch.expected for run in runs)
            seconds = time.monotonic() - started
            progress = f"{programs} programs, {panics} panics compared, {failed} failed"
            print(f"{progress}, {seconds:.0f} s", flush=True)
    return 1 if failed else 0


def main(argv: list[str] | None = None) -> int:
    args = parse(argv)
    batches = (
        replay(args.replay)
        if args.replay
        else generated(args.programs, args.seed, args.batch, args.overflow_checks)
    )
    if args.record:
        record(batches, args.record)
        print(f"recorded {args.programs} programs in {args.record}")
        return 0
    return check(batches, args)


if __name__ == "__main__":
    sys.exit(main())
