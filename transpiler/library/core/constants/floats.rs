//! `core::f32::MAX`, `core::f32::consts::PI` and their like.

macro_rules! functions {
    ($T:ident: $($name:ident($($x:ident),*))*) => {$(
        pub fn $name($($x: $T),*) -> $T { <$T>::$name($($x),*) }
    )*};
}

macro_rules! modules {
    ($($T:ident)*) => {$(
        pub mod $T {
            pub const RADIX: u32 = <$T>::RADIX;
            pub const MANTISSA_DIGITS: u32 = <$T>::MANTISSA_DIGITS;
            pub const DIGITS: u32 = <$T>::DIGITS;
            pub const MIN_EXP: i32 = <$T>::MIN_EXP;
            pub const MAX_EXP: i32 = <$T>::MAX_EXP;
            pub const MIN_10_EXP: i32 = <$T>::MIN_10_EXP;
            pub const MAX_10_EXP: i32 = <$T>::MAX_10_EXP;
            pub const EPSILON: $T = <$T>::EPSILON;
            pub const MIN: $T = <$T>::MIN;
            pub const MIN_POSITIVE: $T = <$T>::MIN_POSITIVE;
            pub const MAX: $T = <$T>::MAX;
            pub const NAN: $T = <$T>::NAN;
            pub const INFINITY: $T = <$T>::INFINITY;
            pub const NEG_INFINITY: $T = <$T>::NEG_INFINITY;

            /// The methods as functions, for crates without `std`.
            pub mod math {
                functions! {
                    $T: floor(x) ceil(x) round(x) round_ties_even(x) trunc(x) fract(x) sqrt(x)
                    cbrt(x) div_euclid(x, y) rem_euclid(x, y) mul_add(x, y, z)
                }

                pub fn powi(x: $T, n: i32) -> $T { x.powi(n) }
            }

            pub mod consts {
                pub const PI: $T = 3.1415926535897932384626434;
                pub const TAU: $T = 6.2831853071795864769252868;
                pub const FRAC_PI_2: $T = 1.5707963267948966192313217;
                pub const FRAC_PI_3: $T = 1.0471975511965977461542145;
                pub const FRAC_PI_4: $T = 0.7853981633974483096156608;
                pub const FRAC_PI_6: $T = 0.5235987755982988730771072;
                pub const FRAC_PI_8: $T = 0.3926990816987241548078304;
                pub const FRAC_1_PI: $T = 0.3183098861837906715377675;
                pub const FRAC_2_PI: $T = 0.6366197723675813430755351;
                pub const FRAC_2_SQRT_PI: $T = 1.1283791670955125738961589;
                pub const SQRT_2: $T = 1.4142135623730950488016887;
                pub const FRAC_1_SQRT_2: $T = 0.7071067811865475244008444;
                pub const E: $T = 2.7182818284590452353602875;
                pub const LN_2: $T = 0.6931471805599453094172321;
                pub const LN_10: $T = 2.3025850929940456840179915;
                pub const LOG2_E: $T = 1.4426950408889634073599247;
                pub const LOG2_10: $T = 3.3219280948873623478703194;
                pub const LOG10_E: $T = 0.4342944819032518276511289;
                pub const LOG10_2: $T = 0.3010299956639811952137389;
                pub const EULER_GAMMA: $T = 0.5772156649015328606065121;
                pub const GOLDEN_RATIO: $T = 1.6180339887498948482045868;
            }
        }
    )*};
}

modules!(f16 f32 f64);
