//! The `half` crate. Its `f16` and `bf16` are the device's own 16-bit floats, so this only adds
//! the names that `half` has and Rust's float types lack.

mod names {
    pub type Half = f16;
    pub type Brain = bf16;
}

pub use names::{Brain as bf16, Half as f16};

pub mod slice;

pub mod prelude {
    pub use crate::slice::{HalfBitsSliceExt, HalfFloatSliceExt};
    pub use crate::{bf16, f16};
}

macro_rules! formats {
    ($($T:ident)*) => {$(
        impl $T {
            pub const ZERO: $T = 0.0;
            pub const NEG_ZERO: $T = -0.0;
            pub const ONE: $T = 1.0;
            pub const NEG_ONE: $T = -1.0;
            pub const MIN_POSITIVE_SUBNORMAL: $T = <$T>::from_bits(1);
            pub const MAX_SUBNORMAL: $T = <$T>::from_bits(<$T>::MIN_POSITIVE.to_bits() - 1);
            pub const E: $T = core::f64::consts::E as $T;
            pub const PI: $T = core::f64::consts::PI as $T;
            pub const FRAC_1_PI: $T = core::f64::consts::FRAC_1_PI as $T;
            pub const FRAC_1_SQRT_2: $T = core::f64::consts::FRAC_1_SQRT_2 as $T;
            pub const FRAC_2_PI: $T = core::f64::consts::FRAC_2_PI as $T;
            pub const FRAC_2_SQRT_PI: $T = core::f64::consts::FRAC_2_SQRT_PI as $T;
            pub const FRAC_PI_2: $T = core::f64::consts::FRAC_PI_2 as $T;
            pub const FRAC_PI_3: $T = core::f64::consts::FRAC_PI_3 as $T;
            pub const FRAC_PI_4: $T = core::f64::consts::FRAC_PI_4 as $T;
            pub const FRAC_PI_6: $T = core::f64::consts::FRAC_PI_6 as $T;
            pub const FRAC_PI_8: $T = core::f64::consts::FRAC_PI_8 as $T;
            pub const LN_2: $T = core::f64::consts::LN_2 as $T;
            pub const LN_10: $T = core::f64::consts::LN_10 as $T;
            pub const LOG2_E: $T = core::f64::consts::LOG2_E as $T;
            pub const LOG2_10: $T = core::f64::consts::LOG2_10 as $T;
            pub const LOG10_E: $T = core::f64::consts::LOG10_E as $T;
            pub const LOG10_2: $T = core::f64::consts::LOG10_2 as $T;
            pub const SQRT_2: $T = core::f64::consts::SQRT_2 as $T;

            pub const fn from_f32(value: f32) -> $T { value as $T }
            pub const fn from_f64(value: f64) -> $T { value as $T }
            pub const fn from_f32_const(value: f32) -> $T { value as $T }
            pub const fn from_f64_const(value: f64) -> $T { value as $T }
            pub const fn to_f32(self) -> f32 { self as f32 }
            pub const fn to_f64(self) -> f64 { self as f64 }
            pub const fn to_f32_const(self) -> f32 { self as f32 }
            pub const fn to_f64_const(self) -> f64 { self as f64 }
        }
    )*};
}

formats!(f16 bf16);

impl From<f16> for f32 { fn from(value: f16) -> f32 { value as f32 } }
impl From<bf16> for f32 { fn from(value: bf16) -> f32 { value as f32 } }
impl From<bf16> for f64 { fn from(value: bf16) -> f64 { value as f64 } }
impl From<u8> for bf16 { fn from(value: u8) -> bf16 { value as bf16 } }
impl From<i8> for bf16 { fn from(value: i8) -> bf16 { value as bf16 } }
