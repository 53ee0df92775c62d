//! Helper traits that this crate's macros expand to.

pub use crate::{BVec2, BVec3, BVec4};
pub use core::iter::{Product, Sum};
pub use core::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Rem, RemAssign};
pub use core::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, BitXorAssign, Not};
pub use core::ops::{Index, IndexMut, Shl, Shr, Sub, SubAssign};

/// The right side of an operator on `V`: a vector or a scalar, or a reference to either.
pub trait Operand<V> {
    fn lanes(self) -> V;
}

/// A vector's lanes, and the vectors of each length with the same scalar.
pub trait Lanes<const N: usize>: Copy {
    type Scalar: Copy;
    type Two: Lanes<2, Scalar = Self::Scalar>;
    type Three: Lanes<3, Scalar = Self::Scalar>;
    type Four: Lanes<4, Scalar = Self::Scalar>;

    fn split(self) -> [Self::Scalar; N];
    fn join(lanes: [Self::Scalar; N]) -> Self;
}

pub fn widened<const N: usize, A: Lanes<N>, B: Lanes<N>>(narrow: A) -> B
where
    B::Scalar: From<A::Scalar>,
{
    B::join(narrow.split().map(B::Scalar::from))
}
