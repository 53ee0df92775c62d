"""The shim builds for the platforms that the tests do not run on."""

import subprocess
import sys

import pytest

import rs2cu
from rs2cu.runtime.cpu.compiler import SHIM, platform_flags
from rs2cu.runtime.cpu.source import host_source

SOURCE = """
#[kernel] fn k(x: f32, y: f64) {
    cuda_std::thread::sync_threads();
    assert!(x.sin().powf(x) < y.exp().mul_add(y, y) as f32, "{}", (x as u128) / (y as u128));
    println!("{}", x as f16);
}
"""


# A Linux library may have undefined symbols, so linking one proves nothing. zig would spend many
# seconds on building runtime libraries for it, and on its own `compiler_rt`.
@pytest.mark.parametrize(
    ("target", "system", "output", "magic"),
    [
        ("aarch64-macos", "darwin", "-rtlib=none", b"\xcf\xfa\xed\xfe"),
        ("aarch64-linux-gnu", "linux", "-c", b"\x7fELF"),
    ],
    ids=["macos", "linux"],
)
def test_the_runtime_and_a_kernel_build(target, system, output, magic, tmp_path):
    pytest.importorskip("ziglang")
    translation = rs2cu.transpile_source(SOURCE)
    # The sanitizer includes the scheduler, and its probes include the rest of the shim.
    sources = {
        "runtime": '#include "sanitizer.cpp"\n',
        "kernel": host_source(translation, translation.kernels[0], [4, 8], "probes.h"),
    }
    for name, source in sources.items():
        text, library = tmp_path / f"{name}.cpp", tmp_path / f"{name}.so"
        text.write_text(source, encoding="utf-8")
        command = [sys.executable, "-m", "ziglang", "cc", "-nostdlib++", "-target", target]
        command += [*platform_flags(system, "aarch64"), output, "-w", f"-I{SHIM}", text]
        done = subprocess.run([*command, "-o", library], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        assert library.read_bytes().startswith(magic)
