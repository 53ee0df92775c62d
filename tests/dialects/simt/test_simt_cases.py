"""In fixtures/simt, NAME.py has `check(module)` for NAME.rs, and NAME starts with the dialect."""

import runpy

import pytest

import rs2cu
from support.paths import ROOT

CASES = sorted((ROOT / "fixtures" / "simt").glob("*.py"))
DIALECTS = {"cudastd": "cuda_std", "nvptx": "nvptx", "rustcuda": "rust_cuda"}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_case(case, device):
    runpy.run_path(str(case))["check"](rs2cu.load(case.with_suffix(".rs"), device=device))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_builds_for_the_oldest_gpu(case):
    from rs2cu.runtime.cuda.build import compile_for_launch
    from rs2cu.transpiler.base.options import Options
    from rs2cu.transpiler.program import Program
    from rs2cu.typemap.abi.request import CompileRequest

    program = Program(case.with_suffix(".rs"), Options())
    assert program.dialect == DIALECTS[case.stem.partition("_")[0]]
    translation = program.translate(
        [CompileRequest(info.name, info.generics) for info in program.kernels()]
    )
    assert compile_for_launch(translation, "sm_75").cubin
