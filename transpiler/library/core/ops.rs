//! The traits behind operators, and the range types.

pub use arithmetic::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Rem, RemAssign};
pub use arithmetic::{Sub, SubAssign};
pub use bitwise::{BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, BitXorAssign, Not};
pub use bitwise::{Shl, ShlAssign, Shr, ShrAssign};
pub use bounds::{Bound, RangeBounds};
pub use control_flow::{ControlFlow, FromResidual, Try};
pub use index::{Index, IndexMut};
pub use range::Range;
pub use range_inclusive::RangeInclusive;
pub use range_open::{RangeFrom, RangeFull, RangeTo, RangeToInclusive};

mod arithmetic;
mod bitwise;
mod bounds;
mod char_steps;
mod control_flow;
mod index;
mod range;
mod range_inclusive;
mod range_open;

pub trait FnOnce<Args> {
    type Output;
}

pub trait FnMut<Args>: FnOnce<Args> {}
pub trait Fn<Args>: FnMut<Args> {}

pub trait Drop {
    fn drop(&mut self);
}

pub trait Deref {
    type Target: ?Sized;
    fn deref(&self) -> &Self::Target;
}

pub trait DerefMut: Deref {
    fn deref_mut(&mut self) -> &mut Self::Target;
}

impl<T: ?Sized> Deref for &T {
    type Target = T;
    fn deref(&self) -> &T { &**self }
}

impl<T: ?Sized> Deref for &mut T {
    type Target = T;
    fn deref(&self) -> &T { &**self }
}

impl<T: ?Sized> DerefMut for &mut T {
    fn deref_mut(&mut self) -> &mut T { &mut **self }
}
