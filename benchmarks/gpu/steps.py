"""The steps of the report, most important first. To add one, write its jobs and add a row here.

The tests rehearse every row on the simulated GPU.
"""

from benchmarks import actors
from benchmarks.gpu import checks, fuzzing, summaries, timing
from benchmarks.gpu.jobs import Step

STEPS = (
    Step(
        "kernels",
        "Benchmark kernels against NumPy",
        checks.kernel_jobs,
        rehearsed=["saxpy"],
        seconds=60,
    ),
    Step(
        "tests",
        "GPU tests",
        checks.gpu_test_jobs,
        rehearsed=["tests/integration/test_display.py"],
        seconds=240,
        job_seconds=240,
        processes=8,  # The actors' tests have time limits, and processes take turns on a GPU.
    ),
    Step(
        "times",
        "Kernel times",
        timing.kernel_jobs,
        rehearsed=["saxpy", "gemm"],
        seconds=360,
        processes=1,
        summarize=summaries.kernel_times,
    ),
    Step(
        "overhead",
        "Launch overhead",
        timing.overhead_jobs,
        rehearsed=["launches"],
        seconds=60,
        processes=1,
        summarize=summaries.launch_overhead,
    ),
    Step(
        "graphs",
        "Graph capture and replay",
        checks.graph_jobs,
        rehearsed=["saxpy, CuPy", "saxpy, PyTorch", "softmax, PyTorch"],
        seconds=60,
    ),
    Step(
        "cases",
        "Acceptance cases",
        checks.case_jobs,
        rehearsed=["fixtures/language/panic_stencil_index", "fixtures/simt/nvptx_signed"],
        seconds=150,
    ),
    Step(
        "sanitizer",
        "compute-sanitizer",
        checks.sanitizer_jobs,
        rehearsed=["racecheck, saxpy"],
        seconds=180,
        job_seconds=90,
    ),
    Step("launch-fuzz", "Generated launches", fuzzing.launch_jobs, rehearsed=["0"], seconds=120),
    Step(
        "language-fuzz",
        "Generated programs",
        fuzzing.language_jobs,
        rehearsed=["0"],
        seconds=120,
        job_seconds=240,
    ),
    Step(
        "actors",
        "Actor throughput",
        timing.actor_jobs,
        rehearsed=[actors.LAUNCHES, actors.ACTOR],
        seconds=60,
        processes=1,
        summarize=summaries.actor_speeds,
    ),
)
