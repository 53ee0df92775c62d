"""Sets Rust kernels beside hand-written CUDA: static counts, and times where there is a GPU."""

from __future__ import annotations

import argparse
import sys

import rs2cu
from benchmarks import report, sass
from benchmarks.contenders import Contender, check, contenders
from benchmarks.workloads import WORKLOADS
from rs2cu.runtime.executor import why_no_gpu


def run(names: list[str], arch: str, *, static: bool) -> None:
    no_gpu = "--static was given" if static else why_no_gpu()
    device = "cpu" if no_gpu else "cuda"
    fields = {name: contenders(WORKLOADS[name], device) for name in names}
    for name, field in fields.items():
        for contender in field:
            check(contender, WORKLOADS[name], WORKLOADS[name].small[-1])
    print(f"Every kernel matches NumPy on the {'CPU' if no_gpu else 'GPU'}.\n")

    _count(fields, arch)
    if no_gpu:
        print(f"Times on a GPU are not measured: {no_gpu}.\n")
    else:
        _time(fields)


def _count(fields: dict[str, list[Contender]], arch: str) -> None:
    builds = {name: [each.compile(arch) for each in field] for name, field in fields.items()}
    print(f"### Registers / spilled bytes / stack bytes for {arch}\n\n{report.resources(builds)}")
    if not sass.find_nvdisasm():
        print("Instructions are not counted: pip install nvidia-cuda-nvdisasm.\n")
        return
    listings = {name: [sass.disassemble(b.cubin) for b in row] for name, row in builds.items()}
    print(f"### SASS instructions for {arch} (static counts, with the code that panics)\n")
    counts = {name: [len(each.instructions) for each in row] for name, row in listings.items()}
    print(report.ratios(counts, "d"))
    loops = {
        name: [loop[0] / loop[1] for each in row if (loop := each.hottest_loop())]
        for name, row in listings.items()
    }
    if loops := {name: row for name, row in loops.items() if len(row) == len(report.COLUMNS)}:
        print("### The hottest loop's instructions to each of float arithmetic (static counts)\n")
        print(report.ratios(loops, ".2f"))
    print(f"### Bits in a load from global memory\n\n{report.load_widths(listings)}")


def _time(fields: dict[str, list[Contender]]) -> None:
    from benchmarks import timing

    times, rates = {}, {}
    for name, field in fields.items():
        workload = WORKLOADS[name]
        problem = workload.problem(workload.large)
        times[name] = timing.milliseconds(workload, problem, field)
        if workload.passes:
            rates[name] = [timing.gigabytes(workload, problem) / ms * 1e3 for ms in times[name]]
    launches = timing.ROUNDS * timing.LAUNCHES
    print(f"### Milliseconds on {timing.gpu_name()} (median of {launches} warm launches)\n")
    print(report.ratios(times, ".3f"))
    copy = timing.copy_rate()
    print(f"### GB/s, and as a share of a device copy's {copy:.0f}\n")
    print(report.bandwidth(rates, copy))
    raw, ours = timing.launch_microseconds()
    print(f"A launch takes the host {ours:.1f} µs: {ours / raw:.2f} times RawKernel's {raw:.1f}.\n")


def main(argv: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("kernels", nargs="*", help=f"any of {', '.join(WORKLOADS)} (default: all)")
    parser.add_argument("--arch", default="sm_90", help="for the static counts (default: sm_90)")
    parser.add_argument("--static", action="store_true", help="leave the GPU alone")
    args = parser.parse_args(argv)
    if unknown := [name for name in args.kernels if name not in WORKLOADS]:
        parser.error(f"no such kernel: {', '.join(unknown)}")
    try:
        run(args.kernels or list(WORKLOADS), args.arch, static=args.static)
    except rs2cu.Error as error:
        print(error, file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
