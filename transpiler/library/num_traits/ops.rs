//! Checked, wrapping, saturating and fused arithmetic.

use core::builtin::{Float, Int};
use core::ops::{Add, Div, Mul, Rem, Shl, Shr, Sub};

// The crate has a module for each family.
pub use crate::ops::{self as checked, self as euclid, self as inv, self as mul_add};
pub use crate::ops::{self as saturating, self as wrapping};

macro_rules! binary {
    ($($Trait:ident: $Op:ident, $f:ident -> $R:ty;)*) => {$(
        pub trait $Trait: Sized + $Op<Self, Output = Self> { fn $f(&self, other: &Self) -> $R; }
        impl<T: Int> $Trait for T { fn $f(&self, other: &T) -> $R { T::$f(*self, *other) } }
    )*};
}

binary! {
    CheckedAdd: Add, checked_add -> Option<Self>;
    CheckedSub: Sub, checked_sub -> Option<Self>;
    CheckedMul: Mul, checked_mul -> Option<Self>;
    CheckedDiv: Div, checked_div -> Option<Self>;
    CheckedRem: Rem, checked_rem -> Option<Self>;
    WrappingAdd: Add, wrapping_add -> Self;
    WrappingSub: Sub, wrapping_sub -> Self;
    WrappingMul: Mul, wrapping_mul -> Self;
    SaturatingAdd: Add, saturating_add -> Self;
    SaturatingSub: Sub, saturating_sub -> Self;
    SaturatingMul: Mul, saturating_mul -> Self;
}

pub trait CheckedNeg: Sized { fn checked_neg(&self) -> Option<Self>; }
pub trait WrappingNeg: Sized { fn wrapping_neg(&self) -> Self; }
pub trait WrappingShl: Sized + Shl<usize, Output = Self> { fn wrapping_shl(&self, n: u32) -> Self; }
pub trait WrappingShr: Sized + Shr<usize, Output = Self> { fn wrapping_shr(&self, n: u32) -> Self; }

impl<T: Int> CheckedNeg for T { fn checked_neg(&self) -> Option<T> { T::checked_neg(*self) } }
impl<T: Int> WrappingNeg for T { fn wrapping_neg(&self) -> T { -*self } }
impl<T: Int> WrappingShl for T { fn wrapping_shl(&self, n: u32) -> T { *self << n } }
impl<T: Int> WrappingShr for T { fn wrapping_shr(&self, n: u32) -> T { *self >> n } }

macro_rules! shifts {
    ($($Trait:ident: $Op:ident, $f:ident;)*) => {$(
        pub trait $Trait: Sized + $Op<u32, Output = Self> { fn $f(&self, n: u32) -> Option<Self>; }
        impl<T: Int> $Trait for T { fn $f(&self, n: u32) -> Option<T> { T::$f(*self, n) } }
    )*};
}

shifts! {
    CheckedShl: Shl, checked_shl;
    CheckedShr: Shr, checked_shr;
}

pub trait Saturating {
    fn saturating_add(self, other: Self) -> Self;
    fn saturating_sub(self, other: Self) -> Self;
}

impl<T: Int> Saturating for T {
    fn saturating_add(self, other: T) -> T { T::saturating_add(self, other) }
    fn saturating_sub(self, other: T) -> T { T::saturating_sub(self, other) }
}

pub trait Euclid: Sized + Div<Self, Output = Self> + Rem<Self, Output = Self> {
    fn div_euclid(&self, other: &Self) -> Self;
    fn rem_euclid(&self, other: &Self) -> Self;

    fn div_rem_euclid(&self, other: &Self) -> (Self, Self) {
        (Euclid::div_euclid(self, other), Euclid::rem_euclid(self, other))
    }
}

impl<T: Int> Euclid for T {
    fn div_euclid(&self, other: &T) -> T { T::div_euclid(*self, *other) }
    fn rem_euclid(&self, other: &T) -> T { T::rem_euclid(*self, *other) }
}

impl<T: Float> Euclid for T {
    fn div_euclid(&self, other: &T) -> T { T::div_euclid(*self, *other) }
    fn rem_euclid(&self, other: &T) -> T { T::rem_euclid(*self, *other) }
}

pub trait Inv { type Output; fn inv(self) -> Self::Output; }

impl<T: Float> Inv for T { type Output = T; fn inv(self) -> T { 1.0 / self } }

pub trait MulAdd<A = Self, B = Self> { type Output; fn mul_add(self, a: A, b: B) -> Self::Output; }
pub trait MulAddAssign<A = Self, B = Self> { fn mul_add_assign(&mut self, a: A, b: B); }

impl<T: Int> MulAdd for T {
    type Output = T;
    #[inherit_overflow_checks]
    fn mul_add(self, a: T, b: T) -> T { self * a + b }
}

impl<T: Float> MulAdd for T {
    type Output = T;
    fn mul_add(self, a: T, b: T) -> T { T::mul_add(self, a, b) }
}

impl<T: Int> MulAddAssign for T {
    #[inherit_overflow_checks]
    fn mul_add_assign(&mut self, a: T, b: T) { *self = *self * a + b }
}

impl<T: Float> MulAddAssign for T {
    fn mul_add_assign(&mut self, a: T, b: T) { *self = T::mul_add(*self, a, b) }
}
