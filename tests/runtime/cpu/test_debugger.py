"""With `lineinfo=True`, gdb stops at Rust lines."""

import shutil
import subprocess
import sys

import pytest

SOURCE = """\
#[inline(never)]
fn square(x: i32) -> i32 {
    x * x
}
#[kernel]
fn run(out: &mut [i32], base: i32) {
    let total = square(base) + out[1];
    cuda_std::thread::sync_threads();
    out[0] = total;
    out[1] = total + 1;
}
"""
SCRIPT = """
import numpy, rs2cu
rs2cu.load("k.rs", device="cpu", lineinfo=True)["run"](1, 1, (numpy.ones(2, "i4"), 7))
"""


@pytest.mark.skipif(not shutil.which("gdb"), reason="needs gdb")
def test_breakpoints_backtraces_and_variables(tmp_path):
    (tmp_path / "k.rs").write_text(SOURCE)
    steps = ["set breakpoint pending on", "break k.rs:3", "break k.rs:9", "run", "backtrace 2"]
    steps += ["continue", "print total", "continue"]
    command = ["gdb", "-batch", "-nx", *(f"-ex={step}" for step in steps)]
    command += ["--args", sys.executable, "-c", SCRIPT]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)
    if "ptrace" in done.stderr:
        pytest.skip("this machine forbids debuggers")
    for expected in ("(x=7) at", "3\t    x * x", "k.rs:7", "9\t    out[0] = total;", "$1 = 50"):
        assert expected in done.stdout, done.stdout + done.stderr
    assert "exited normally" in done.stdout
