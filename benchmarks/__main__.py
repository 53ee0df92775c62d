"""Sets Rust kernels beside hand-written CUDA: static counts, and times where there is a GPU."""

from __future__ import annotations

import argparse
import sys

import rs2cu
from benchmarks import report, sass
from benchmarks.contenders import check, contenders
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

    builds = {name: [each.compile(arch) for each in field] for name, field in fields.items()}
    print(f"### SASS instructions for {arch} (static counts, with the code that panics)\n")
    if sass.find_nvdisasm():
        counts = {
            name: [len(sass.instructions(build.cubin)) for build in row]
            for name, row in builds.items()
        }
        print(report.ratios(counts, "d"))
    else:
        print("Not counted: nvdisasm is missing (pip install nvidia-cuda-nvdisasm).\n")
    print(f"### Registers / spilled bytes / stack bytes for {arch}\n\n{report.resources(builds)}")

    if no_gpu:
        print(f"Times are not measured: {no_gpu}.")
        return
    from benchmarks import timing

    launches = timing.ROUNDS * timing.LAUNCHES
    print(f"### Milliseconds on {timing.gpu_name()} (median of {launches} warm launches)\n")
    times = {name: timing.milliseconds(WORKLOADS[name], field) for name, field in fields.items()}
    print(report.ratios(times, ".3f"))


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
