//! A trait for the float methods that Rust has only in `std`. Each forwards to the primitive's.

use core::builtin::Float;

macro_rules! methods {
    ($($f:ident($($x:ident),*))*) => {
        pub trait GpuFloat: Copy + PartialOrd {
            $(fn $f(self $(, $x: Self)*) -> Self;)*
            fn powi(self, n: i32) -> Self;
            fn sin_cos(self) -> (Self, Self);
        }

        impl<T: Float> GpuFloat for T {
            $(fn $f(self $(, $x: T)*) -> T { T::$f(self $(, $x)*) })*
            fn powi(self, n: i32) -> T { T::powi(self, n) }
            fn sin_cos(self) -> (T, T) { T::sin_cos(self) }
        }
    };
}

methods! {
    floor() ceil() round() trunc() fract() abs() signum() copysign(sign) mul_add(a, b)
    div_euclid(rhs) rem_euclid(rhs) powf(n) sqrt() cbrt() hypot(other) exp() exp2() exp_m1() ln()
    ln_1p() log(base) log2() log10() sin() cos() tan() asin() acos() atan() atan2(other) sinh()
    cosh() tanh() asinh() acosh() atanh()
}
