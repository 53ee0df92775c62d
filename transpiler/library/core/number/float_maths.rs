//! Float arithmetic, including what Rust has only in `std`.

use crate::builtin::{Float, same_type, size_of};
use crate::gpu::maths;

const PI: f64 = 3.14159265358979323846264338327950288;

impl<T: Float> T {
    pub const fn abs(self) -> T { maths::fabs(self) }
    pub const fn copysign(self, sign: T) -> T { maths::copysign(self, sign) }
    pub const fn min(self, other: T) -> T { maths::fmin(self, other) }
    pub const fn max(self, other: T) -> T { maths::fmax(self, other) }
    pub const fn recip(self) -> T { 1.0 / self }
    pub const fn to_radians(self) -> T { self * (PI as T / 180.0) }
    pub const fn to_degrees(self) -> T { self * (180.0 / PI) as T }

    pub const fn signum(self) -> T {
        if self.is_nan() { T::NAN } else { (1.0 as T).copysign(self) }
    }

    /// A NaN stays NaN, which it would not with `fmin` and `fmax`.
    pub const fn clamp(self, min: T, max: T) -> T {
        if !(min <= max) {
            panic!("min > max, or either was NaN. min = {:?}, max = {:?}", min, max);
        }
        if self < min { min } else if self > max { max } else { self }
    }

    /// Halving first can lose a subnormal's last bit, so it is done only if the sum could overflow.
    #[helper]
    pub const fn midpoint(self, other: T) -> T {
        let limit = T::MAX / 2.0;
        if self.abs() <= limit && other.abs() <= limit {
            (self + other) / 2.0
        } else {
            self / 2.0 + other / 2.0
        }
    }

    pub const fn floor(self) -> T { maths::floor(self) }
    pub const fn ceil(self) -> T { maths::ceil(self) }
    pub const fn trunc(self) -> T { maths::trunc(self) }
    pub const fn round(self) -> T { maths::round(self) }
    pub const fn round_ties_even(self) -> T { maths::rint(self) }
    pub const fn fract(self) -> T { self - maths::trunc(self) }

    pub const fn mul_add(self, a: T, b: T) -> T {
        if same_type::<T, f16>() { maths::hfma(self, a, b) } else { maths::fma(self, a, b) }
    }

    #[helper]
    pub fn div_euclid(self, rhs: T) -> T {
        let quotient = (self / rhs).trunc();
        if !(self % rhs < 0.0) {
            quotient
        } else if rhs > 0.0 {
            quotient - 1.0
        } else {
            quotient + 1.0
        }
    }

    #[helper]
    pub fn rem_euclid(self, rhs: T) -> T {
        let remainder = self % rhs;
        if remainder < 0.0 { remainder + rhs.abs() } else { remainder }
    }

    pub fn powi(self, n: i32) -> T {
        if size_of::<T>() == 2 { powi(self as f32, n) as T } else { powi(self, n) }
    }

    pub fn abs_sub(self, other: T) -> T { maths::fdim(self, other) }
    pub fn powf(self, n: T) -> T { maths::pow(self, n) }
    pub fn sqrt(self) -> T { maths::sqrt(self) }
    pub fn cbrt(self) -> T { maths::cbrt(self) }
    pub fn hypot(self, other: T) -> T { maths::hypot(self, other) }
    pub fn exp(self) -> T { maths::exp(self) }
    pub fn exp2(self) -> T { maths::exp2(self) }
    pub fn exp_m1(self) -> T { maths::expm1(self) }
    pub fn ln(self) -> T { maths::log(self) }
    pub fn ln_1p(self) -> T { maths::log1p(self) }
    pub fn log(self, base: T) -> T { maths::log(self) / maths::log(base) }
    pub fn log2(self) -> T { maths::log2(self) }
    pub fn log10(self) -> T { maths::log10(self) }
    pub fn sin(self) -> T { maths::sin(self) }
    pub fn cos(self) -> T { maths::cos(self) }
    pub fn sin_cos(self) -> (T, T) { (maths::sin(self), maths::cos(self)) }
    pub fn tan(self) -> T { maths::tan(self) }
    pub fn asin(self) -> T { maths::asin(self) }
    pub fn acos(self) -> T { maths::acos(self) }
    pub fn atan(self) -> T { maths::atan(self) }
    pub fn atan2(self, other: T) -> T { maths::atan2(self, other) }
    pub fn sinh(self) -> T { maths::sinh(self) }
    pub fn cosh(self) -> T { maths::cosh(self) }
    pub fn tanh(self) -> T { maths::tanh(self) }
    pub fn asinh(self) -> T { maths::asinh(self) }
    pub fn acosh(self) -> T { maths::acosh(self) }
    pub fn atanh(self) -> T { maths::atanh(self) }
}

/// Squares from the lowest bit up and inverts last, which rounds as rustc's `powi` does.
#[helper]
fn powi<T: Float>(mut base: T, n: i32) -> T {
    let mut bits = n.unsigned_abs();
    let mut power: T = 1.0;
    while bits != 0 {
        if bits & 1 != 0 {
            power *= base;
        }
        base *= base;
        bits >>= 1;
    }
    if n < 0 { 1.0 / power } else { power }
}
