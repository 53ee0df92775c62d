//! The float traits. Each method forwards to the primitive's own.

use crate::{Num, NumCast};
use core::builtin;
use core::num::FpCategory;
use core::ops::Neg;

macro_rules! float_trait {
    ($Trait:ident; $($constant:ident = $value:expr;)* @ $($f:ident($($x:ident: $X:ty),*) -> $R:ty;)*
        @ $($unary:ident)*) => {
        pub trait $Trait: Num + Copy + NumCast + PartialOrd + Neg<Output = Self> {
            $(fn $constant() -> Self;)*
            $(fn $f(self $(, $x: $X)*) -> $R;)*
            $(fn $unary(self) -> Self;)*
        }

        impl<T: builtin::Float> $Trait for T {
            $(fn $constant() -> T { $value })*
            $(fn $f(self $(, $x: $X)*) -> $R { T::$f(self $(, $x)*) })*
            $(fn $unary(self) -> T { T::$unary(self) })*
        }
    };
}

/// Adds the members that all three float traits share.
macro_rules! basic {
    ($Trait:ident; [$($constants:tt)*] [$($methods:tt)*] [$($unary:ident)*]) => {
        float_trait! {
            $Trait;
            min_value = T::MIN; max_value = T::MAX; min_positive_value = T::MIN_POSITIVE;
            epsilon = T::EPSILON; $($constants)*
            @ is_sign_positive() -> bool; is_sign_negative() -> bool; powi(n: i32) -> Self;
            min(other: Self) -> Self; max(other: Self) -> Self; $($methods)*
            @ floor ceil round trunc fract abs signum recip to_degrees to_radians $($unary)*
        }
    };
}

macro_rules! with_classes {
    ($Trait:ident; [] [$($methods:tt)*] $unary:tt) => {
        basic! {
            $Trait;
            [nan = T::NAN; infinity = T::INFINITY; neg_infinity = T::NEG_INFINITY; neg_zero = -0.0;]
            [
                is_nan() -> bool; is_infinite() -> bool; is_finite() -> bool; is_normal() -> bool;
                is_subnormal() -> bool; classify() -> FpCategory;
                clamp(min: Self, max: Self) -> Self; $($methods)*
            ]
            $unary
        }
    };
}

macro_rules! with_functions {
    ($then:ident, $Trait:ident; $($methods:tt)*) => {
        $then! {
            $Trait;
            []
            [
                mul_add(a: Self, b: Self) -> Self; powf(n: Self) -> Self; log(base: Self) -> Self;
                abs_sub(other: Self) -> Self; hypot(other: Self) -> Self;
                atan2(other: Self) -> Self; sin_cos() -> (Self, Self); $($methods)*
            ]
            [
                sqrt cbrt exp exp2 exp_m1 ln ln_1p log2 log10 sin cos tan asin acos atan sinh cosh
                tanh asinh acosh atanh
            ]
        }
    };
}

with_functions!(with_classes, Float; copysign(sign: Self) -> Self;);
with_functions!(basic, Real;);
with_classes!(FloatCore; [] [] []);

macro_rules! constants {
    ($($name:ident)*) => {
        pub trait FloatConst { $(fn $name() -> Self;)* }

        impl<T: builtin::Float> FloatConst for T {
            $(fn $name() -> T { core::f64::consts::$name as T })*
        }
    };
}

constants! {
    E PI TAU SQRT_2 LN_2 LN_10 LOG2_E LOG2_10 LOG10_E LOG10_2 FRAC_1_PI FRAC_1_SQRT_2 FRAC_2_PI
    FRAC_2_SQRT_PI FRAC_PI_2 FRAC_PI_3 FRAC_PI_4 FRAC_PI_6 FRAC_PI_8
}
