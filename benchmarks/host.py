"""What rs2cu costs on the host: building, growing sources, and kernels on the CPU.

Every figure is processor time, summed over threads and child processes, and the least of several
runs. Other work on the machine distorts that less than it does the time on a clock.
"""

from __future__ import annotations

import importlib.util
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import rs2cu
from benchmarks import report
from benchmarks.workloads import ROOT, WORKLOADS, assert_close

RUNS = 3
FOUR_KERNELS = ("saxpy", "grid_stride", "matmul_naive", "wave_step")
STATEMENTS = 100
KERNELS = 10
CPU_ELEMENTS = 2**24


@dataclass(frozen=True, slots=True)
class Row:
    """`ratio` is None if something that the measure needs is missing, which `detail` names."""

    measure: str
    detail: str
    ratio: float | None
    target: str


def rows(arch: str) -> Iterator[Row]:
    yield build(arch)
    yield from growth("statements", long_kernel, STATEMENTS)
    yield from growth("kernels", many_kernels, KERNELS)
    yield cpu_saxpy()
    yield cpu_reduction()


def seconds(work: Callable[[], object]) -> float:
    def now() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    times = []
    for _ in range(RUNS):
        start = now()
        work()
        times.append(now() - start)
    return min(times)


def build(arch: str) -> Row:
    measure, target = "`rs2cu build` of an edited four-kernel file, over nvcc", "at most 1.0"
    if not (nvcc := shutil.which("nvcc")):
        return Row(measure, "nvcc is missing", None, target)
    with tempfile.TemporaryDirectory() as work:

        def edit_and_build(command: Sequence[str], name: str, files: list[Path]) -> None:
            text = "".join(file.read_text(encoding="utf-8") for file in files)
            # A constant that no earlier build has seen, so that no cache has the result.
            Path(work, name).write_text(text.replace("4.0", f"{time.time() % 1e4:.3f}"), "utf-8")
            arguments = [*command, name, "--arch" if name == "k.rs" else "-arch", arch]
            subprocess.run([*arguments, "-o", "k.cubin"], cwd=work, check=True)

        four = [WORKLOADS[name] for name in FOUR_KERNELS]
        ours_command = [sys.executable, "-m", "rs2cu", "build"]
        ours = seconds(partial(edit_and_build, ours_command, "k.rs", [w.rust for w in four]))
        theirs = seconds(partial(edit_and_build, [nvcc, "-cubin"], "k.cu", [w.cuda for w in four]))
    return Row(measure, f"{ours:.2f} s / {theirs:.2f} s", ours / theirs, target)


def long_kernel(count: int, name: str = "long") -> str:
    """Arithmetic, branches, checked indexing and loops, each of which uses the step before."""
    forms = (
        "let v{n} = v{p} * 1.5 + x[i + {n}];",
        "let v{n} = if v{p} > {n}.0 {{ v{p} - 1.0 }} else {{ v{p}.abs() }};",
        "let mut v{n} = v{p}; for j in 0..i {{ v{n} += x[j + {n}]; }}",
        "let v{n} = v{p} + 1.0; y[i + {n}] = v{n};",
    )
    steps = "\n".join(forms[n % len(forms)].format(n=n + 1, p=n) for n in range(count))
    start = f"#[kernel]\npub fn {name}(x: &[f32], y: &mut [f32], i: usize, v0: f32) {{"
    return f"{start}\n{steps}\ny[i] = v{count};\n}}\n"


def many_kernels(count: int) -> str:
    return "".join(long_kernel(8, f"k{number}") for number in range(count))


def growth(what: str, source: Callable[[int], str], count: int) -> Iterator[Row]:
    def translate(text: str) -> list[str]:
        module = rs2cu.load_source(text, device="cpu")
        return [module[name].cuda for name in module.kernels]

    def peak_bytes(text: str) -> int:
        tracemalloc.start()
        translate(text)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    texts = source(count), source(10 * count)
    small, large = (seconds(partial(translate, text)) for text in texts)
    measure = f"{10 * count} {what} over {count}"
    yield Row(f"Time for {measure}", f"{large:.2f} s / {small:.2f} s", large / small, "at most 13")
    small, large = (peak_bytes(text) / 1e6 for text in texts)
    detail = f"{large:.1f} MB / {small:.1f} MB"
    yield Row(f"Memory for {measure}", detail, large / small, "at most 13")


def _cpu_seconds(name: str) -> float:
    workload = WORKLOADS[name]
    problem = workload.problem((CPU_ELEMENTS,))
    kernel = rs2cu.load(workload.rust, device="cpu")[name]
    launch = partial(kernel, problem.grid, problem.block, problem.args)
    expected = problem.expected()
    launch()
    assert_close(problem.args[problem.result], expected, problem.tolerance, name)
    return seconds(launch)


def cpu_saxpy() -> Row:
    x, y, a = WORKLOADS["saxpy"].problem((CPU_ELEMENTS,)).args
    ours, theirs = _cpu_seconds("saxpy"), seconds(lambda: y.__iadd__(a * x))
    detail = f"{ours * 1e3:.1f} ms / {theirs * 1e3:.1f} ms"
    return Row("CPU saxpy on 16M elements, over NumPy", detail, ours / theirs, "at most 1.0")


def cpu_reduction() -> Row:
    measure = "Numba's CUDA simulator over ours, for a thread of a block reduction"
    if importlib.util.find_spec("numba") is None:
        return Row(measure, "Numba is missing", None, "at least 5000")
    command = [sys.executable, "-m", "benchmarks.simulated"]
    environment = {**os.environ, "NUMBA_ENABLE_CUDASIM": "1"}
    theirs = float(subprocess.check_output(command, cwd=ROOT, env=environment))
    ours = _cpu_seconds("reduce_shared") / CPU_ELEMENTS
    return Row(
        measure, f"{theirs * 1e6:.0f} µs / {ours * 1e9:.0f} ns", theirs / ours, "at least 5000"
    )


def main() -> None:
    cells = [
        [
            row.measure,
            row.detail,
            "not measured" if row.ratio is None else f"{row.ratio:.2f}",
            row.target,
        ]
        for row in rows("sm_90")
    ]
    print("### On the host (processor time)\n")
    print(report.table(["measure", "figures", "ratio", "target"], cells))


if __name__ == "__main__":
    main()
