"""Each table is one kernel, whose row n of output is expression n of the tiles `a` and `b`."""

import numpy as np
import pytest

import rs2cu

ONE, ZERO = "constant({0}::ONE, a.shape())", "constant({0}::ZERO, a.shape())"
EXACT, FLUSH = "rounding::NearestEven, ftz::Disabled", "rounding::NearestEven, ftz::Enabled"


def evaluate(rust, expressions, a, b, device):
    def tile(text):
        is_test = "_tile(a" in text.replace("max_tile", "").replace("min_tile", "") or "cmp" in text
        return f"select({text}, {ONE}, {ZERO})".format(rust) if is_test else text

    stores = "\n".join(f"rows.store({tile(e)}, [{n}, 0]);" for n, e in enumerate(expressions))
    source = f"""#[cutile::module] mod m {{ use cutile::core::*;
        #[cutile::entry] fn run<const S: [i32; 2], const N: i32>(
            out: &mut Tensor<{rust}, S>,
            x: &Tensor<{rust}, {{ [1, N] }}>,
            y: &Tensor<{rust}, {{ [1, N] }}>,
        ) {{
            let (a, b) = (x.load_tile(x.shape(), [0, 0]), y.load_tile(y.shape(), [0, 0]));
            let mut rows = out.partition_mut(a.shape());
            {stores}
        }} }}"""
    out = np.zeros((len(expressions), a.size), a.dtype)
    kernel = rs2cu.load_source(source, device=device, fmad=False)["run"]
    kernel.launch(rs2cu.partition(out, out.shape), a[None], b[None])
    return dict(zip(expressions, out, strict=True))


def pairs(values, dtype):
    return [each.ravel() for each in np.meshgrid(*[np.array(values, dtype)] * 2)]


@pytest.mark.parametrize(("rust", "dtype"), [("f16", np.float16), ("f32", np.float32)])
def test_floats(rust, dtype, device):
    a, b = pairs([np.nan, np.inf, -2.5, -0.0, 0.3, 1, 3, 7.7], dtype)
    x, y = a.astype(np.float64), b.astype(np.float64)
    names = ("sin", "cos", "tan", "sinh", "cosh", "tanh", "exp", "log", "log2", "ceil", "floor")
    with np.errstate(all="ignore"):
        table = {
            **{f"{name}(a)": getattr(np, name)(x) for name in names},
            "a / b": x / y,
            "a % b": np.fmod(x, y),
            "true_div(a, b)": x / y,
            "negf(absf(a))": -abs(x),
            "pow(a, b)": x**y,
            "atan2(a, b)": np.arctan2(x, y),
            "exp2(a, ftz::Enabled)": np.exp2(x),
            "rsqrt(a, ftz::Disabled)": 1 / np.sqrt(x),
            f"sqrt(a, {EXACT})": np.sqrt(x),
            f"fma(a, b, a, {EXACT})": x * y + x,
            "max_tile(a, b)": np.fmax(x, y),
            "minf(a, b, nan::Enabled, ftz::Disabled)": np.minimum(x, y),
            "ne_tile(a, b)": (x < y) | (x > y),
            "cmpf(a, b, predicate::LessThan, cmp_ordering::Unordered)": ~(x >= y),
        }
        for text, got in evaluate(rust, list(table), a, b, device).items():
            want = table[text].astype(dtype)
            np.testing.assert_allclose(got, want, 8 * np.finfo(dtype).eps, err_msg=text)


@pytest.mark.parametrize(("rust", "dtype"), [("f16", np.float16), ("f32", np.float32)])
def test_directed_rounding(rust, dtype, device):
    a, b = pairs([-7.7, -3, -0.1, 1e-3, 0.3, 1, 3, 11], dtype)
    x, y = a.astype(np.float64), b.astype(np.float64)
    table = {}
    for call, exact in {
        "addf(a, b": x + y,
        "divf(a, b": x / y,
        "sqrt(absf(a)": abs(x) ** 0.5,
    }.items():
        near = exact.astype(dtype)
        up = np.where(near < exact, np.nextafter(near, dtype(np.inf)), near)
        down = np.where(near > exact, np.nextafter(near, dtype(-np.inf)), near)
        ways = {"PositiveInf": up, "NegativeInf": down, "Zero": np.where(exact < 0, up, down)}
        table |= {f"{call}, rounding::{way}, ftz::Disabled)": ways[way] for way in ways}
    for text, got in evaluate(rust, list(table), a, b, device).items():
        np.testing.assert_array_equal(got, table[text], err_msg=text)


def test_flushing_and_the_scalar_operators(device):
    a, b = np.array([[1e-40, 2e-38, np.nan, -7]] * 2, np.float32)
    scalar = "tile_to_scalar(x.load_tile(const_shape![1, 1], [0, {}]).reshape(const_shape![]))"
    halved = f"convert_scalar::<i32>({scalar.format(3)}) / 2"
    table = {
        f"addf(a, b, {FLUSH})": [0, np.float32(2e-38) * 2, np.nan, -14],
        "a + b": a + b,
        f"convert_scalar::<f32>({halved}).broadcast(a.shape())": [-4] * 4,
        f"convert_scalar::<f32>({scalar.format(2)} != 1.0).broadcast(a.shape())": [0] * 4,
    }
    for text, got in evaluate("f32", list(table), a, b, device).items():
        np.testing.assert_array_equal(got, np.array(table[text], np.float32), err_msg=text)


@pytest.mark.parametrize(
    ("rust", "dtype"), [("i8", np.int8), ("u32", np.uint32), ("i64", np.int64)]
)
def test_integers(rust, dtype, device):
    info = np.iinfo(dtype)
    a, b = pairs([0, 1, 2, 7, info.max, *((-1, -7, info.min) if info.min else (3, 9, 99))], dtype)

    def towards_zero(x, y):
        return abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1)

    table = {
        "a * b - a": lambda x, y: x * y - x,
        "a / b": lambda x, y: y and x // y,
        "a % b": lambda x, y: y and x - y * towards_zero(x, y),
        "divi(a, b, rounding::Zero)": lambda x, y: y and towards_zero(x, y),
        "divi(a, b, rounding::PositiveInf)": lambda x, y: y and -(-x // y),
        "mulhii(a, b)": lambda x, y: x * y >> info.bits,
        "a >> b": lambda x, y: x >> y % info.bits,
        "shli(a, b)": lambda x, y: x << y % info.bits,
        "noti(a & b) | negi(a, overflow::None)": lambda x, y: ~(x & y) | -x,
        "absi(a)": lambda x, y: abs(x),
        "mini(a, b)": min,
        "ge_tile(a, b)": lambda x, y: x >= y,
    }
    for text, got in evaluate(rust, list(table), a, b, device).items():
        exact = (table[text](int(x), int(y)) for x, y in zip(a, b, strict=True))
        assert got.tolist() == [(n - info.min) % 2**info.bits + info.min for n in exact], text
