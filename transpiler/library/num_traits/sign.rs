//! Signs. A float's sign is its sign bit, so zero has one too.

use crate::Num;
use core::builtin;
use core::ops::Neg;

pub trait Signed: Sized + Num + Neg<Output = Self> {
    fn abs(&self) -> Self;
    fn abs_sub(&self, other: &Self) -> Self;
    fn signum(&self) -> Self;
    fn is_positive(&self) -> bool;
    fn is_negative(&self) -> bool;
}

pub trait Unsigned: Num {}

impl<T: builtin::Unsigned> Unsigned for T {}

impl<T: builtin::Signed> Signed for T {
    fn abs(&self) -> T { T::abs(*self) }
    #[inherit_overflow_checks]
    fn abs_sub(&self, other: &T) -> T { if *self <= *other { 0 } else { *self - *other } }
    fn signum(&self) -> T { T::signum(*self) }
    fn is_positive(&self) -> bool { *self > 0 }
    fn is_negative(&self) -> bool { *self < 0 }
}

impl<T: builtin::Float> Signed for T {
    fn abs(&self) -> T { T::abs(*self) }
    fn abs_sub(&self, other: &T) -> T { if *self <= *other { 0.0 } else { *self - *other } }
    fn signum(&self) -> T { T::signum(*self) }
    fn is_positive(&self) -> bool { T::is_sign_positive(*self) }
    fn is_negative(&self) -> bool { T::is_sign_negative(*self) }
}

pub fn abs<T: Signed>(value: T) -> T { Signed::abs(&value) }
pub fn abs_sub<T: Signed>(a: T, b: T) -> T { Signed::abs_sub(&a, &b) }
pub fn signum<T: Signed>(value: T) -> T { Signed::signum(&value) }
