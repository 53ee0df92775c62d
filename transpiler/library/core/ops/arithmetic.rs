//! `+ - * / %`. The impls serve generic code and references; plain numbers bypass them.

use crate::builtin::{Float, Number, Signed};

pub trait Add<Rhs = Self> { type Output; fn add(self, rhs: Rhs) -> Self::Output; }
pub trait Sub<Rhs = Self> { type Output; fn sub(self, rhs: Rhs) -> Self::Output; }
pub trait Mul<Rhs = Self> { type Output; fn mul(self, rhs: Rhs) -> Self::Output; }
pub trait Div<Rhs = Self> { type Output; fn div(self, rhs: Rhs) -> Self::Output; }
pub trait Rem<Rhs = Self> { type Output; fn rem(self, rhs: Rhs) -> Self::Output; }
pub trait Neg { type Output; fn neg(self) -> Self::Output; }

pub trait AddAssign<Rhs = Self> { fn add_assign(&mut self, rhs: Rhs); }
pub trait SubAssign<Rhs = Self> { fn sub_assign(&mut self, rhs: Rhs); }
pub trait MulAssign<Rhs = Self> { fn mul_assign(&mut self, rhs: Rhs); }
pub trait DivAssign<Rhs = Self> { fn div_assign(&mut self, rhs: Rhs); }
pub trait RemAssign<Rhs = Self> { fn rem_assign(&mut self, rhs: Rhs); }

macro_rules! operators {
    ($($op:tt $Op:ident $f:ident $Assign:ident $assign:ident;)*) => {$(
        impl<T: Number> $Op<T> for T {
            type Output = T;
            #[inherit_overflow_checks]
            fn $f(self, b: T) -> T { self $op b }
        }
        impl<T: Number> $Op<&T> for T {
            type Output = T;
            #[inherit_overflow_checks]
            fn $f(self, b: &T) -> T { self $op *b }
        }
        impl<T: Number> $Op<T> for &T {
            type Output = T;
            #[inherit_overflow_checks]
            fn $f(self, b: T) -> T { *self $op b }
        }
        impl<T: Number> $Op<&T> for &T {
            type Output = T;
            #[inherit_overflow_checks]
            fn $f(self, b: &T) -> T { *self $op *b }
        }
        impl<T: Number> $Assign<T> for T {
            #[inherit_overflow_checks]
            fn $assign(&mut self, b: T) { *self = *self $op b }
        }
        impl<T: Number> $Assign<&T> for T {
            #[inherit_overflow_checks]
            fn $assign(&mut self, b: &T) { *self = *self $op *b }
        }
    )*};
}

operators! {
    + Add add AddAssign add_assign;
    - Sub sub SubAssign sub_assign;
    * Mul mul MulAssign mul_assign;
    / Div div DivAssign div_assign;
    % Rem rem RemAssign rem_assign;
}

impl<T: Signed> Neg for T {
    type Output = T;
    #[inherit_overflow_checks]
    fn neg(self) -> T { -self }
}
impl<T: Signed> Neg for &T {
    type Output = T;
    #[inherit_overflow_checks]
    fn neg(self) -> T { -*self }
}
impl<T: Float> Neg for T { type Output = T; fn neg(self) -> T { -self } }
impl<T: Float> Neg for &T { type Output = T; fn neg(self) -> T { -*self } }
