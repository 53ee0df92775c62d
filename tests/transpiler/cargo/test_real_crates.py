"""Kernels on Debian's packages of popular crates give what rustc's build of them gave."""

import json
import os
import runpy
from pathlib import Path

import numpy as np
import pytest

import rs2cu
from support.cargo import app, launched
from support.paths import ROOT
from support.resolving import write_tree

FIXTURES = ROOT / "fixtures" / "crates"
REGISTRY = Path("/usr/share/cargo/registry")

# A warning would mean that a look-alike stood in.
pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(autouse=True)
def _debian_packages(monkeypatch):
    names = [line[8:-4] for line in (FIXTURES / "packages.txt").read_text().split()]
    if missing := [name for name in names if not any(REGISTRY.glob(f"{name.replace('-', '?')}-*"))]:
        stop = pytest.fail if os.environ.get("CI") in ("true", "1") else pytest.skip
        stop(f"install fixtures/crates/packages.txt with apt; {missing[0]} is missing")


@pytest.mark.parametrize("case", sorted(FIXTURES.glob("*.json")), ids=lambda path: path.stem)
def test_a_kernel_matches_rustc(case, device):
    expected = json.loads(case.read_text())
    output = np.zeros(len(expected["output"]), np.uint64)
    kernel = rs2cu.load(case.with_suffix(""), device=device, fmad=False)["run"]
    kernel(1, 1, (np.array(expected["input"], np.uint64), output))
    assert output.tolist() == expected["output"]


def test_a_crate_whose_script_must_run(device, cargo):
    with pytest.raises(rs2cu.CompileError, match="build script of `crc` did not run"):
        rs2cu.transpile(FIXTURES / "crc")
    case = runpy.run_path(str(FIXTURES / "crc.py"))
    case["check"](rs2cu.load(FIXTURES / "crc", device=device, **case["OPTIONS"]))


def test_the_stand_in_for_typenums_generated_files(tmp_path):
    checks = {
        "op!(U2 + U3 * U4 - U1)": 13,
        "op!((U2 + U3) * U4 << U1 | U1)": 41,
        "op!(U9 - U3 - U2)": 4,
        "op!(min(U9, U2 * sqr(U2)) + pow(U2, max(U1, U3)))": 16,
        "U<1000>": 1000,
        "U10000000000000000000": 10**19,
        "U4096": 4096,
    }
    tests = [f"<{type} as Unsigned>::U64 == {value}" for type, value in checks.items()]
    tests += ["N1024::I64 == -1024", "<op!(U1 + U1 < U3) as Bit>::BOOL"]
    expression = " | ".join(f"(({test}) as u64) << {bit}" for bit, test in enumerate(tests))
    typenum = {"version": "1", "features": ["const-generics"]}
    files = app(expression, "use typenum::*;", dependencies={"typenum": typenum})
    files[".cargo/config.toml"] = (FIXTURES / ".cargo/config.toml").read_text()
    assert launched(write_tree(tmp_path, files) / "app") == 2 ** len(tests) - 1
