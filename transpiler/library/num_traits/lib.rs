//! The `num-traits` crate: its traits, for the primitive numbers.

pub mod bounds;
pub mod cast;
pub mod float;
pub mod identities;
pub mod int;
pub mod ops;
pub mod pow;
pub mod sign;

pub mod real {
    pub use crate::float::Real;
}

pub use bounds::Bounded;
pub use cast::{AsPrimitive, FromPrimitive, NumCast, ToPrimitive, cast};
pub use float::{Float, FloatConst};
pub use identities::{ConstOne, ConstZero, One, Zero, one, zero};
pub use int::PrimInt;
pub use ops::{CheckedAdd, CheckedDiv, CheckedMul, CheckedNeg, CheckedRem, CheckedSub, Euclid, Inv};
pub use ops::{CheckedShl, CheckedShr};
pub use ops::{MulAdd, MulAddAssign, Saturating, SaturatingAdd, SaturatingMul, SaturatingSub};
pub use ops::{WrappingAdd, WrappingMul, WrappingNeg, WrappingShl, WrappingShr, WrappingSub};
pub use pow::{Pow, checked_pow, pow};
pub use sign::{Signed, Unsigned, abs, abs_sub, signum};

use core::builtin::Number;
use core::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Rem, RemAssign, Sub, SubAssign};

pub trait Num: PartialEq + Zero + One + NumOps {
    type FromStrRadixErr;

    #[refuse("parsing is not supported", "parse on the host, or use an integer's own method")]
    fn from_str_radix(text: &str, radix: u32) -> Result<Self, Self::FromStrRadixErr> { loop {} }
}

impl<T: Number> Num for T { type FromStrRadixErr = core::num::ParseIntError; }

pub trait NumOps<R = Self, O = Self>:
    Add<R, Output = O> + Sub<R, Output = O> + Mul<R, Output = O> + Div<R, Output = O>
    + Rem<R, Output = O>
{}

impl<T, R, O> NumOps<R, O> for T where
    T: Add<R, Output = O> + Sub<R, Output = O> + Mul<R, Output = O> + Div<R, Output = O>
        + Rem<R, Output = O>
{}

pub trait NumAssignOps<R = Self>:
    AddAssign<R> + SubAssign<R> + MulAssign<R> + DivAssign<R> + RemAssign<R>
{}

impl<T, R> NumAssignOps<R> for T where
    T: AddAssign<R> + SubAssign<R> + MulAssign<R> + DivAssign<R> + RemAssign<R>
{}

pub trait NumAssign: Num + NumAssignOps {}
impl<T: Num + NumAssignOps> NumAssign for T {}

pub trait NumRef: Num + for<'r> NumOps<&'r Self> {}
impl<T: Num + for<'r> NumOps<&'r T>> NumRef for T {}

pub fn clamp<T: PartialOrd>(input: T, min: T, max: T) -> T {
    if input < min { min } else if input > max { max } else { input }
}

pub fn clamp_min<T: PartialOrd>(input: T, min: T) -> T { if input < min { min } else { input } }
pub fn clamp_max<T: PartialOrd>(input: T, max: T) -> T { if input > max { max } else { input } }
