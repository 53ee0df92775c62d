//! CUDA's further mathematical functions, as methods.

use core::builtin::{Float, size_of};
use core::gpu::{libdevice, maths};

macro_rules! methods {
    ($($f:ident = $function:ident)*) => {
        pub trait FloatExt: Sized {
            $(fn $f(self) -> Self;)*
            fn frexp(self) -> (Self, i32);
            fn unbiased_exp(self) -> i32;
            fn ldexp(self, exponent: i32) -> Self;
            fn scale_by_n(self, exponent: i32) -> Self;
            fn jn(self, order: i32) -> Self;
            fn yn(self, order: i32) -> Self;
            fn saturate(self) -> Self;
            fn sincospi(self) -> (Self, Self);
        }

        impl<T: Float> FloatExt for T {
            $(fn $f(self) -> T { maths::$function(self) })*
            fn unbiased_exp(self) -> i32 { maths::ilogb(self) }
            fn ldexp(self, exponent: i32) -> T { maths::ldexp(self, exponent) }
            fn scale_by_n(self, exponent: i32) -> T { maths::ldexp(self, exponent) }
            fn jn(self, order: i32) -> T { maths::jn(order, self) }
            fn yn(self, order: i32) -> T { maths::yn(order, self) }
            fn sincospi(self) -> (T, T) { (maths::sinpi(self), maths::cospi(self)) }

            fn frexp(self) -> (T, i32) {
                let mut exponent = 0;
                let fraction = if size_of::<T>() == 8 {
                    unsafe { libdevice::frexp(self as f64, &raw mut exponent) as T }
                } else {
                    unsafe { libdevice::frexpf(self as f32, &raw mut exponent) as T }
                };
                (fraction, exponent)
            }

            /// Clamps to 0..=1. An `f32` NaN gives 0, and an `f64` NaN stays NaN.
            fn saturate(self) -> T {
                if size_of::<T>() == 8 {
                    self.clamp(0.0, 1.0)
                } else {
                    maths::saturate(self as f32) as T
                }
            }
        }
    };
}

methods! {
    sinpi = sinpi  cospi = cospi  rcbrt = rcbrt  log1p = log1p  gamma = tgamma  log_gamma = lgamma
    j0 = j0  j1 = j1  y0 = y0  y1 = y1  norm_cdf = normcdf  inv_norm_cdf = normcdfinv
    error_function = erf  complementary_error_function = erfc
    inv_complementary_error_function = erfcinv  scaled_complementary_error_function = erfcx
}
