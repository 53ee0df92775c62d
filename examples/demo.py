"""The whole job on one kernel: transpile it, compile it with NVRTC, launch it and check it."""

from pathlib import Path

import numpy as np

import rs2cu

SOURCE = Path(__file__).resolve().parents[1] / "fixtures" / "kernels" / "saxpy.rs"


def section(title: str, text: str) -> None:
    print(f"\n== {title} ==\n{text.rstrip()}")


def main() -> None:
    section("Rust", SOURCE.read_text(encoding="utf-8"))
    module = rs2cu.load(SOURCE)
    saxpy = module["saxpy"]
    section("CUDA", saxpy.cuda)

    try:
        compiled = saxpy.compile(arch="sm_90")
        section("NVRTC", f"sm_90: {compiled.registers} registers, {compiled.spill_bytes} spilled")
    except rs2cu.SetupError as missing:
        section("NVRTC", f"skipped: {missing}")

    x, y = np.random.default_rng(0).random((2, 1_000_000), np.float32)
    expected = y + 2 * x
    saxpy.launch(x, y, 2.0, threads=y.size)
    np.testing.assert_allclose(y, expected, rtol=1e-6)
    section(f"Launch on {module.device}", f"all {y.size:,} results match NumPy")

    try:
        saxpy.launch(x[:1000], y, 2.0, threads=1001)
    except rs2cu.KernelPanic as panic:
        section("The same, with too short an x", str(panic))


if __name__ == "__main__":
    main()
