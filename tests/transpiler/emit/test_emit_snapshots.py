"""Pins how the output reads. Comparison with rustc pins what it computes."""

import shutil
import subprocess

import pytest

import rs2cu
from support.emitting import build_for_gpu
from support.paths import ROOT

FIXTURES = ROOT / "fixtures" / "emit"
SOURCES = sorted(FIXTURES.glob("*.rs"))


@pytest.mark.parametrize("source", SOURCES, ids=lambda path: path.stem)
def test_emitted_cuda(source, update_snapshots):
    snapshot = source.with_suffix(".cu")
    translation = rs2cu.transpile(source)
    if update_snapshots:
        snapshot.write_text(translation.cuda, encoding="utf-8")
    assert translation.cuda == snapshot.read_text(encoding="utf-8")
    for arch in "sm_75", "sm_90":
        build_for_gpu(translation, arch)


@pytest.mark.skipif(shutil.which("nvcc") is None, reason="nvcc is not installed")
@pytest.mark.parametrize("name", ["saxpy", "shapes"])
def test_nvcc_builds_it_without_a_warning(name, tmp_path):
    command = ["nvcc", "-Werror=all-warnings", "-c", FIXTURES / f"{name}.cu"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")
