"""A real crate's source wins over the library's look-alike, which stays as a fallback."""

import pickle

import numpy as np
import pytest

import rs2cu
from rs2cu.cli import main
from support.cargo import VENDORED, app, launched, package, stored
from support.resolving import write_tree

GLAM = """pub struct UVec3 { pub x: u32, pub y: u32, pub z: u32 }
    impl UVec3 { pub const ONE: UVec3 = UVec3 { x: 7, y: 7, z: 7 }; }
    pub const CUDA: u64 = cfg!(feature = "cuda") as u64;"""


def project(folder, name, code, expression, items="", is_const=True, version="1.0.0", **more):
    files = app(expression, items, is_const=is_const, dependencies={name: version, **more})
    files |= package(f"vendor/{name}", name, version, code, features={"cuda": []})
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


def test_the_real_glam_keeps_the_lookalikes_dtypes(tmp_path):
    lanes = {"": "f32", "D": "f64", "I": "i32", "U": "u32", "USize": "usize"}
    lanes |= {f"{sign}{bits}": f"{sign.lower()}{bits}" for sign in "IU" for bits in (8, 16, 64)}
    structs = {f"{p}Vec{n}": ("xyzw"[:n], lane) for p, lane in lanes.items() for n in (2, 3, 4)}
    for p in ("", "D"):
        structs[f"{p}Quat"] = "xyzw", lanes[p]
        structs |= {f"{p}Mat{n}": ([f"{a}_axis" for a in "xyzw"[:n]], f"{p}Vec{n}") for n in (2, 4)}
    code = "".join(
        f"#[repr(C)] pub struct {name} {{ {', '.join(f'pub {each}: {ty}' for each in fields)} }}"
        for name, (fields, ty) in structs.items()
    )
    items = "".join(f"#[repr(C)] struct Has{name}(u8, glam::{name});" for name in structs)
    folder = project(tmp_path, "glam", code + "pub const N: u8 = 7;", "glam::N", items)
    real = rs2cu.load(folder)
    dtypes = {name: real.dtype(f"Has{name}") for name in structs}
    assert stored(real) == 7 and dtypes["Vec2"].itemsize == 16
    (tmp_path / ".cargo/config.toml").unlink()
    lookalike = rs2cu.load(folder)
    assert dtypes == {name: lookalike.dtype(f"Has{name}") for name in structs}


def test_a_users_own_crate_named_glam_keeps_its_layout(tmp_path):
    files = package("glam", "glam", code="pub struct Vec2(f32, f32);")
    files |= app("align_of::<glam::Vec2>()", dependencies={"glam": {"path": "../glam"}})
    assert stored(write_tree(tmp_path, files) / "app") == 4


def test_a_glam_that_wraps_its_fields_is_passed_over(tmp_path):
    code = "pub struct XY { x: f32, y: f32 } pub struct Vec2(XY);"
    folder = project(tmp_path, "glam", code, "0", version="0.20.5")
    assert rs2cu.load(folder).dtype("glam::Vec2").names == ("x", "y")


def test_a_pickle_keeps_the_lookalike_once_the_real_crate_appears(tmp_path):
    folder = project(tmp_path, "glam", GLAM, "glam::UVec3::ONE.x")
    (tmp_path / ".cargo").rename(tmp_path / "later")
    data = pickle.dumps(rs2cu.load(folder))
    (tmp_path / "later").rename(tmp_path / ".cargo")
    assert (stored(pickle.loads(data)), stored(folder)) == (1, 7)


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
