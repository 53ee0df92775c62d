"""In fixtures/oxide, NAME.py has `check(module)` for the kernels of NAME.rs."""

import runpy

import pytest

import rs2cu
from support.paths import ROOT

CASES = sorted((ROOT / "fixtures" / "oxide").glob("*.py"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_case(case, device):
    runpy.run_path(str(case))["check"](rs2cu.load(case.with_suffix(".rs"), device=device))


@pytest.mark.parametrize("name", ["groups", "arithmetic"])
def test_builds_for_the_oldest_gpu(name):
    from rs2cu.runtime.cuda.nvrtc import compile_cuda

    translation = rs2cu.transpile(CASES[0].with_name(f"{name}.rs"))
    assert compile_cuda(translation.cuda, "sm_75", translation.options).cubin
