"""Runs the tests marked `simulated` through the real CuPy, in processes of their own.

The simulator cannot be taken out of a process again, and other tests need one without a GPU.
"""

import re
import subprocess
import sys

import pytest

from support.gpu_plugin import FIXTURES
from support.paths import ROOT

_USES = re.compile(rf"mark\.simulated|[(,]\s*(?:{'|'.join(FIXTURES)})[,)]")
FILES = [
    file.relative_to(ROOT / "tests")
    for file in sorted((ROOT / "tests").rglob("test_*.py"))
    if _USES.search(file.read_text(encoding="utf-8"))
]
# The benchmarks take about as long as all the rest, so they get their own process.
GROUPS = {
    "benchmarks": [file for file in FILES if file.parts[0] == "benchmarks"],
    "launches": [file for file in FILES if file.parts[0] != "benchmarks"],
}


@pytest.mark.parametrize("group", GROUPS)
def test_simulated_tests_pass_and_exit_cleanly(group):
    pytest.importorskip("cupy", reason="CuPy is not installed")
    command = [sys.executable, "-m", "pytest", "-q", "--tb=short", "--simulate-gpu"]
    command += ["--require-gpu", "-m", "simulated", *GROUPS[group]]
    done = subprocess.run(command, cwd=ROOT / "tests", capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Exception ignored" not in done.stderr
