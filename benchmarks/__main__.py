"""Sets Rust kernels beside hand-written CUDA, and ends with a verdict on each target."""

from __future__ import annotations

import argparse
import itertools
import os
import platform
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import rs2cu
from benchmarks import host, page, static_counts, tables, timing
from benchmarks.implementations import check, implementations
from benchmarks.tables import Section, Target
from benchmarks.workloads import WORKLOADS
from rs2cu.runtime.executor import why_no_gpu


def measure(names: list[str], arch: str, *, static: bool) -> Iterator[tuple[str, Section]]:
    """With no names, every kernel is measured, and then the host."""
    no_gpu = "--static was given" if static else why_no_gpu()
    device = "cpu" if no_gpu else "cuda"
    by_kernel = {name: implementations(WORKLOADS[name], device) for name in names or WORKLOADS}
    for name, compared in by_kernel.items():
        for implementation, size in itertools.product(compared, WORKLOADS[name].small):
            check(implementation, WORKLOADS[name], size)
    print(f"Every kernel matches NumPy on the {'CPU' if no_gpu else 'GPU'}.\n")

    yield "static", static_counts.measure(by_kernel, arch)
    yield "GPU", timing.unmeasured(no_gpu) if no_gpu else timing.measure(by_kernel)
    if not (names or static):
        targets = [Target.bounded(x.measure, x.target, x.ratio, x.detail) for x in host.rows(arch)]
        yield "host", Section(targets, [f"Measured on {_processor()}."])


def _processor() -> str:
    """Linux names the model in a file, and other systems tell Python."""
    info = Path("/proc/cpuinfo")
    model = info.exists() and re.search(r"model name\s*: (.+)", info.read_text(encoding="utf-8"))
    name = model[1] if model else platform.processor() or platform.machine()
    return f"{os.cpu_count()} cores ({name})"


def main(argv: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("kernels", nargs="*", help=f"any of {', '.join(WORKLOADS)} (default: all)")
    parser.add_argument("--arch", default="sm_90", help="for the static counts (default: sm_90)")
    parser.add_argument("--static", action="store_true", help="time nothing")
    parser.add_argument("--write", action="store_true", help="update docs/reference/performance.md")
    args = parser.parse_args(argv)
    if unknown := [name for name in args.kernels if name not in WORKLOADS]:
        parser.error(f"no such kernel: {', '.join(unknown)}")
    if args.write and args.kernels:
        parser.error("--write needs every kernel, so name none")
    sections = {}
    try:
        for name, section in measure(args.kernels, args.arch, static=args.static):
            sections[name] = section
            if section.paragraphs:
                print(tables.paragraphs(section.paragraphs), flush=True)
    except rs2cu.Error as error:
        print(error, file=sys.stderr)
        return 1
    print(
        tables.verdicts([target for section in sections.values() for target in section.targets]),
        end="",
    )
    if args.write:
        page.write(sections)
    return 0


if __name__ == "__main__":
    sys.exit(main())
