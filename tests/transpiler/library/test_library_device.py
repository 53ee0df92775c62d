"""What rustc cannot judge: the device's intrinsics, RingKernel's, and the 16-bit floats."""

import math

import numpy as np
import pytest

import rs2cu


def launch(source, device, *args, blocks=1, threads=1):
    """Runs the kernel `k`. Having no attribute, it is read as RingKernel's."""
    module = rs2cu.load_source(source, device=device, fmad=False)
    module["k"]((blocks,), (threads,), args)
    module.synchronize()


ATOMICS = """
fn k(a: &mut [u8], b: &mut [i16], c: &mut [i32], d: &mut [i64], e: &mut [f32], f: &mut [f64],
     h: &mut [f16], counts: &mut [u32]) {
    let i = block_idx_x() * block_dim_x() + thread_idx_x();
    macro_rules! numbers { ($($s:ident $T:ty),*) => {$(
        atomic_add(&mut $s[0], 1 as $T);
        atomic_sub(&mut $s[1], 1 as $T);
        atomic_min(&mut $s[2], (i + 3) as $T);
        atomic_max(&mut $s[3], i as $T);
        atomic_cas(&mut $s[4], 100 as $T, 7 as $T);
        atomic_exch(&mut $s[5], 9 as $T);
    )*} }
    macro_rules! integers { ($($s:ident)*) => {$(
        atomic_and(&mut $s[6], !(1 << i % 3));
        atomic_or(&mut $s[7], 1 << i % 4);
        atomic_xor(&mut $s[8], if i < 3 { 5 } else { 0 });
    )*} }
    numbers!(a u8, b i16, c i32, d i64, e f32, f f64, h f16);
    integers!(a b c d);
    atomic_inc(&mut counts[0], 9);
    atomic_dec(&mut counts[1], 9);
}
"""

WARPS = """
fn k(out: &mut [[i64; 20]]) {
    let (i, all) = (thread_idx_x(), 0xffff_ffff);
    let wide = warp_shfl_down(all, (i as i128) << 70 | 5, 3);
    let mut shared = SharedArray::<i32, 64>::new();
    let tile: SharedTile<u8, 16, 4> = SharedTile::new();
    shared.set(i, i * i);
    tile.set(i % 16, i as usize / 16, i as u8);
    let thirds = sync_threads_count(i % 3 == 0);
    let even = if i % 2 == 0 { warp_reduce_add(0x5555_5555, i) } else { 0 };
    out[i as usize] = [
        warp_shfl(all, i as f32, 2) as i64, warp_shuffle_up(all, -i as i8, 1) as i64,
        warp_shfl_xor(all, (i as u16, i as f64), 1).1 as i64, (wide >> 70) as i64,
        ballot(all, i % 4 == 0) as i64, warp_all(all, i < 40) as i64, warp_any(all, i == 33) as i64,
        even as i64, warp_reduce_min(all, -i) as i64, warp_reduce_max(all, i) as i64,
        warp_reduce_and(all, i as u32) as i64, warp_reduce_or(all, i as u32) as i64,
        warp_reduce_xor(all, (i * i) as u32) as i64, warp_match_any(all, i as u32 / 8) as i64,
        warp_match_all(all, i as u32 / 40).1 as i64, thirds as i64,
        (sync_threads_and(i < 63) + 2 * sync_threads_or(i == 63)) as i64,
        shared.get(63 - i) as i64, tile.get(3, i / 16) as i64,
        core::gpu::warp::match_any(all, (i as u128 / 4) << 100) as i64,
    ];
}
"""

MATHS = {
    "rsqrt(x)": lambda x: x**-0.5,
    "exp10(x)": lambda x: 10**x,
    "ln(x) + log(x)": lambda x: 2 * math.log(x),
    "sinpi(x) + x.cospi()": lambda x: math.sin(math.pi * x) + math.cos(math.pi * x),
    "erfinv(erf(x)) + x.erfc().erfcinv()": lambda x: 2 * x,
    "gamma(x) + lgamma(x)": lambda x: math.gamma(x) + math.lgamma(x),
    "norm_cdf_inv(normcdf(x))": lambda x: x,
    "jn(0, x) - j0(x) + yn(1, x) - y1(x) + j1(x * 0.0) + cyl_bessel_i0(x * 0.0)": lambda x: 1,
    "fma(x, x, 1.0) + pow(x, 3.0) + powi(x, 2)": lambda x: x**3 + 2 * x * x + 1,
    "fmod(x, 0.2) + remainder(x, 0.25) + fdim(x, 0.1)": lambda x: x % 0.2 + x - 0.25 + x - 0.1,
    "ldexp(x, ilogb(x))": lambda x: x / 4,
    "sincos(x).0 + rcp(x) + fast_div(x, 2.0)": lambda x: math.sin(x) + 1 / x + x / 2,
    "saturate(x * 9.0) + clamp_01(-x) + min(x, 0.1) + max(x, 0.1) + abs(-x)": lambda x: 1.1 + 2 * x,
    "if isnan(x) || isinf(x) || signbit(x) || !is_normal(x) { 0.0 } else { x }": lambda x: x,
}


def maths_kernel(type):
    stores = "".join(f"out[{i}] = {text};\n" for i, text in enumerate(MATHS))
    return f"fn k(x: {type}, out: &mut [{type}]) {{ thread_idx_x();\n{stores}}}"


BITS = """
fn k(x: u32, out: &mut [i64]) {
    let n = thread_idx_x() - 5;
    prefetch_l1(&out[0]);
    prefetch_l2(&out[0]);
    thread_fence_block(); thread_fence(); thread_fence_system(); nanosleep(1); clock(); clock64();
    let signed = [popc(x), clz(x), ctz(x), ctz(x & 1), ffs(x), x.ffs(), popcount(n), abs(n),
                  min(n, 2), max(n, 2), warp_size(), size_of_val(&sqrt(2.0)) as i32];
    let unsigned = [brev(x), byte_perm(x, 0xaabb_ccdd, 0x7041), funnel_shift_left(x, 1, 28),
                    funnel_shift_right(x, 1, 4), ldg(&x), active_mask()];
    out[..12].copy_from_slice(&signed.map(i64::from));
    out[12..].copy_from_slice(&unsigned.map(i64::from));
}
"""

HALVES = """
#[kernel]
fn k(x: &[T], out: &mut [T], facts: &mut [u16]) {
    let (a, b) = (x[0], x[1]);
    out.copy_from_slice(&[
        T::MAX, T::MIN_POSITIVE, T::EPSILON, T::NEG_INFINITY, a.abs(), a.floor(), a.max(b),
        a.mul_add(b, b), b.sqrt(), a.powi(3), a.signum(), b.next_up(), x.iter().sum(),
    ]);
    facts.copy_from_slice(&[a.to_bits(), T::NAN.is_nan() as u16, a.total_cmp(&b).is_lt() as u16]);
}
"""

LOCAL_ATOMIC = """
use core::sync::atomic::{AtomicU8, AtomicU32, Ordering::Relaxed};
fn bump(counter: &AtomicU32) -> u32 { counter.fetch_add(1, Relaxed) }
#[kernel]
fn k(totals: &[AtomicU32], n: u32) {
    let (own, small) = (AtomicU32::new(n), AtomicU8::new(1));
    own.fetch_max(bump(&own) + bump(&totals[1]) + small.swap(2, Relaxed) as u32, Relaxed);
    totals[0].fetch_or(own.into_inner(), Relaxed);
}
"""


def test_atomics_on_every_type(device):
    dtypes = [np.uint8, np.int16, np.int32, np.int64, np.float32, np.float64, np.float16]
    cells = [np.array([0, 100, 100, 0, 100, 0, 127, 0, 0], dtype) for dtype in dtypes]
    counts = np.zeros(2, np.uint32)
    launch(ATOMICS, device, *cells, counts, blocks=3, threads=32)
    for array in cells:
        bitwise = [127, 0, 0] if array.dtype.kind == "f" else [120, 15, 5]
        assert array.tolist() == [96, 4, 3, 95, 7, 9, *bitwise]
    assert counts.tolist() == [6, 4]


def test_warps_barriers_and_shared_memory(device):
    out = np.zeros((64, 20), np.int64)
    launch(WARPS, device, out, threads=64)
    for i in range(64):
        lane, first = i % 32, i // 32 * 32
        lanes = np.arange(first, first + 32)
        assert out[i].tolist() == [
            *(first + 2, -(i - (lane > 0)), i ^ 1, i + 3 if lane < 29 else i),
            *(0x1111_1111, first == 0, first == 32),
            *(0 if i % 2 else lanes[::2].sum(), -(first + 31), first + 31, first, first + 31),
            *(np.bitwise_xor.reduce(lanes**2), 0xFF << lane // 8 * 8, first == 0, 22, 2),
            *((63 - i) ** 2, i // 16 * 16 + 3, 0xF << lane // 4 * 4),
        ]


@pytest.mark.parametrize("index", [-1, 64])
def test_shared_indices_are_checked(index, device):
    source = "fn k(i: i32) {\n let s = SharedArray::<f32, 64>::new();\n s.set(i, 1.0);\n}"
    with pytest.raises(rs2cu.KernelPanic, match="the len is 64") as raised:
        launch(source, device, index)
    assert raised.value.line == 3


@pytest.mark.parametrize(("type", "dtype", "rel"), [("f32", "f4", 1e-5), ("f64", "f8", 1e-12)])
def test_maths_keep_their_precision(type, dtype, rel, device):
    out = np.zeros(len(MATHS), dtype)
    launch(maths_kernel(type), device, 0.3, out)
    expected = {text: reference(0.3) for text, reference in MATHS.items()}
    assert dict(zip(MATHS, out.tolist(), strict=True)) == pytest.approx(expected, rel=rel)


def test_bits(device):
    out = np.zeros(18, np.int64)
    launch(BITS, device, 0x0012_3458, out)
    assert out[:12].tolist() == [8, 11, 3, 32, 4, 4, 31, 5, -5, 2, 32, 4]
    assert out[12:].tolist() == [0x1A2C_4800, 0xAA58_DD34, 0x1001_2345, 0x1001_2345, 0x12_3458, 1]


@pytest.mark.parametrize("type", ["f16", "bf16"])
def test_sixteen_bit_floats(type, device):
    ml_dtypes = pytest.importorskip("ml_dtypes")
    dtype = np.float16 if type == "f16" else ml_dtypes.bfloat16
    x, out, facts = np.array([-1.5, 4], dtype), np.zeros(13, dtype), np.zeros(3, np.uint16)
    launch(f"type T = {type};{HALVES}", device, x, out, facts)
    info = ml_dtypes.finfo(dtype)
    limits = [float(info.max), float(info.tiny), float(info.eps), -math.inf]
    above_four = 4 + 4 * float(info.eps)
    assert out.astype(float).tolist() == [*limits, 1.5, -2, 4, -2, 2, -3.375, -1, above_four, 2.5]
    assert facts.tolist() == [x.view(np.uint16)[0], 1, 1]


def test_atomics_on_locals_do_not_trap(device):
    totals = np.array([0, 40], np.uint32)
    launch(LOCAL_ATOMIC, device, totals, 5)
    assert totals.tolist() == [46, 41]


def test_only_atomics_that_may_be_local_are_guarded():
    kernel = rs2cu.load_source(LOCAL_ATOMIC, device="cpu")["k"]
    assert "Cannot do atomic on local" not in kernel.compile(arch="sm_90").log
    assert "atomicOr(" in kernel.cuda and "rs::atomic_or" not in kernel.cuda


def test_intrinsics_build_in_nvrtc():
    """Only the warp reductions are spelled differently for newer GPUs."""
    sources = [ATOMICS.replace("&mut [f32]", "&mut [bf16]").replace("e f32", "e bf16"), WARPS, BITS]
    sources += [maths_kernel("f32"), f"type T = f16;{HALVES}", f"type T = bf16;{HALVES}"]
    for source, arch in [*((source, "sm_75") for source in sources), (WARPS, "sm_90")]:
        assert rs2cu.load_source(source, device="cpu")["k"].compile(arch=arch).cubin
