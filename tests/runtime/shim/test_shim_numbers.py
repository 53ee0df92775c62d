"""CUDA's own functions on numbers. On a GPU, these check that the CPU imitates the truth."""

import math
from statistics import NormalDist

import ml_dtypes
import numpy as np
import pytest

from rs2cu.typemap.types import F64, I64, U16
from support.handmade import array, launcher

NAN, INF = math.nan, math.inf


def evaluate(device, cases, type, spelled):
    """`one` and `nan` come from memory, so that no compiler folds them by its own rules."""
    lines = "".join(f"out[{number}] = {code};\n" for number, code in enumerate(cases))
    out = np.zeros(len(cases), type.dtype)
    params = [array("out", type), array("given", F64)]
    body = f"double one = given[0], nan = given[1];\n{lines}"
    launcher(device, f"{spelled}* out, double* given", body, params)(
        1, 1, (out, np.array([1, NAN]))
    )
    return dict(zip(cases, out.tolist(), strict=True))


def test_mathematical_functions(device):
    cases = {
        "rsqrt(4 * one)": 0.5,
        "rcbrt(-8 * one)": -0.5,
        "exp10(3 * one)": 1000,
        "sinpi(1e15 + one)": 0,
        "sinpi(-one / 6)": -0.5,
        "cospi(2.5 * one)": 0,
        "cospi(4 * one / 3)": -0.5,
        "normcdf(-3 * one)": math.erfc(3 / math.sqrt(2)) / 2,
        "normcdfinv(1e-200 * one)": NormalDist().inv_cdf(1e-200),
        "normcdfinv(0.6 * one)": NormalDist().inv_cdf(0.6),
        "erf(erfinv(-0.9 * one))": -0.9,
        "erf(erfinv(1e-30 * one))": 1e-30,
        "erfinv(one)": INF,
        "erfinv(2 * one)": NAN,
        "erfc(erfcinv(1.7 * one))": 1.7,
        "erfcx(6 * one)": math.exp(36) * math.erfc(6),
        "cyl_bessel_i0(20 * one)": float(np.i0(20)),
        "norm3d(2 * one, 3, 6)": 7,
        "fmax(nan, one)": 1,
        "1 / fmin(0 * one, -0.0 * one)": -INF,
        "__saturatef(nan)": 0,
    }
    assert evaluate(device, cases, F64, "double") == pytest.approx(cases, 1e-12, 0, nan_ok=True)


def test_integer_intrinsics_and_conversions(device):
    cases = {
        "__clz(int(one) - 1)": 32,
        "__ffsll((long long)one << 40)": 41,
        "__brev(6 * int(one))": 0x60000000,
        "__brevll(4 * int(one))": 1 << 61,
        "__byte_perm(0x33221100, 0x77665544 * int(one), 0x7140)": 0x77114400,
        "__funnelshift_l(0x80000000, int(one), 33)": 3,
        "__funnelshift_rc(5, int(one), 99)": 1,
        "__mulhi(-int(one), 5)": -1,
        "__umul64hi(1ull << 63, 6 * int(one))": 3,
        "__float2int_rz(1e20 * one)": 2**31 - 1,
        "__float2uint_rz(-3 * one)": 0,
        "__float2int_rn(2.5 * one)": 2,
        "__double2ll_rd(-0.5 * one)": -1,
        "__double2ll_rz(-1e30 * one)": -(2**63),
        "__float2int_rz(nan)": 0,
        "__float2ll_rz(nan)": -(2**63),
        "__double2int_rz(nan)": -(2**31),
    }
    assert evaluate(device, cases, I64, "long long") == cases


@pytest.mark.parametrize(
    ("name", "header", "dtype"),
    [("half", "cuda_fp16.h", np.float16), ("bfloat16", "cuda_bf16.h", ml_dtypes.bfloat16)],
)
def test_16_bit_floats_round_as_numpys_do(device, name, header, dtype):
    body = f"""
    unsigned i = blockIdx.x * 256 + threadIdx.x;
    auto a = __ushort_as_{name}(i), b = __ushort_as_{name}(other[i]);
    wide[i] = __{name}2float(a);
    out[3 * i] = __{name}_as_ushort(a + b);
    out[3 * i + 1] = __{name}_as_ushort(a * b);
    out[3 * i + 2] = __{name}_as_ushort(__float2{name}(float(wide[i]) * 1.37f));
    """
    bits = np.arange(1 << 16, dtype=np.uint16)
    other = np.random.default_rng(0).permutation(bits)
    out, wide = np.zeros((1 << 16, 3), np.uint16), np.zeros(1 << 16)
    params = [array("other", U16), array("out", U16), array("wide", F64)]
    declared = "unsigned short* other, unsigned short* out, double* wide"
    run = launcher(device, declared, body, params, before=f"#include <{header}>")
    run(256, 256, (other, out, wide))
    with np.errstate(all="ignore"):
        a, b = bits.view(dtype), other.view(dtype)
        scaled = (a.astype(np.float32) * np.float32(1.37)).astype(dtype)
        expected = np.stack([a + b, a * b, scaled], axis=1).astype(np.float64)
        np.testing.assert_array_equal(wide, a.astype(np.float64))
        np.testing.assert_array_equal(out.view(dtype).astype(np.float64), expected)
