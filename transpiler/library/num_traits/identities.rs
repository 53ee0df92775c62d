//! Zero and one.

use core::builtin::Number;
use core::ops::{Add, Mul};

pub trait Zero: Sized + Add<Self, Output = Self> {
    fn zero() -> Self;
    fn is_zero(&self) -> bool;
    fn set_zero(&mut self) { *self = Self::zero() }
}

pub trait One: Sized + Mul<Self, Output = Self> {
    fn one() -> Self;
    fn is_one(&self) -> bool where Self: PartialEq { *self == Self::one() }
    fn set_one(&mut self) { *self = Self::one() }
}

pub trait ConstZero: Zero { const ZERO: Self; }
pub trait ConstOne: One { const ONE: Self; }

impl<T: Number> Zero for T {
    fn zero() -> T { 0 as T }
    fn is_zero(&self) -> bool { *self == 0 as T }
}

impl<T: Number> One for T { fn one() -> T { 1 as T } }
impl<T: Number> ConstZero for T { const ZERO: T = 0 as T; }
impl<T: Number> ConstOne for T { const ONE: T = 1 as T; }

pub fn zero<T: Zero>() -> T { T::zero() }
pub fn one<T: One>() -> T { T::one() }
