//! The intrinsics that Rust's numbers lack, as methods.

use crate::dsl;
use core::builtin::{Float, Int};

macro_rules! methods {
    ($($name:ident)*; $($binary:ident)*; $($test:ident)*) => {
        pub trait FloatIntrinsics: Float {
            $(fn $name(self) -> Self { dsl::$name(self) })*
            $(fn $binary(self, other: Self) -> Self { dsl::$binary(self, other) })*
            $(fn $test(self) -> bool { dsl::$test(self) })*
            fn fma(self, a: Self, b: Self) -> Self { dsl::fma(self, a, b) }
            fn ldexp(self, exponent: i32) -> Self { dsl::ldexp(self, exponent) }
            fn scalbn(self, exponent: i32) -> Self { dsl::ldexp(self, exponent) }
            fn ilogb(self) -> i32 { dsl::ilogb(self) }
            fn sincos(self) -> (Self, Self) { dsl::sincos(self) }
        }
    };
}

methods! {
    rsqrt fabs sinpi cospi exp10 expm1 log1p erf erfc erfinv erfcinv lgamma tgamma gamma j0 j1 y0 y1
    normcdf norm_cdf normcdfinv norm_cdf_inv cyl_bessel_i0 cyl_bessel_i1 rcp saturate clamp_01;
    fmin fmax fmod remainder fdim nextafter pow fast_div fdividef;
    isnan isinf isfinite isnormal signbit
}

impl<T: Float> FloatIntrinsics for T {}

pub trait IntIntrinsics: Int {
    fn popc(self) -> i32 { self.count_ones() as i32 }
    fn popcount(self) -> i32 { self.count_ones() as i32 }
    fn clz(self) -> i32 { self.leading_zeros() as i32 }
    fn ctz(self) -> i32 { self.trailing_zeros() as i32 }
    fn ffs(self) -> i32 { if self == 0 { 0 } else { self.trailing_zeros() as i32 + 1 } }
    fn brev(self) -> Self { self.reverse_bits() }
}

impl<T: Int> IntIntrinsics for T {}
