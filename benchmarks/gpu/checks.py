"""The jobs that check results: kernels, graphs, GPU tests, acceptance cases and the sanitizer."""

from __future__ import annotations

import json
import re
import runpy
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import rs2cu
from benchmarks import ROOT
from benchmarks.gpu.arrays import CUPY, PYTORCH, overwrite, require, to_gpu, to_host
from benchmarks.gpu.jobs import Job, Missing, Result, Settings
from benchmarks.implementations import implementations, transpiled
from benchmarks.workloads import WORKLOADS, assert_close
from fuzz.oracle import Call, run_kernel

SANITIZER_TOOLS = ("memcheck", "racecheck", "synccheck")

_USES_A_GPU = re.compile(r"\b(?:device|cupy|cuda_torch|mark\.gpu)\b")
_LEFT_TO_OTHER_STEPS = ("test_conformance.py", "test_on_simulated_gpu.py")
_MESSAGE_CHARACTERS = 1500


def kernel_jobs(settings: Settings) -> list[Job]:
    return [Job(name, check_kernel, [name]) for name in WORKLOADS]


def check_kernel(name: str) -> Result:
    """Launch each implementation of a workload on CuPy arrays, at each small size."""
    workload = WORKLOADS[name]
    # Without the pool, compute-sanitizer knows where each array ends.
    with require("cupy").cuda.using_allocator(None):
        for implementation in implementations(workload, "cuda"):
            for size in workload.small:
                problem = workload.problem(size)
                args, label = to_gpu(problem.args), f"{implementation.name}, size {size}"
                implementation.launch(problem, args)
                actual = to_host(args[problem.result])
                assert_close(actual, problem.expected(), problem.tolerance, label)
    return {}


def graph_jobs(settings: Settings) -> list[Job]:
    """PyTorch has no structured dtypes, which `nbody` needs."""
    pairs = [(name, library) for name in WORKLOADS for library in (CUPY, PYTORCH)]
    return [Job(", ".join(pair), check_graph, pair) for pair in pairs if pair != ("nbody", PYTORCH)]


def check_graph(name: str, library: str) -> Result:
    """Capture a warmed-up launch. It must not run then, and must run at each replay."""
    workload, synchronize = WORKLOADS[name], require("cupy").cuda.runtime.deviceSynchronize
    problem = workload.problem(workload.small[-1])
    args, initial = to_gpu(problem.args, library), problem.args[problem.result]
    implementation = transpiled(workload, "cuda", bounds_checks=True)
    implementation.launch(problem, args)
    overwrite(args[problem.result], initial)
    synchronize()
    replay = _capture(library, lambda: implementation.launch(problem, args))
    synchronize()
    assert_close(to_host(args[problem.result]), initial, 0, "the launch ran while it was captured")
    for _ in range(2):
        overwrite(args[problem.result], initial)
        replay()
        actual = to_host(args[problem.result])
        assert_close(actual, problem.expected(), problem.tolerance, "after a replay")
    return {}


def _capture(library: str, launch: Callable[[], None]) -> Any:
    """Capture `launch` as a user of that library would, and return a function that replays it."""
    if library == PYTORCH:
        torch = require("torch")
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            launch()
        return graph.replay
    cuda = require("cupy").cuda
    with cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture(cuda.runtime.streamCaptureModeGlobal)
        launch()
        return stream.end_capture().launch


def gpu_test_jobs(settings: Settings) -> list[Job]:
    """One job for each file that may have GPU tests. Those of the runtime come first."""
    files = [
        file.relative_to(ROOT)
        for file in (ROOT / "tests").rglob("test_*.py")
        if file.name not in _LEFT_TO_OTHER_STEPS
        and _USES_A_GPU.search(file.read_text(encoding="utf-8"))
    ]
    files.sort(key=lambda file: (file.parts[1] != "runtime", file))
    return [Job(file.as_posix(), run_tests, [file.as_posix()]) for file in files]


def run_tests(file: str) -> Result:
    require("pytest")
    with tempfile.TemporaryDirectory() as folder:
        results = Path(folder, "results.xml")
        options = ["-m", "gpu", "--require-gpu", "--tb=short", f"--junitxml={results}"]
        status = subprocess.call([sys.executable, "-m", "pytest", file, *options], cwd=ROOT)
        cases = list(ElementTree.parse(results).iter("testcase"))
    failures = [
        f"{case.get('name')}\n{(fault.text or '')[-_MESSAGE_CHARACTERS:]}"
        for case in cases
        for fault in (*case.iter("failure"), *case.iter("error"))
    ]
    if status not in (0, 5) and not failures:  # 5 means that the file has no GPU test.
        failures.append(f"pytest ended with status {status}")
    skips = [str(skip.get("message")) for case in cases for skip in case.iter("skipped")]
    passed = sum(len(case) == 0 for case in cases)
    return {
        "passed": passed,
        "skipped": len(skips),
        "failures": failures,
        "notes": sorted({*skips}),
    }


def case_jobs(settings: Settings) -> list[Job]:
    given = [job for folder in settings.case_folders for job in _cases_in(folder)]
    return [*_fixture_cases(), *given]


def _fixture_cases() -> list[Job]:
    """Those of real crates are left to their tests, which skip where the crates are missing."""
    jobs = _cases_in(ROOT / "fixtures")
    return [job for job in jobs if not job.name.startswith("fixtures/crates/")]


def _cases_in(folder: Path) -> list[Job]:
    """Find NAME.py or NAME.json beside NAME.rs or a crate NAME, here and one folder down.

    A case that only expects an error is left out, since it launches nothing.
    """
    return [
        Job(case.relative_to(folder.parent).with_suffix("").as_posix(), run_case, [str(case)])
        for pattern in ("*.py", "*/*.py", "*.json", "*/*.json")
        for case in sorted(folder.glob(pattern))
        if _source_of(case).exists()
        and (case.suffix == ".py" or re.search(rb'"(output|panic_line)"', case.read_bytes()))
    ]


def _source_of(case: Path) -> Path:
    return case.with_suffix("" if case.with_suffix("").is_dir() else ".rs")


def run_case(file: str) -> Result:
    """Call a script's `check(module)`, or compare the kernel `run` with what rustc did."""
    case = Path(file)
    if case.suffix == ".py":
        script = runpy.run_path(file)
        options = {"device": "cuda", **script.get("OPTIONS", {})}
        script["check"](rs2cu.load(_source_of(case), **options))
        return {}
    record = json.loads(case.read_text(encoding="utf-8-sig"))
    length = len(record["output"]) if "output" in record else record.get("output_len", 64)
    module = rs2cu.load(_source_of(case), device="cuda", fmad=False)
    outcome = run_kernel(module, Call(record.get("input", [0] * 64), length))
    wanted = {"panic_line": None, **record}
    failures = [
        f"{key} is {getattr(outcome, key)}, but rustc gives {wanted[key]}"
        for key in ("panic_line", "panic_message", "output")
        if wanted.get(key, getattr(outcome, key)) != getattr(outcome, key)
        and (key, wanted[key]) != ("panic_line", 0)  # rustc named a line of its own library.
    ]
    return {"failures": failures}


def sanitizer_jobs(settings: Settings) -> list[Job]:
    """Each tool on the benchmark kernels, and on the fixtures of every dialect."""
    scripts = [job for job in _fixture_cases() if job.arguments[0].endswith(".py")]
    return [
        Job(f"{tool}, {job.name}", run_sanitizer, [tool, job.command()])
        for tool in SANITIZER_TOOLS
        for job in (*kernel_jobs(settings), *scripts)
    ]


def run_sanitizer(tool: str, command: list[str]) -> Result:
    sanitizer = shutil.which("compute-sanitizer")
    if sanitizer is None:
        raise Missing("compute-sanitizer is not on PATH")
    options = ["--tool", tool, "--error-exitcode", "1", "--report-api-errors", "no"]
    # NVRTC's child process launches nothing, and the kill that ends it is no finding.
    options += ["--print-limit", "3", "--target-processes", "application-only"]
    done = subprocess.run(
        [sanitizer, *options, *command],
        cwd=ROOT,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )
    if "Device not supported" in done.stdout:
        raise Missing("compute-sanitizer does not support this device")
    is_clean = done.returncode == 0 and re.search(r"SUMMARY: 0 (errors|hazards)", done.stdout)
    return {"failures": [] if is_clean else [done.stdout[-2 * _MESSAGE_CHARACTERS :]]}
