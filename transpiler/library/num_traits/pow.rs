//! Powers.

use crate::{CheckedMul, One};
use core::builtin::{Float, Int};

pub trait Pow<E> { type Output; fn pow(self, exponent: E) -> Self::Output; }

macro_rules! powers {
    ($($Class:ident $method:ident $Wide:ident: $($E:ident)*;)*) => {$($(
        impl<T: $Class> Pow<$E> for T {
            type Output = T;
            fn pow(self, exponent: $E) -> T { T::$method(self, exponent as $Wide) }
        }
    )*)*};
}

powers! {
    Int pow u32: u8 u16 u32;
    Float powi i32: i8 u8 i16 u16 i32;
    Float powf T: f32;
}

impl Pow<f64> for f64 { type Output = f64; fn pow(self, e: f64) -> f64 { self.powf(e) } }
impl<T: Int> Pow<usize> for T { type Output = T; fn pow(self, e: usize) -> T { pow(self, e) } }

/// Exponentiation by squaring, from the lowest bit up.
#[inherit_overflow_checks]
pub fn pow<T: Clone + One>(mut base: T, mut exponent: usize) -> T {
    let mut power: Option<T> = None;
    while exponent != 0 {
        if exponent & 1 != 0 {
            power = Some(match power {
                Some(lower) => lower * base.clone(),
                None => base.clone(),
            });
        }
        exponent >>= 1;
        if exponent != 0 {
            base = base.clone() * base;
        }
    }
    power.unwrap_or_else(T::one)
}

pub fn checked_pow<T: Clone + One + CheckedMul>(mut base: T, mut exponent: usize) -> Option<T> {
    let mut power = T::one();
    while exponent != 0 {
        if exponent & 1 != 0 {
            power = CheckedMul::checked_mul(&power, &base)?;
        }
        exponent >>= 1;
        if exponent != 0 {
            base = CheckedMul::checked_mul(&base, &base)?;
        }
    }
    Some(power)
}
