"""Keyword arguments, inferred generics, optional arrays, structs of slices, and constants."""

import dataclasses
from collections import namedtuple

import ml_dtypes
import numpy as np
import pytest

import rs2cu

pytestmark = pytest.mark.simulated

SOURCE = """
use core::ops::{Add, Mul};

pub struct Step { dt: f32, drag: f32 }
pub struct Rows<'a, T> { starts: &'a [u32], values: &'a [T], step: Step }
pub struct Pair<T> { a: T, b: T }
pub trait Op { const K: u8; }
pub struct Seven;
impl Op for Seven { const K: u8 = 7; }

#[derive(Clone, Copy)]
pub enum Mode { Fast, Exact = 5, Slow }
const WIDTH: usize = 4 * 8;
const GAIN: f32 = 1.5;
const HUGE: i128 = -(1 << 100);
const MARK: char = 'é';
const MODE: Mode = Mode::Slow;
const NAME: &str = "x";
const ODD: [Option<bool>; 2] = [None, Some(true)];
mod tables { pub const ROW: [u8; 2] = [3; 2]; }

#[kernel] fn step(step: Step, out: &mut [f32]) { out[0] = step.dt; }

#[kernel]
fn affine<T>(x: &[T], bias: Option<&[T]>, y: &mut [T], gain: T)
where T: Copy + Add<Output = T> + Mul<Output = T> {
    for i in 0..y.len() { y[i] = bias.map_or(gain * x[i], |b| gain * x[i] + b[i]); }
}

#[kernel]
fn firsts<T: Copy>(n: usize, rows: &Rows<T>, out: (&mut [T], Option<&mut [f32]>), last: u8) {
    for i in 0..n { out.0[i] = rows.values[rows.starts[i] as usize]; }
    if let Some(more) = out.1 { more[0] = rows.step.dt + last as f32; }
}

#[kernel]
fn apply<T: Copy, O: Op, F: Fn(T) -> T>(op: O, f: F, pairs: &mut [Pair<T>], k: &mut u8) {
    pairs[0].a = f(pairs[0].b);
    *k = O::K;
}
"""


@pytest.fixture(scope="module")
def module(device):
    return rs2cu.load_source(SOURCE, device=device)


@dataclasses.dataclass
class Step:
    drag: float
    dt: float


@pytest.mark.parametrize(
    "step",
    [
        Step(drag=20, dt=0.25),
        namedtuple("Step", "drag dt")(20, 0.25),
        namedtuple("OtherNames", "first second")(0.25, 20),
    ],
)
def test_fields_are_matched_by_name(module, step):
    out = np.zeros(1, np.float32)
    module["step"].launch(out=out, step=step, threads=1, block=1)
    assert out[0] == 0.25


def test_a_field_under_another_fields_name_is_refused(module):
    step = namedtuple("Step", "gamma dt")(20, 0.25)
    with pytest.raises(rs2cu.LaunchError, match=r"expected the fields \['dt', 'drag'\]"):
        module["step"](1, 1, (step, np.zeros(1, np.float32)))


@pytest.mark.parametrize(
    ("args", "named", "message"),
    [
        ((1,), {"outt": 1}, "has no parameter `outt`; it has `step`, `out`"),
        ((1,), {"step": 1}, "`step` of `step` is given by position and by name"),
        ((), {"out": 1}, "no value for `step`"),
    ],
)
def test_wrong_keywords(module, args, named, message):
    with pytest.raises(rs2cu.LaunchError, match=message):
        module["step"].launch(*args, **named, threads=1)


def test_an_unknown_keyword_is_a_type_error_too(module):
    with pytest.raises(TypeError, match="no parameter `thread`"):
        module["step"].launch(1, 2, thread=1, threads=1)


@pytest.mark.parametrize("dtype", [np.int16, ml_dtypes.bfloat16])
def test_types_are_inferred_and_an_array_may_be_absent(module, dtype):
    x, y = np.arange(5).astype(dtype), np.zeros(5, dtype)
    module["affine"].launch(x, None, y, gain=3, grid=1, block=1)
    assert y.tolist() == [0, 3, 6, 9, 12]
    module["affine"](1, 1, (x, x, y, np.int64(3)))  # The arrays decide, and not the scalar.
    assert y.tolist() == [0, 4, 8, 12, 16]
    with pytest.raises(rs2cu.KernelPanic, match="the len is 0"):  # Empty is not absent.
        module["affine"](1, 1, (x, x[:0], y, 3))
    with pytest.raises(rs2cu.LaunchError, match=r"parameter `y` .* got one of float64"):
        module["affine"](1, 1, (x, None, np.zeros(5), 3))


def test_an_absent_array_does_not_make_a_launch_wait(cupy, simulator):
    kernel = rs2cu.load_source(SOURCE, device="cuda")["affine"]
    x, y = cupy.asarray(np.arange(3, dtype=np.int16)), cupy.asarray(np.zeros(3, np.int16))
    kernel(1, 1, (x, None, y, 2))
    waits = list(simulator.waits)
    kernel(1, 1, (x, None, y, 3))
    assert simulator.waits == waits
    assert y.get().tolist() == [0, 3, 6]


def test_a_dtype_is_a_generic_argument(module):
    affine = module["affine"]
    assert affine.specialize(T=np.int16) is affine.specialize(T="i16")
    assert affine.specialize(T=np.dtype("float64")) is affine.specialize(T="f64")
    with pytest.raises(ValueError, match="dtype of a Rust scalar"):
        affine.specialize(T=np.complex64)


def test_structs_and_tuples_may_hold_slices(module):
    rows = {"values": np.arange(9.0), "starts": np.uint32([2, 7]), "step": Step(20, 0.25)}
    out, more = np.zeros(2), np.zeros(1, np.float32)
    module["firsts"](1, 1, (2, rows, (out, None), 1))
    assert (out.tolist(), more[0]) == ([2, 7], 0)
    module["firsts"].launch(2, rows, last=1, out=(out, more), grid=1, block=1)
    assert more[0] == 1.25
    with pytest.raises(rs2cu.LaunchError, match="overlap in memory"):
        module["firsts"](1, 1, (2, rows, (rows["values"], None), 1))


@pytest.mark.parametrize("parameter", ["&mut S<u32>", "&S<core::cell::Cell<u32>>"])
def test_a_struct_of_slices_that_could_be_changed_is_refused(parameter):
    source = f"pub struct S<'a, T>(&'a [u8], T);\n#[kernel] fn k(s: {parameter}) {{}}"
    with pytest.raises(rs2cu.CompileError, match="the host cannot supply"):
        rs2cu.transpile_source(source)


def test_inference_looks_into_records_and_skips_zero_sized_parameters(module):
    pairs, k = np.array([(0, 4)], module.dtype("Pair<i64>")), np.zeros(1, np.uint8)
    with pytest.raises(rs2cu.CompileError, match="needs `O`, `F`"):
        module["apply"].launch(None, pairs, k, grid=1, block=1)
    module["apply"].specialize(O="Seven", F="|x| x * x").launch(k=k, pairs=pairs, grid=1, block=1)
    assert (pairs["a"][0], k[0]) == (16, 7)


def test_a_stencil_takes_keywords(device):
    source = "fn shift(u: &[f32], v: &mut [f32], pos: GridPos) { v[pos.idx()] = pos.west(u); }"
    shift = rs2cu.load_source(source, device=device).stencil("shift", edges="wrap")
    u, v = np.float32([[1, 2, 3]]), np.zeros((1, 3), np.float32)
    shift.launch(v=v, u=u)
    assert v.tolist() == [[3, 1, 2]]


def test_constants_and_variants():
    module = rs2cu.load_source(SOURCE)
    values = [module.get_const(name) for name in ("WIDTH", "GAIN", "HUGE", "MARK")]
    assert values == [32, 1.5, -(2**100), "é"]
    assert [*map(type, values)] == [int, float, int, str]
    assert module.get_const("tables::ROW").tolist() == [3, 3]
    assert module.get_const("ODD")["tag"].tolist() == [0, 1]
    assert module.variants("Mode") == {"Fast": 0, "Exact": 5, "Slow": 6}
    assert module.get_const("MODE") == 6
    for read, name, message in [
        (module.get_const, "NAME", "holds an address"),
        (module.get_const, "HEIGHT", "the constants are `WIDTH`"),
        (module.variants, "Step", "not an enum"),
    ]:
        with pytest.raises(rs2cu.CompileError, match=message):
            read(name)
