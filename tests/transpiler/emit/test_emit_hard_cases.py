"""Rust that is awkward to say in C++ agrees with rustc, and builds as CuPy would build it."""

import pytest

import rs2cu
from rs2cu.runtime.cuda.nvrtc import compile_cuda
from support.oracle import assert_matches_rustc, needs_rustc
from support.paths import ROOT

SOURCES = sorted((ROOT / "fixtures" / "emit" / "hard").glob("*.rs"))
CUPY_OPTIONS = ("--std=c++17", "--device-as-default-execution-space", "-ftz=true")


@needs_rustc
@pytest.mark.parametrize("source", SOURCES, ids=lambda path: path.stem)
def test_agrees_with_rustc(source, device):
    inputs = [0, 1, 2], [1, 101, 7], [2, 98, 3], [3, 1234], [7, 202]
    assert_matches_rustc(source.read_text(encoding="utf-8"), *inputs, output_len=16, device=device)


@pytest.mark.parametrize("source", SOURCES, ids=lambda path: path.stem)
def test_builds_without_the_launcher(source):
    translation = rs2cu.transpile(source)
    options = (*translation.options, *CUPY_OPTIONS)
    assert ".entry run(" in compile_cuda(translation.cuda, "sm_75", options).ptx
