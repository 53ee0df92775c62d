//! The methods that only signed integers have.

use super::checked;
use super::powers::square_root;
use crate::builtin::Signed;

impl<T: Signed> T {
    /// This avoids CUDA's `abs`, which is undefined for `MIN`.
    #[helper]
    #[inherit_overflow_checks]
    pub const fn abs(self) -> T { if self < 0 { -self } else { self } }

    pub const fn carrying_mul(self, rhs: T, carry: T) -> (T::Unsigned, T) {
        self.carrying_mul_add(rhs, carry, 0)
    }

    /// Multiplies as unsigned, then corrects the high half for each negative operand.
    pub const fn carrying_mul_add(self, rhs: T, carry: T, addend: T) -> (T::Unsigned, T) {
        let (a, b) = (self as T::Unsigned, rhs as T::Unsigned);
        let (low, high) = a.carrying_mul_add(b, carry as T::Unsigned, addend as T::Unsigned);
        let excess = (self < 0) as T * rhs + (rhs < 0) as T * self;
        (low, high as T - excess - (carry < 0) as T - (addend < 0) as T)
    }

    #[wraps]
    pub const fn wrapping_abs(self) -> T { self.abs() }
    #[wraps]
    pub const fn unsigned_abs(self) -> T::Unsigned { self.abs() as T::Unsigned }
    #[wraps]
    pub const fn overflowing_abs(self) -> (T, bool) { (self.abs(), self == T::MIN) }
    pub const fn checked_abs(self) -> Option<T> { checked(self.overflowing_abs()) }
    #[wraps]
    pub const fn saturating_abs(self) -> T { if self == T::MIN { T::MAX } else { self.abs() } }
    pub const fn strict_abs(self) -> T { if self < 0 { self.strict_neg() } else { self } }
    pub const fn saturating_neg(self) -> T { if self == T::MIN { T::MAX } else { -self } }
    pub const unsafe fn unchecked_neg(self) -> T { -self }

    pub const fn signum(self) -> T { if self < 0 { -1 } else if self > 0 { 1 } else { 0 } }
    pub const fn is_positive(self) -> bool { self > 0 }
    pub const fn is_negative(self) -> bool { self < 0 }
    pub const fn cast_unsigned(self) -> T::Unsigned { self as T::Unsigned }

    pub const fn checked_isqrt(self) -> Option<T> {
        if self < 0 { None } else { Some(square_root(self)) }
    }

    pub const fn wrapping_add_unsigned(self, rhs: T::Unsigned) -> T { self + rhs as T }
    pub const fn wrapping_sub_unsigned(self, rhs: T::Unsigned) -> T { self - rhs as T }

    pub const fn overflowing_add_unsigned(self, rhs: T::Unsigned) -> (T, bool) {
        let sum = self + rhs as T;
        (sum, sum < self)
    }

    pub const fn overflowing_sub_unsigned(self, rhs: T::Unsigned) -> (T, bool) {
        let difference = self - rhs as T;
        (difference, difference > self)
    }

    pub const fn checked_add_unsigned(self, rhs: T::Unsigned) -> Option<T> {
        checked(self.overflowing_add_unsigned(rhs))
    }

    pub const fn checked_sub_unsigned(self, rhs: T::Unsigned) -> Option<T> {
        checked(self.overflowing_sub_unsigned(rhs))
    }

    pub const fn saturating_add_unsigned(self, rhs: T::Unsigned) -> T {
        self.checked_add_unsigned(rhs).unwrap_or(T::MAX)
    }

    pub const fn saturating_sub_unsigned(self, rhs: T::Unsigned) -> T {
        self.checked_sub_unsigned(rhs).unwrap_or(T::MIN)
    }

    pub const fn strict_add_unsigned(self, rhs: T::Unsigned) -> T {
        self.checked_add_unsigned(rhs).expect("attempt to add with overflow")
    }

    pub const fn strict_sub_unsigned(self, rhs: T::Unsigned) -> T {
        self.checked_sub_unsigned(rhs).expect("attempt to subtract with overflow")
    }
}
