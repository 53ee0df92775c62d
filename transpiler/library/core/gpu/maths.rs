//! CUDA's mathematical functions. Constant evaluation knows the exact ones by these names.

use crate::builtin::Float;

#[cuda("sqrt{f}({0})", pure)] pub fn sqrt<T: Float>(x: T) -> T;
#[cuda("rsqrt{f}({0})", pure)] pub fn rsqrt<T: Float>(x: T) -> T;
#[cuda("cbrt{f}({0})", pure)] pub fn cbrt<T: Float>(x: T) -> T;
#[cuda("rcbrt{f}({0})", pure)] pub fn rcbrt<T: Float>(x: T) -> T;
#[cuda("fabs{f}({0})", pure)] pub fn fabs<T: Float>(x: T) -> T;
#[cuda("floor{f}({0})", pure)] pub fn floor<T: Float>(x: T) -> T;
#[cuda("ceil{f}({0})", pure)] pub fn ceil<T: Float>(x: T) -> T;
#[cuda("round{f}({0})", pure)] pub fn round<T: Float>(x: T) -> T;
#[cuda("trunc{f}({0})", pure)] pub fn trunc<T: Float>(x: T) -> T;
#[cuda("rint{f}({0})", pure)] pub fn rint<T: Float>(x: T) -> T;
#[cuda("sin{f}({0})", pure)] pub fn sin<T: Float>(x: T) -> T;
#[cuda("cos{f}({0})", pure)] pub fn cos<T: Float>(x: T) -> T;
#[cuda("tan{f}({0})", pure)] pub fn tan<T: Float>(x: T) -> T;
#[cuda("asin{f}({0})", pure)] pub fn asin<T: Float>(x: T) -> T;
#[cuda("acos{f}({0})", pure)] pub fn acos<T: Float>(x: T) -> T;
#[cuda("atan{f}({0})", pure)] pub fn atan<T: Float>(x: T) -> T;
#[cuda("sinpi{f}({0})", pure)] pub fn sinpi<T: Float>(x: T) -> T;
#[cuda("cospi{f}({0})", pure)] pub fn cospi<T: Float>(x: T) -> T;
#[cuda("sinh{f}({0})", pure)] pub fn sinh<T: Float>(x: T) -> T;
#[cuda("cosh{f}({0})", pure)] pub fn cosh<T: Float>(x: T) -> T;
#[cuda("tanh{f}({0})", pure)] pub fn tanh<T: Float>(x: T) -> T;
#[cuda("asinh{f}({0})", pure)] pub fn asinh<T: Float>(x: T) -> T;
#[cuda("acosh{f}({0})", pure)] pub fn acosh<T: Float>(x: T) -> T;
#[cuda("atanh{f}({0})", pure)] pub fn atanh<T: Float>(x: T) -> T;
#[cuda("exp{f}({0})", pure)] pub fn exp<T: Float>(x: T) -> T;
#[cuda("exp2{f}({0})", pure)] pub fn exp2<T: Float>(x: T) -> T;
#[cuda("exp10{f}({0})", pure)] pub fn exp10<T: Float>(x: T) -> T;
#[cuda("expm1{f}({0})", pure)] pub fn expm1<T: Float>(x: T) -> T;
#[cuda("log{f}({0})", pure)] pub fn log<T: Float>(x: T) -> T;
#[cuda("log2{f}({0})", pure)] pub fn log2<T: Float>(x: T) -> T;
#[cuda("log10{f}({0})", pure)] pub fn log10<T: Float>(x: T) -> T;
#[cuda("log1p{f}({0})", pure)] pub fn log1p<T: Float>(x: T) -> T;
#[cuda("logb{f}({0})", pure)] pub fn logb<T: Float>(x: T) -> T;
#[cuda("erf{f}({0})", pure)] pub fn erf<T: Float>(x: T) -> T;
#[cuda("erfc{f}({0})", pure)] pub fn erfc<T: Float>(x: T) -> T;
#[cuda("erfcx{f}({0})", pure)] pub fn erfcx<T: Float>(x: T) -> T;
#[cuda("erfinv{f}({0})", pure)] pub fn erfinv<T: Float>(x: T) -> T;
#[cuda("erfcinv{f}({0})", pure)] pub fn erfcinv<T: Float>(x: T) -> T;
#[cuda("lgamma{f}({0})", pure)] pub fn lgamma<T: Float>(x: T) -> T;
#[cuda("tgamma{f}({0})", pure)] pub fn tgamma<T: Float>(x: T) -> T;
#[cuda("j0{f}({0})", pure)] pub fn j0<T: Float>(x: T) -> T;
#[cuda("j1{f}({0})", pure)] pub fn j1<T: Float>(x: T) -> T;
#[cuda("y0{f}({0})", pure)] pub fn y0<T: Float>(x: T) -> T;
#[cuda("y1{f}({0})", pure)] pub fn y1<T: Float>(x: T) -> T;
#[cuda("normcdf{f}({0})", pure)] pub fn normcdf<T: Float>(x: T) -> T;
#[cuda("normcdfinv{f}({0})", pure)] pub fn normcdfinv<T: Float>(x: T) -> T;
#[cuda("cyl_bessel_i0{f}({0})", pure)] pub fn cyl_bessel_i0<T: Float>(x: T) -> T;
#[cuda("cyl_bessel_i1{f}({0})", pure)] pub fn cyl_bessel_i1<T: Float>(x: T) -> T;

#[cuda("fmin{f}({0}, {1})", pure)] pub fn fmin<T: Float>(x: T, y: T) -> T;
#[cuda("fmax{f}({0}, {1})", pure)] pub fn fmax<T: Float>(x: T, y: T) -> T;
#[cuda("fmod{f}({0}, {1})", pure)] pub fn fmod<T: Float>(x: T, y: T) -> T;
#[cuda("fdim{f}({0}, {1})", pure)] pub fn fdim<T: Float>(x: T, y: T) -> T;
#[cuda("remainder{f}({0}, {1})", pure)] pub fn remainder<T: Float>(x: T, y: T) -> T;
#[cuda("copysign{f}({0}, {1})", pure)] pub fn copysign<T: Float>(x: T, y: T) -> T;
#[cuda("nextafter{f}({0}, {1})", pure)] pub fn nextafter<T: Float>(x: T, y: T) -> T;
#[cuda("hypot{f}({0}, {1})", pure)] pub fn hypot<T: Float>(x: T, y: T) -> T;
#[cuda("atan2{f}({0}, {1})", pure)] pub fn atan2<T: Float>(x: T, y: T) -> T;
#[cuda("pow{f}({0}, {1})", pure)] pub fn pow<T: Float>(x: T, y: T) -> T;

#[cuda("fma{f}({0}, {1}, {2})", pure)] pub fn fma<T: Float>(x: T, y: T, z: T) -> T;
#[cuda("ldexp{f}({0}, {1})", pure)] pub fn ldexp<T: Float>(x: T, exponent: i32) -> T;
#[cuda("ilogb{f}({0})", pure)] pub fn ilogb<T: Float>(x: T) -> i32;
#[cuda("jn{f}({0}, {1})", pure)] pub fn jn<T: Float>(order: i32, x: T) -> T;
#[cuda("yn{f}({0}, {1})", pure)] pub fn yn<T: Float>(order: i32, x: T) -> T;

/// A fused multiply-add of `f16`. Going through `f32` would round twice.
#[cuda("__hfma({0}, {1}, {2})", pure)] pub fn hfma<T: Float>(x: T, y: T, z: T) -> T;

/// Clamps to 0..=1, and NaN gives 0.
#[cuda("__saturatef({0})", pure)] pub fn saturate(x: f32) -> f32;

// Fast approximations.
#[cuda("__fdividef({0}, {1})", pure)] pub fn fast_div(x: f32, y: f32) -> f32;
#[cuda("__powf({0}, {1})", pure)] pub fn fast_pow(x: f32, y: f32) -> f32;
#[cuda("__sinf({0})", pure)] pub fn fast_sin(x: f32) -> f32;
#[cuda("__cosf({0})", pure)] pub fn fast_cos(x: f32) -> f32;
#[cuda("__tanf({0})", pure)] pub fn fast_tan(x: f32) -> f32;
#[cuda("__expf({0})", pure)] pub fn fast_exp(x: f32) -> f32;
#[cuda("__exp10f({0})", pure)] pub fn fast_exp10(x: f32) -> f32;
#[cuda("__logf({0})", pure)] pub fn fast_log(x: f32) -> f32;
#[cuda("__log2f({0})", pure)] pub fn fast_log2(x: f32) -> f32;
#[cuda("__log10f({0})", pure)] pub fn fast_log10(x: f32) -> f32;
