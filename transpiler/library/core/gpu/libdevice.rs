//! NVIDIA's libdevice, without its `__nv_` prefix. An `extern` function that links to one of those
//! names is a call of the function here. `libm` and `cuda_std::intrinsics` re-export these.

use super::{integer, maths};
use crate::builtin::Float;

macro_rules! of_floats {
    ($($double:ident $single:ident($($x:ident),*);)*) => {$(
        pub fn $double($($x: f64),*) -> f64 { maths::$double($($x),*) }
        pub fn $single($($x: f32),*) -> f32 { maths::$double($($x),*) }
    )*};
}

of_floats! {
    acos acosf(x); acosh acoshf(x); asin asinf(x); asinh asinhf(x); atan atanf(x); atanh atanhf(x);
    cos cosf(x); cosh coshf(x); cospi cospif(x); sin sinf(x); sinh sinhf(x); sinpi sinpif(x);
    tan tanf(x); tanh tanhf(x); atan2 atan2f(y, x); hypot hypotf(x, y);
    sqrt sqrtf(x); rsqrt rsqrtf(x); cbrt cbrtf(x); rcbrt rcbrtf(x); pow powf(x, y);
    exp expf(x); exp2 exp2f(x); exp10 exp10f(x); expm1 expm1f(x);
    log logf(x); log2 log2f(x); log10 log10f(x); log1p log1pf(x); logb logbf(x);
    ceil ceilf(x); floor floorf(x); round roundf(x); rint rintf(x); trunc truncf(x);
    erf erff(x); erfc erfcf(x); erfcx erfcxf(x); erfinv erfinvf(x); erfcinv erfcinvf(x);
    normcdf normcdff(x); normcdfinv normcdfinvf(x); lgamma lgammaf(x); tgamma tgammaf(x);
    j0 j0f(x); j1 j1f(x); y0 y0f(x); y1 y1f(x);
    cyl_bessel_i0 cyl_bessel_i0f(x); cyl_bessel_i1 cyl_bessel_i1f(x);
    fabs fabsf(x); copysign copysignf(x, y); fdim fdimf(x, y); fmax fmaxf(x, y); fmin fminf(x, y);
    fmod fmodf(x, y); remainder remainderf(x, y); nextafter nextafterf(x, y); fma fmaf(x, y, z);
}

pub use self::{ldexp as scalbn, ldexpf as scalbnf, rint as nearbyint, rintf as nearbyintf};

#[cuda("frexp{f}({0}, {1})", writes)] fn split_exponent<T: Float>(x: T, exponent: *mut i32) -> T;
#[cuda("modf{f}({0}, {1})", writes)] fn split_whole<T: Float>(x: T, whole: *mut T) -> T;
#[cuda("remquo{f}({0}, {1}, {2})", writes)] fn divide<T: Float>(x: T, y: T, low: *mut i32) -> T;

macro_rules! of_each_float {
    ($($T:ident: $ldexp:ident $ilogb:ident $powi:ident $jn:ident $yn:ident $frexp:ident $modf:ident
        $remquo:ident $sincos:ident $sincospi:ident $llrint:ident $llround:ident $isnan:ident
        $isinf:ident $isfinite:ident $signbit:ident;)*) => {$(
        pub fn $ldexp(x: $T, exponent: i32) -> $T { maths::ldexp(x, exponent) }
        pub fn $ilogb(x: $T) -> i32 { maths::ilogb(x) }
        pub fn $powi(x: $T, n: i32) -> $T { x.powi(n) }
        pub fn $jn(order: i32, x: $T) -> $T { maths::jn(order, x) }
        pub fn $yn(order: i32, x: $T) -> $T { maths::yn(order, x) }
        pub unsafe fn $frexp(x: $T, exponent: *mut i32) -> $T { split_exponent(x, exponent) }
        pub unsafe fn $modf(x: $T, whole: *mut $T) -> $T { split_whole(x, whole) }
        pub unsafe fn $remquo(x: $T, y: $T, low: *mut i32) -> $T { divide(x, y, low) }
        pub fn $llrint(x: $T) -> i64 { maths::rint(x) as i64 }
        pub fn $llround(x: $T) -> i64 { maths::round(x) as i64 }
        pub fn $isnan(x: $T) -> i32 { x.is_nan() as i32 }
        pub fn $isinf(x: $T) -> i32 { x.is_infinite() as i32 }
        pub fn $isfinite(x: $T) -> i32 { x.is_finite() as i32 }
        pub fn $signbit(x: $T) -> i32 { x.is_sign_negative() as i32 }

        pub unsafe fn $sincos(x: $T, sine: *mut $T, cosine: *mut $T) {
            *sine = maths::sin(x);
            *cosine = maths::cos(x);
        }

        pub unsafe fn $sincospi(x: $T, sine: *mut $T, cosine: *mut $T) {
            *sine = maths::sinpi(x);
            *cosine = maths::cospi(x);
        }
    )*};
}

of_each_float! {
    f64: ldexp ilogb powi jn yn frexp modf remquo sincos sincospi llrint llround
        isnand isinfd isfinited signbitd;
    f32: ldexpf ilogbf powif jnf ynf frexpf modff remquof sincosf sincospif llrintf llroundf
        isnanf isinff finitef signbitf;
}

pub use maths::{fast_cos as fast_cosf, fast_sin as fast_sinf, fast_tan as fast_tanf};
pub use maths::{fast_div as fast_fdividef, fast_pow as fast_powf, saturate as saturatef};
pub use maths::{fast_exp as fast_expf, fast_exp10 as fast_exp10f};
pub use maths::{fast_log as fast_logf, fast_log2 as fast_log2f, fast_log10 as fast_log10f};

pub unsafe fn fast_sincosf(x: f32, sine: *mut f32, cosine: *mut f32) {
    *sine = maths::fast_sin(x);
    *cosine = maths::fast_cos(x);
}

// Rounded to nearest, and never fused with a neighbour.
#[cuda("__fadd_rn({0}, {1})", pure)] pub fn fadd_rn(x: f32, y: f32) -> f32;
#[cuda("__fsub_rn({0}, {1})", pure)] pub fn fsub_rn(x: f32, y: f32) -> f32;
#[cuda("__fmul_rn({0}, {1})", pure)] pub fn fmul_rn(x: f32, y: f32) -> f32;
#[cuda("__fdiv_rn({0}, {1})", pure)] pub fn fdiv_rn(x: f32, y: f32) -> f32;
#[cuda("__frcp_rn({0})", pure)] pub fn frcp_rn(x: f32) -> f32;
#[cuda("__frsqrt_rn({0})", pure)] pub fn frsqrt_rn(x: f32) -> f32;
#[cuda("__dadd_rn({0}, {1})", pure)] pub fn dadd_rn(x: f64, y: f64) -> f64;
#[cuda("__dsub_rn({0}, {1})", pure)] pub fn dsub_rn(x: f64, y: f64) -> f64;
#[cuda("__dmul_rn({0}, {1})", pure)] pub fn dmul_rn(x: f64, y: f64) -> f64;
#[cuda("__ddiv_rn({0}, {1})", pure)] pub fn ddiv_rn(x: f64, y: f64) -> f64;
#[cuda("__drcp_rn({0})", pure)] pub fn drcp_rn(x: f64) -> f64;
pub use self::{fma as fma_rn, fmaf as fmaf_rn, sqrt as dsqrt_rn, sqrtf as fsqrt_rn};

// Rounded down, up and towards zero.
#[cuda("__fadd_rd({0}, {1})", pure)] pub fn fadd_rd(x: f32, y: f32) -> f32;
#[cuda("__fadd_ru({0}, {1})", pure)] pub fn fadd_ru(x: f32, y: f32) -> f32;
#[cuda("__fadd_rz({0}, {1})", pure)] pub fn fadd_rz(x: f32, y: f32) -> f32;
#[cuda("__fsub_rd({0}, {1})", pure)] pub fn fsub_rd(x: f32, y: f32) -> f32;
#[cuda("__fsub_ru({0}, {1})", pure)] pub fn fsub_ru(x: f32, y: f32) -> f32;
#[cuda("__fsub_rz({0}, {1})", pure)] pub fn fsub_rz(x: f32, y: f32) -> f32;
#[cuda("__fmul_rd({0}, {1})", pure)] pub fn fmul_rd(x: f32, y: f32) -> f32;
#[cuda("__fmul_ru({0}, {1})", pure)] pub fn fmul_ru(x: f32, y: f32) -> f32;
#[cuda("__fmul_rz({0}, {1})", pure)] pub fn fmul_rz(x: f32, y: f32) -> f32;
#[cuda("__fdiv_rd({0}, {1})", pure)] pub fn fdiv_rd(x: f32, y: f32) -> f32;
#[cuda("__fdiv_ru({0}, {1})", pure)] pub fn fdiv_ru(x: f32, y: f32) -> f32;
#[cuda("__fdiv_rz({0}, {1})", pure)] pub fn fdiv_rz(x: f32, y: f32) -> f32;
#[cuda("__frcp_rd({0})", pure)] pub fn frcp_rd(x: f32) -> f32;
#[cuda("__frcp_ru({0})", pure)] pub fn frcp_ru(x: f32) -> f32;
#[cuda("__frcp_rz({0})", pure)] pub fn frcp_rz(x: f32) -> f32;
#[cuda("__fsqrt_rd({0})", pure)] pub fn fsqrt_rd(x: f32) -> f32;
#[cuda("__fsqrt_ru({0})", pure)] pub fn fsqrt_ru(x: f32) -> f32;
#[cuda("__fsqrt_rz({0})", pure)] pub fn fsqrt_rz(x: f32) -> f32;
#[cuda("__fmaf_rd({0}, {1}, {2})", pure)] pub fn fmaf_rd(x: f32, y: f32, z: f32) -> f32;
#[cuda("__fmaf_ru({0}, {1}, {2})", pure)] pub fn fmaf_ru(x: f32, y: f32, z: f32) -> f32;
#[cuda("__fmaf_rz({0}, {1}, {2})", pure)] pub fn fmaf_rz(x: f32, y: f32, z: f32) -> f32;
#[cuda("__dadd_rd({0}, {1})", pure)] pub fn dadd_rd(x: f64, y: f64) -> f64;
#[cuda("__dadd_ru({0}, {1})", pure)] pub fn dadd_ru(x: f64, y: f64) -> f64;
#[cuda("__dadd_rz({0}, {1})", pure)] pub fn dadd_rz(x: f64, y: f64) -> f64;
#[cuda("__dsub_rd({0}, {1})", pure)] pub fn dsub_rd(x: f64, y: f64) -> f64;
#[cuda("__dsub_ru({0}, {1})", pure)] pub fn dsub_ru(x: f64, y: f64) -> f64;
#[cuda("__dsub_rz({0}, {1})", pure)] pub fn dsub_rz(x: f64, y: f64) -> f64;
#[cuda("__dmul_rd({0}, {1})", pure)] pub fn dmul_rd(x: f64, y: f64) -> f64;
#[cuda("__dmul_ru({0}, {1})", pure)] pub fn dmul_ru(x: f64, y: f64) -> f64;
#[cuda("__dmul_rz({0}, {1})", pure)] pub fn dmul_rz(x: f64, y: f64) -> f64;
#[cuda("__ddiv_rd({0}, {1})", pure)] pub fn ddiv_rd(x: f64, y: f64) -> f64;
#[cuda("__ddiv_ru({0}, {1})", pure)] pub fn ddiv_ru(x: f64, y: f64) -> f64;
#[cuda("__ddiv_rz({0}, {1})", pure)] pub fn ddiv_rz(x: f64, y: f64) -> f64;
#[cuda("__drcp_rd({0})", pure)] pub fn drcp_rd(x: f64) -> f64;
#[cuda("__drcp_ru({0})", pure)] pub fn drcp_ru(x: f64) -> f64;
#[cuda("__drcp_rz({0})", pure)] pub fn drcp_rz(x: f64) -> f64;
#[cuda("__dsqrt_rd({0})", pure)] pub fn dsqrt_rd(x: f64) -> f64;
#[cuda("__dsqrt_ru({0})", pure)] pub fn dsqrt_ru(x: f64) -> f64;
#[cuda("__dsqrt_rz({0})", pure)] pub fn dsqrt_rz(x: f64) -> f64;
#[cuda("__fma_rd({0}, {1}, {2})", pure)] pub fn fma_rd(x: f64, y: f64, z: f64) -> f64;
#[cuda("__fma_ru({0}, {1}, {2})", pure)] pub fn fma_ru(x: f64, y: f64, z: f64) -> f64;
#[cuda("__fma_rz({0}, {1}, {2})", pure)] pub fn fma_rz(x: f64, y: f64, z: f64) -> f64;

macro_rules! to_integers {
    ($($F:ident $I:ident: $down:ident $nearest:ident $up:ident $zero:ident;)*) => {$(
        pub fn $down(x: $F) -> $I { maths::floor(x) as $I }
        pub fn $nearest(x: $F) -> $I { maths::rint(x) as $I }
        pub fn $up(x: $F) -> $I { maths::ceil(x) as $I }
        pub fn $zero(x: $F) -> $I { x as $I }
    )*};
}

to_integers! {
    f32 i32: float2int_rd float2int_rn float2int_ru float2int_rz;
    f32 u32: float2uint_rd float2uint_rn float2uint_ru float2uint_rz;
    f32 i64: float2ll_rd float2ll_rn float2ll_ru float2ll_rz;
    f32 u64: float2ull_rd float2ull_rn float2ull_ru float2ull_rz;
    f64 i32: double2int_rd double2int_rn double2int_ru double2int_rz;
    f64 u32: double2uint_rd double2uint_rn double2uint_ru double2uint_rz;
    f64 i64: double2ll_rd double2ll_rn double2ll_ru double2ll_rz;
    f64 u64: double2ull_rd double2ull_rn double2ull_ru double2ull_rz;
}

pub fn int2float_rn(x: i32) -> f32 { x as f32 }
pub fn uint2float_rn(x: u32) -> f32 { x as f32 }
pub fn ll2float_rn(x: i64) -> f32 { x as f32 }
pub fn ull2float_rn(x: u64) -> f32 { x as f32 }
pub fn int2double_rn(x: i32) -> f64 { x as f64 }
pub fn uint2double_rn(x: u32) -> f64 { x as f64 }
pub fn ll2double_rn(x: i64) -> f64 { x as f64 }
pub fn ull2double_rn(x: u64) -> f64 { x as f64 }
pub fn double2float_rn(x: f64) -> f32 { x as f32 }
pub fn float2half_rn(x: f32) -> i16 { (x as f16).to_bits() as i16 }
pub fn half2float(bits: i16) -> f32 { f16::from_bits(bits as u16) as f32 }

pub fn float_as_int(x: f32) -> i32 { x.to_bits() as i32 }
pub fn float_as_uint(x: f32) -> u32 { x.to_bits() }
pub fn int_as_float(bits: i32) -> f32 { f32::from_bits(bits as u32) }
pub fn uint_as_float(bits: u32) -> f32 { f32::from_bits(bits) }
pub fn double_as_longlong(x: f64) -> i64 { x.to_bits() as i64 }
pub fn longlong_as_double(bits: i64) -> f64 { f64::from_bits(bits as u64) }
pub fn double2hiint(x: f64) -> i32 { (x.to_bits() >> 32) as i32 }
pub fn double2loint(x: f64) -> i32 { x.to_bits() as i32 }

pub fn hiloint2double(high: i32, low: i32) -> f64 {
    f64::from_bits((high as u64) << 32 | low as u32 as u64)
}

pub fn abs(x: i32) -> i32 { x.wrapping_abs() }
pub fn llabs(x: i64) -> i64 { x.wrapping_abs() }
pub fn min(x: i32, y: i32) -> i32 { integer::min(x, y) }
pub fn max(x: i32, y: i32) -> i32 { integer::max(x, y) }
pub fn umin(x: u32, y: u32) -> u32 { integer::min(x, y) }
pub fn umax(x: u32, y: u32) -> u32 { integer::max(x, y) }
pub fn llmin(x: i64, y: i64) -> i64 { integer::min(x, y) }
pub fn llmax(x: i64, y: i64) -> i64 { integer::max(x, y) }
pub fn ullmin(x: u64, y: u64) -> u64 { integer::min(x, y) }
pub fn ullmax(x: u64, y: u64) -> u64 { integer::max(x, y) }
pub fn brev(x: i32) -> i32 { x.reverse_bits() }
pub fn brevll(x: i64) -> i64 { x.reverse_bits() }
pub fn clz(x: i32) -> i32 { x.leading_zeros() as i32 }
pub fn clzll(x: i64) -> i32 { x.leading_zeros() as i32 }
pub fn popc(x: i32) -> i32 { x.count_ones() as i32 }
pub fn popcll(x: i64) -> i32 { x.count_ones() as i32 }
pub fn ffs(x: i32) -> i32 { integer::ffs(x as u32) as i32 }
pub fn ffsll(x: i64) -> i32 { if x == 0 { 0 } else { x.trailing_zeros() as i32 + 1 } }
pub fn mul24(x: i32, y: i32) -> i32 { (x << 8 >> 8) * (y << 8 >> 8) }
pub fn umul24(x: u32, y: u32) -> u32 { (x & 0xff_ffff) * (y & 0xff_ffff) }
pub fn mulhi(x: i32, y: i32) -> i32 { (x as i64 * y as i64 >> 32) as i32 }
pub fn umulhi(x: u32, y: u32) -> u32 { (x as u64 * y as u64 >> 32) as u32 }
pub fn hadd(x: i32, y: i32) -> i32 { (x & y) + ((x ^ y) >> 1) }
pub fn uhadd(x: u32, y: u32) -> u32 { (x & y) + ((x ^ y) >> 1) }
pub fn rhadd(x: i32, y: i32) -> i32 { (x | y) - ((x ^ y) >> 1) }
pub fn urhadd(x: u32, y: u32) -> u32 { (x | y) - ((x ^ y) >> 1) }
pub fn sad(x: i32, y: i32, sum: i32) -> i32 { x.abs_diff(y) as i32 + sum }
pub fn usad(x: u32, y: u32, sum: u32) -> u32 { x.abs_diff(y) + sum }
pub use integer::{byte_perm, mul64hi, umul64hi};
