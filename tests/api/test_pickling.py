"""Modules and kernels run in a process that has none of their files."""

import pickle
import shutil
import subprocess
import sys

import numpy as np
import pytest

import rs2cu
from rs2cu.typemap import TypeMapper
from support.paths import ROOT
from support.resolving import write_tree

FILL = """use cuda_device::kernel;
static mut BIAS: u32 = 0;
#[kernel] pub unsafe fn fill<const N: u32>(out: &mut [Word]) {
    out[1] = N + BIAS + cfg!(more) as u32;
}"""
WORKSPACE = {
    "Cargo.toml": '[workspace]\nmembers = ["*"]\n[workspace.package]\nedition = "2021"',
    "app/Cargo.toml": '[package]\nname = "app"\nedition.workspace = true\n'
    '[dependencies]\nmaths = { path = "../maths" }\n[features]\ntwice = []',
    "app/src/lib.rs": "mod kernels;",
    "app/src/kernels.rs": "#[kernel] pub fn total(out: &mut [u32]) {\n"
    'out[0] = maths::tables::sum() * if cfg!(feature = "twice") { 2 } else { 1 }; }',
    "maths/Cargo.toml": '[package]\nname = "maths"\nedition = "2021"',
    "maths/src/lib.rs": "pub mod tables;",
    "maths/src/tables.rs": 'pub fn sum() -> u32 { include_bytes!("../a.bin")[1] as u32 + 1 }',
    "maths/a.bin": "AB",
}


def copy_of(value):
    return pickle.loads(pickle.dumps(value))


@pytest.fixture
def fill(tmp_path):
    mapper = TypeMapper()
    mapper.register_type("Word", mapper.map_type("u32"))
    (tmp_path / "fill.rs").write_text(FILL)
    cfg = (name for name in ["more"])
    return rs2cu.load(tmp_path / "fill.rs", device="cpu", cfg=cfg, type_mapper=mapper)


def test_a_used_kernel_runs_in_another_process_without_its_file(fill, tmp_path):
    kernel = fill["fill"].specialize(N=20)
    fill.set_static("BIAS", 300)
    kernel(1, 1, (np.zeros(2, np.uint32),))
    (tmp_path / "fill.rs").unlink()
    script = (
        "import pickle, sys, numpy, rs2cu\n"
        "kernel, out = pickle.load(sys.stdin.buffer), numpy.zeros(2, 'u4')\n"
        "kernel(1, 1, (out,))\n"
        "try: kernel(1, 1, (out[:1],))\n"
        "except rs2cu.KernelPanic as panic: print(out[1], panic.path, panic.line)"
    )
    output = subprocess.check_output([sys.executable, "-c", script], input=pickle.dumps(kernel))
    assert output.decode() == f"321 {tmp_path / 'fill.rs'} 4\n"


def test_a_process_builds_a_kernel_once_for_many_tasks(fill):
    data = pickle.dumps(fill["fill"].specialize(N=1))
    assert pickle.loads(data) is pickle.loads(data)
    first = copy_of(fill)
    first.set_static("BIAS", 5)
    assert (copy_of(fill).get_static("BIAS"), copy_of(first).get_static("BIAS")) == (0, 5)


@pytest.mark.parametrize("is_removed", [False, True], ids=["shared disk", "no shared disk"])
def test_a_crate_brings_what_it_has_not_yet_read(tmp_path, monkeypatch, is_removed):
    monkeypatch.chdir(write_tree(tmp_path / "work", WORKSPACE))
    data = pickle.dumps(rs2cu.load("app", device="cpu", features="twice"))
    monkeypatch.chdir(tmp_path)
    if is_removed:
        shutil.rmtree(tmp_path / "work")
    out = np.zeros(1, np.uint32)
    copy_of(pickle.loads(data))["total"](1, 1, (out,))
    assert out[0] == (ord("B") + 1) * 2


def test_tile_kernels_and_stencils_keep_their_kind():
    tiles = rs2cu.load(ROOT / "fixtures/cutile/ragged_1d.rs", device="cpu")
    drift = rs2cu.load(ROOT / "fixtures/ringkernel/stencil_wind_drift.rs", device="cpu")
    for kernel in (tiles[tiles.kernels[0]], drift.stencil(drift.kernels[0], tile=(8, 4), halo=2)):
        copy = copy_of(kernel)
        assert (type(copy), repr(copy)) == (type(kernel), repr(kernel))
    assert copy.cuda == kernel.cuda


def test_the_dask_example(device):
    pytest.importorskip("distributed", reason="Dask's `distributed` is not installed")
    command = [sys.executable, ROOT / "examples/dask_blocks.py", "--device", device]
    output = subprocess.check_output([*command, "--count", "10000"], text=True, timeout=300)
    assert output == "Below 10000, 6171 takes the most steps: 261\n"
