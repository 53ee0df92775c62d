//! Mathematical functions. Here they take any float. RingKernel declares them for `f32`, so an
//! argument whose type is otherwise unconstrained defaults to that.

use core::builtin::{Float, Int, Number, is_signed, size_of};
use core::gpu::maths;

macro_rules! unary {
    ($($name:ident)*) => {$(pub fn $name<T: Float = f32>(x: T) -> T { maths::$name(x) })*};
}

macro_rules! binary {
    ($($name:ident)*) => {$(pub fn $name<T: Float = f32>(x: T, y: T) -> T { maths::$name(x, y) })*};
}

unary! {
    sqrt rsqrt cbrt fabs floor ceil round trunc sin cos tan asin acos atan sinpi cospi sinh cosh
    tanh asinh acosh atanh exp exp2 exp10 expm1 log log2 log10 log1p erf erfc erfinv erfcinv lgamma
    tgamma j0 j1 y0 y1 normcdf normcdfinv cyl_bessel_i0 cyl_bessel_i1
}

binary!(hypot fmin fmax fmod remainder copysign fdim nextafter atan2 pow);

pub fn fma<T: Float = f32>(x: T, y: T, z: T) -> T { x.mul_add(y, z) }
pub fn powi<T: Float = f32>(x: T, n: i32) -> T { x.powi(n) }
pub fn ldexp<T: Float = f32>(x: T, exponent: i32) -> T { maths::ldexp(x, exponent) }
pub fn ilogb<T: Float = f32>(x: T) -> i32 { maths::ilogb(x) }
pub fn sincos<T: Float = f32>(x: T) -> (T, T) { x.sin_cos() }
pub fn jn<T: Float = f32>(order: i32, x: T) -> T { maths::jn(order, x) }
pub fn yn<T: Float = f32>(order: i32, x: T) -> T { maths::yn(order, x) }
pub fn rcp<T: Float = f32>(x: T) -> T { 1.0 / x }
pub fn nan() -> f32 { f32::NAN }

pub fn is_nan<T: Float = f32>(x: T) -> bool { x.is_nan() }
pub fn is_infinite<T: Float = f32>(x: T) -> bool { x.is_infinite() }
pub fn is_finite<T: Float = f32>(x: T) -> bool { x.is_finite() }
pub fn is_normal<T: Float = f32>(x: T) -> bool { x.is_normal() }
pub fn signbit<T: Float = f32>(x: T) -> bool { x.is_sign_negative() }

pub fn fast_div<T: Float = f32>(x: T, y: T) -> T {
    if size_of::<T>() == 8 { x / y } else { maths::fast_div(x as f32, y as f32) as T }
}

/// Clamps to 0..=1. NaN gives 0, as it does on the device.
pub fn saturate<T: Float = f32>(x: T) -> T {
    if size_of::<T>() == 8 { x.max(0.0).min(1.0) } else { maths::saturate(x as f32) as T }
}

pub fn abs<T: Extremes>(x: T) -> T { T::magnitude(x) }
pub fn min<T: Extremes>(x: T, y: T) -> T { T::least(x, y) }
pub fn max<T: Extremes>(x: T, y: T) -> T { T::greatest(x, y) }

/// The operations that integers and floats share, under one name.
pub trait Extremes: Number {
    fn magnitude(x: Self) -> Self;
    fn least(x: Self, y: Self) -> Self;
    fn greatest(x: Self, y: Self) -> Self;
}

impl<T: Int> Extremes for T {
    fn magnitude(x: T) -> T { if is_signed::<T>() { (x as T::Signed).abs() as T } else { x } }
    fn least(x: T, y: T) -> T { Ord::min(x, y) }
    fn greatest(x: T, y: T) -> T { Ord::max(x, y) }
}

impl<T: Float> Extremes for T {
    fn magnitude(x: T) -> T { maths::fabs(x) }
    fn least(x: T, y: T) -> T { maths::fmin(x, y) }
    fn greatest(x: T, y: T) -> T { maths::fmax(x, y) }
}
