"""A real crate's source wins over the library's look-alike, which stays as a fallback."""

import numpy as np
import pytest

import rs2cu
from rs2cu.cli import main
from support.cargo import VENDORED, app, launched, package, stored
from support.resolving import write_tree

GLAM = """pub struct UVec3 { pub x: u32, pub y: u32, pub z: u32 }
    impl UVec3 { pub const ONE: UVec3 = UVec3 { x: 7, y: 7, z: 7 }; }
    pub const CUDA: u64 = cfg!(feature = "cuda") as u64;"""


def project(folder, name, code, expression, items="", is_const=True, **more):
    files = app(expression, items, is_const=is_const, dependencies={name: "1", **more})
    files |= package(f"vendor/{name}", name, code=code, features={"cuda": []})
    return write_tree(folder, files | {".cargo/config.toml": VENDORED}) / "app"


def test_inspect_says_which_was_used(tmp_path, capsys):
    folder = project(tmp_path, "glam", GLAM, "glam::UVec3::ONE.x")
    assert stored(folder) == 7 and main(["inspect", str(folder)]) == 0
    assert f"glam  1.0.0  {tmp_path.resolve()}/vendor/glam" in capsys.readouterr().out
    (tmp_path / ".cargo/config.toml").unlink()
    assert stored(folder) == 1 and main(["inspect", str(folder)]) == 0
    assert "rs2cu's look-alike" in capsys.readouterr().out


def test_a_path_crate_wins_and_its_errors_are_reported(tmp_path):
    files = package("libm", "libm", code="pub fn sqrtf(x: f32) -> u32 { 7 }")
    files |= app("libm::cosf(0.0)", dependencies={"libm": {"path": "../libm"}})
    with pytest.raises(rs2cu.CompileError, match="cannot find value `cosf` in `libm`"):
        stored(write_tree(tmp_path, files) / "app")


def test_a_program_that_needs_the_lookalike_keeps_running(tmp_path):
    folder = project(tmp_path, "glam", GLAM, "glam::UVec2::Y.y")
    for _ in ("translated", "cached"):
        with pytest.warns(UserWarning, match="stand-ins for `glam`.*cannot find type `UVec2`"):
            assert stored(folder) == 1


def test_a_dialect_shares_the_real_glam(tmp_path):
    expression = "{ let _: fn() -> glam::UVec3 = cuda_std::thread::thread_idx; glam::CUDA }"
    assert stored(project(tmp_path, "glam", GLAM, expression, cuda_std="0.2")) == 1


def test_the_registrys_libm_keeps_the_devices_functions(tmp_path):
    code = "pub fn sinf(x: f32) -> f32 { loop {} } pub fn newer(x: f32) -> f32 { x + 1.5 }"
    folder = project(
        tmp_path, "libm", code, "libm::newer(sinf(*out as f32))", "use libm::*;", False
    )
    cuda = rs2cu.transpile(folder).cuda
    assert "sinf(" in cuda and "1.5f" in cuda and "while" not in cuda


def test_half_converts_slices(tmp_path):
    expression = """{
        let (mut bits, mut wide) = ([0x3c00u16, 0], [0.0; 2]);
        bits[1..].reinterpret_cast_mut::<f16>().convert_from_f64_slice(&[6.0]);
        bits.reinterpret_cast::<f16>().convert_to_f32_slice(&mut wide);
        wide[0] + wide[1]
    }"""
    assert launched(project(tmp_path, "half", "", expression, "use half::prelude::*;", False)) == 7


def test_the_registrys_half_keeps_its_dtype(tmp_path):
    code = "pub struct f16(u16); pub mod prelude { pub use crate::f16; }"
    folder = project(tmp_path, "half", code, "0", "use half::prelude::*; type H = f16;")
    assert rs2cu.load(folder).dtype("H") == np.float16
