"""In fixtures/ringkernel, KIND_NAME.py has `check(module)` for the kernel NAME beside it."""

import runpy

import pytest

import rs2cu
from support.paths import ROOT

CASES = sorted((ROOT / "fixtures" / "ringkernel").glob("*.py"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_case(case, device):
    script = runpy.run_path(str(case))
    module = rs2cu.load(case.with_suffix(".rs"), device=device)
    script["check"](module)
    if device == "cpu":
        kernel = module[case.stem.partition("_")[2]]
        for arch in ("sm_75", "sm_90"):
            assert kernel.compile(arch=arch).cubin
