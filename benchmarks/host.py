"""What rs2cu costs on the host: building, growing sources, and kernels on the CPU.

A figure is the least of several runs. Unless it says otherwise it is processor time, summed over
threads and child processes, which other work on the machine distorts less than time on a clock.
"""

from __future__ import annotations

import importlib.util
import os
import platform
import re
import resource
import shutil
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import rs2cu
from benchmarks import ROOT
from benchmarks.tables import Section, Target
from benchmarks.workloads import WORKLOADS, assert_close
from rs2cu.session import Session
from rs2cu.typemap.abi.request import CompileRequest

RUNS = 3
FOUR_KERNELS = ("saxpy", "grid_stride", "matmul_naive", "wave_step")
STATEMENTS = 100
KERNELS = 10
CPU_ELEMENTS = 2**24

_RELOAD = """import pathlib, resource, rs2cu, sys, time
source = pathlib.Path("src/lib.rs")
for old, new in (("38", "39"), ("39", "40")):
    source.write_text(source.read_text().replace(old, new))
    start = time.process_time()
    rs2cu.load(".")["run"].cuda
    print(time.process_time() - start)
unit = 1 if sys.platform == "darwin" else 1024
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
print(peak / 1e9)
"""


def measure(arch: str) -> Section:
    targets = [
        *build(arch),
        *dependencies(),
        *growth("statements", long_kernel, STATEMENTS),
        *growth("kernels", many_kernels, KERNELS),
        cpu_saxpy(),
        cpu_reduction(),
    ]
    return Section(targets, [f"Measured on {_processor()}."])


def _processor() -> str:
    """Linux names the model in a file, and other systems tell Python."""
    info = Path("/proc/cpuinfo")
    model = info.exists() and re.search(r"model name\s*: (.+)", info.read_text(encoding="utf-8"))
    name = model[1] if model else platform.processor() or platform.machine()
    return f"{os.cpu_count()} cores ({name})"


def times(work: Callable[[], object]) -> tuple[float, float]:
    """Return the processor time and the elapsed time of a call, in seconds."""

    def now() -> tuple[float, float]:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime, time.perf_counter()

    start = now()
    work()
    end = now()
    return end[0] - start[0], end[1] - start[1]


def seconds(work: Callable[[], object]) -> float:
    return min(times(work)[0] for _ in range(RUNS))


def build(arch: str) -> Iterator[Target]:
    measure, target = "`rs2cu build` of an edited four-kernel file, over nvcc", "at most 1.5"
    measures = measure, f"{measure}, on the clock"
    if not (nvcc := shutil.which("nvcc")):
        yield from (Target(each, target, "nvcc is missing") for each in measures)
        return
    with tempfile.TemporaryDirectory() as work:
        # An installed package has its bytecode, which here the first run writes.
        environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", "RS2CU_CACHE_DIR": work}

        def edit_and_build(command: Sequence[str], name: str, files: list[Path]) -> None:
            text = "".join(file.read_text(encoding="utf-8") for file in files)
            # A constant that no earlier build has seen, so that no cache has the result.
            Path(work, name).write_text(text.replace("4.0", f"{time.time() % 1e4:.3f}"), "utf-8")
            arguments = [*command, name, "--arch" if name == "k.rs" else "-arch", arch]
            subprocess.run([*arguments, "-o", "k.cubin"], cwd=work, env=environment, check=True)

        four = [WORKLOADS[name] for name in FOUR_KERNELS]
        ours_command = [sys.executable, "-m", "rs2cu", "build"]
        builds = (
            partial(edit_and_build, ours_command, "k.rs", [w.rust for w in four]),
            partial(edit_and_build, [nvcc, "-cubin"], "k.cu", [w.cuda for w in four]),
        )
        # The two alternate, so that a change in the machine's load favours neither.
        runs = [[times(each) for each in builds] for _ in range(2 * RUNS)]
    for kind, name in enumerate(measures):
        ours, theirs = (min(run[side][kind] for run in runs) for side in (0, 1))
        yield Target.bounded(name, target, ours / theirs, f"{ours:.2f} s / {theirs:.2f} s")


def dependencies() -> Iterator[Target]:
    """Translate a kernel that uses sha2, which comes from Debian's `librust-sha2-dev`."""
    measures = {
        "`rs2cu transpile` of a sha2 kernel, over a cold `cargo build --release`": "at most 1.0",
        "The same after an edit, over the first": "at most 0.33",
        "`load` of it after an edit, over the first in that process": "at most 0.33",
        "Its peak memory, in GB": "at most 1.0",
    }
    cargo = shutil.which("cargo")
    if not (cargo and any(Path("/usr/share/cargo/registry").glob("sha2-0.10*"))):
        yield from (Target(*each, "Cargo or sha2 is missing") for each in measures.items())
        return
    runs = [_sha2_figures(cargo) for _ in range(RUNS)]
    theirs, cold, edited, loaded, reloaded, peak = map(min, zip(*runs, strict=True))
    pairs = (cold, theirs), (edited, cold), (reloaded, loaded)
    results = [(a / b, f"{a:.2f} s / {b:.2f} s") for a, b in pairs] + [(peak, "")]
    for (name, wanted), (ratio, detail) in zip(measures.items(), results, strict=True):
        yield Target.bounded(name, wanted, ratio, detail)


def _sha2_figures(cargo: str) -> tuple[float, ...]:
    with tempfile.TemporaryDirectory() as work:
        crate = shutil.copytree(ROOT / "fixtures/crates/sha2", Path(work, "sha2"))
        shutil.copytree(ROOT / "fixtures/crates/.cargo", Path(work, ".cargo"))
        environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", "RS2CU_CACHE_DIR": work}
        environment["CARGO_TARGET_DIR"] = f"{work}/target"
        run = partial(subprocess.run, cwd=crate, env=environment, check=True, capture_output=True)
        source = crate / "src/lib.rs"
        text = source.read_text(encoding="utf-8")
        source.write_text(text.replace("#[kernel]", ""), encoding="utf-8")
        figures = [times(lambda: run([cargo, "build", "--release", "--offline"]))[0]]
        for length in ("37", "38"):
            source.write_text(text.replace("37", length), encoding="utf-8")
            figures.append(times(lambda: run([sys.executable, "-m", "rs2cu", "transpile", "."]))[0])
        return *figures, *map(float, run([sys.executable, "-c", _RELOAD]).stdout.split())


def long_kernel(count: int, name: str = "long") -> str:
    """Write a kernel of arithmetic, branches, indexing and loops, in one chain of dependencies."""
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


def growth(what: str, source: Callable[[int], str], count: int) -> Iterator[Target]:
    def translate(text: str) -> list[str]:
        session = Session.from_text(text, {})  # which, unlike a module, has no cache
        return [session.translate([CompileRequest(info.name)]).cuda for info in session.kernels()]

    def peak_bytes(text: str) -> int:
        tracemalloc.start()
        translate(text)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    texts = source(count), source(10 * count)
    small, large = (seconds(partial(translate, text)) for text in texts)
    measure = f"{10 * count} {what} over {count}"
    detail = f"{large:.2f} s / {small:.2f} s"
    yield Target.bounded(f"Time for {measure}", "at most 13", large / small, detail)
    small, large = (peak_bytes(text) / 1e6 for text in texts)
    detail = f"{large:.1f} MB / {small:.1f} MB"
    yield Target.bounded(f"Memory for {measure}", "at most 13", large / small, detail)


def _cpu_seconds(name: str) -> float:
    workload = WORKLOADS[name]
    problem = workload.problem((CPU_ELEMENTS,))
    kernel = rs2cu.load(workload.rust, device="cpu")[name]
    launch = partial(kernel, problem.grid, problem.block, problem.args)
    expected = problem.expected()
    launch()
    assert_close(problem.args[problem.result], expected, problem.tolerance, name)
    return seconds(launch)


def cpu_saxpy() -> Target:
    x, y, a = WORKLOADS["saxpy"].problem((CPU_ELEMENTS,)).args
    ours, theirs = _cpu_seconds("saxpy"), seconds(lambda: y.__iadd__(a * x))
    detail = f"{ours * 1e3:.1f} ms / {theirs * 1e3:.1f} ms"
    measure = "CPU saxpy on 16M elements, over NumPy"
    return Target.bounded(measure, "at most 1.0", ours / theirs, detail)


def cpu_reduction() -> Target:
    measure = "Numba's CUDA simulator over ours, for a thread of a block reduction"
    if importlib.util.find_spec("numba") is None:
        return Target(measure, "at least 5000", "Numba is missing")
    command = [sys.executable, "-m", "benchmarks.numba_simulator"]
    environment = {**os.environ, "NUMBA_ENABLE_CUDASIM": "1"}
    theirs = float(subprocess.check_output(command, cwd=ROOT, env=environment))
    ours = _cpu_seconds("reduce_shared") / CPU_ELEMENTS
    detail = f"{theirs * 1e6:.0f} µs / {ours * 1e9:.0f} ns"
    return Target.bounded(measure, "at least 5000", theirs / ours, detail)
