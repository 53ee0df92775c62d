//! The `libm` crate, on the device's own mathematical functions.

use core::builtin::Float;
use core::gpu::libdevice;
use core::marker::PhantomData;

pub use libdevice::{acos, acosf, acosh, acoshf, asin, asinf, asinh, asinhf, atan, atan2, atan2f};
pub use libdevice::{atanf, atanh, atanhf, cbrt, cbrtf, ceil, ceilf, copysign, copysignf, cos};
pub use libdevice::{cosf, cosh, coshf, erf, erfc, erfcf, erff, exp, exp2, exp2f, exp10, exp10f};
pub use libdevice::{expf, expm1, expm1f, fabs, fabsf, fdim, fdimf, floor, floorf, fma, fmaf};
pub use libdevice::{fmax, fmaxf, fmin, fminf, fmod, fmodf, hypot, hypotf, j0, j0f, j1, j1f};
pub use libdevice::{ldexp, ldexpf, lgamma, lgammaf, log, log1p, log1pf, log2, log2f, log10};
pub use libdevice::{log10f, logf, nextafter, nextafterf, pow, powf, remainder, remainderf, rint};
pub use libdevice::{rint as roundeven, rintf, rintf as roundevenf, round, roundf, scalbn, scalbnf};
pub use libdevice::{sin, sinf, sinh, sinhf, sqrt, sqrtf, tan, tanf, tanh, tanhf, tgamma, tgammaf};
pub use libdevice::{ilogb, ilogbf, trunc, truncf, y0, y0f, y1, y1f};

macro_rules! with_two_results {
    ($($T:ident: $sincos:ident $frexp:ident $modf:ident $remquo:ident $lgamma_r:ident $jn:ident
        $yn:ident;)*) => {$(
        pub fn $sincos(x: $T) -> ($T, $T) { x.sin_cos() }

        pub fn $frexp(x: $T) -> ($T, i32) {
            let mut exponent = 0;
            (unsafe { libdevice::$frexp(x, &raw mut exponent) }, exponent)
        }

        pub fn $modf(x: $T) -> ($T, $T) {
            let mut whole = 0.0;
            (unsafe { libdevice::$modf(x, &raw mut whole) }, whole)
        }

        pub fn $remquo(x: $T, y: $T) -> ($T, i32) {
            let mut quotient = 0;
            (unsafe { libdevice::$remquo(x, y, &raw mut quotient) }, quotient)
        }

        pub fn $lgamma_r(x: $T) -> ($T, i32) { (core::gpu::maths::lgamma(x), gamma_sign(x)) }
        pub fn $jn(order: i32, x: $T) -> $T { reflected(order, |n| libdevice::$jn(n, x)) }
        pub fn $yn(order: i32, x: $T) -> $T { reflected(order, |n| libdevice::$yn(n, x)) }
    )*};
}

with_two_results! {
    f64: sincos frexp modf remquo lgamma_r jn yn;
    f32: sincosf frexpf modff remquof lgammaf_r jnf ynf;
}

/// Gamma is negative between each odd negative integer and the next integer up.
fn gamma_sign<T: Float>(x: T) -> i32 {
    let is_negative = x == 0.0 || x != x.floor() && x.floor() % 2.0 == -1.0;
    if x.is_sign_negative() && is_negative { -1 } else { 1 }
}

/// The device's Bessel functions give NaN for a negative order.
fn reflected<T: Float>(order: i32, bessel: impl FnOnce(i32) -> T) -> T {
    let value = bessel(order.wrapping_abs());
    if order < 0 && order & 1 != 0 { -value } else { value }
}

/// The same functions, chosen by type: `Libm::<f32>::sqrt`.
pub struct Libm<T>(PhantomData<T>);

macro_rules! by_type {
    ($($name:ident($($x:ident),*))*) => {$(
        pub fn $name($($x: T),*) -> T { core::gpu::maths::$name($($x),*) }
    )*};
}

impl<T: Float> Libm<T> {
    by_type! {
        acos(x) acosh(x) asin(x) asinh(x) atan(x) atanh(x) cbrt(x) ceil(x) cos(x) cosh(x) erf(x)
        erfc(x) exp(x) exp2(x) exp10(x) expm1(x) fabs(x) floor(x) j0(x) j1(x) lgamma(x) log(x)
        log1p(x) log2(x) log10(x) rint(x) round(x) sin(x) sinh(x) sqrt(x) tan(x) tanh(x) tgamma(x)
        trunc(x) y0(x) y1(x) atan2(y, x) copysign(x, y) fdim(x, y) fmax(x, y) fmin(x, y) fmod(x, y)
        hypot(x, y) nextafter(x, y) pow(x, y) remainder(x, y) fma(x, y, z)
    }

    pub fn sincos(x: T) -> (T, T) { x.sin_cos() }
    pub fn ldexp(x: T, exponent: i32) -> T { core::gpu::maths::ldexp(x, exponent) }
}
