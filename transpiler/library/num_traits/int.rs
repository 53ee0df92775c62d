//! The integer traits.

use crate::{Bounded, CheckedAdd, CheckedDiv, CheckedMul, CheckedSub, Num, NumCast, Saturating};
use core::builtin::Int;
use core::ops::{BitAnd, BitOr, BitXor, Not, Shl, Shr};

macro_rules! methods {
    ($($f:ident($($x:ident)?) -> $R:ty;)*) => {
        pub trait PrimInt:
            Copy + Num + NumCast + Bounded + Ord + Saturating + Not<Output = Self>
            + BitAnd<Output = Self> + BitOr<Output = Self> + BitXor<Output = Self>
            + Shl<usize, Output = Self> + Shr<usize, Output = Self>
            + CheckedAdd + CheckedSub + CheckedMul + CheckedDiv
        {
            $(fn $f(self $(, $x: u32)?) -> $R;)*
            fn signed_shl(self, n: u32) -> Self;
            fn signed_shr(self, n: u32) -> Self;
            fn unsigned_shl(self, n: u32) -> Self;
            fn unsigned_shr(self, n: u32) -> Self;
            fn from_be(value: Self) -> Self;
            fn from_le(value: Self) -> Self;
        }

        impl<T: Int> PrimInt for T {
            $(fn $f(self $(, $x: u32)?) -> $R { T::$f(self $(, $x)?) })*
            #[inherit_overflow_checks]
            fn signed_shl(self, n: u32) -> T { self << n }
            #[inherit_overflow_checks]
            fn signed_shr(self, n: u32) -> T { (self as T::Signed >> n) as T }
            #[inherit_overflow_checks]
            fn unsigned_shl(self, n: u32) -> T { self << n }
            #[inherit_overflow_checks]
            fn unsigned_shr(self, n: u32) -> T { (self as T::Unsigned >> n) as T }
            fn from_be(value: T) -> T { T::from_be(value) }
            fn from_le(value: T) -> T { value }
        }
    };
}

methods! {
    count_ones() -> u32; count_zeros() -> u32; leading_ones() -> u32; leading_zeros() -> u32;
    trailing_ones() -> u32; trailing_zeros() -> u32; rotate_left(n) -> Self;
    rotate_right(n) -> Self; swap_bytes() -> Self; reverse_bits() -> Self; to_be() -> Self;
    to_le() -> Self; pow(exponent) -> Self;
}
