//! Integer powers, roots and logarithms.

use super::checked;
use crate::builtin::{Int, is_signed, overflow_checks, unchecked_div};

/// The value must be positive, and the base at least 2.
#[helper]
const fn logarithm<T: Int>(mut value: T, base: T) -> u32 {
    let mut digits = 0u32;
    while value >= base {
        value = unsafe { unchecked_div(value, base) };
        digits += 1;
    }
    digits
}

/// Computes the root bit by bit, from the top. The value must not be negative.
#[helper]
pub(super) const fn square_root<T: Int>(value: T) -> T {
    let mut root = 0 as T::Unsigned;
    let mut bit = (1 as T::Unsigned) << (T::BITS / 2 - 1);
    while bit != 0 {
        let guess = root | bit;
        if guess * guess <= value as T::Unsigned {
            root = guess;
        }
        bit >>= 1u32;
    }
    root as T
}

const fn check_positive<T: Int>(value: T) {
    assert!(value > 0, "argument of integer logarithm must be positive");
}

impl<T: Int> T {
    #[helper]
    #[inherit_overflow_checks]
    pub const fn pow(self, mut exponent: u32) -> T {
        if overflow_checks() {
            return self.strict_pow(exponent);
        }
        let (mut base, mut power) = (self, 1 as T);
        while exponent != 0 {
            if exponent & 1 != 0 {
                power *= base;
            }
            base *= base;
            exponent >>= 1;
        }
        power
    }

    /// An overflow in squaring counts only if the square is used, that is, if exponent bits remain.
    #[helper]
    pub const fn overflowing_pow(self, mut exponent: u32) -> (T, bool) {
        let (mut base, mut power, mut overflowed) = (self, 1 as T, false);
        while exponent != 0 {
            if exponent & 1 != 0 {
                overflowed |= power.overflowing_mul(base).1;
                power *= base;
            }
            exponent >>= 1;
            overflowed |= exponent != 0 && base.overflowing_mul(base).1;
            base *= base;
        }
        (power, overflowed)
    }

    #[wraps]
    pub const fn wrapping_pow(self, exponent: u32) -> T { self.pow(exponent) }

    pub const fn checked_pow(self, exponent: u32) -> Option<T> {
        checked(self.overflowing_pow(exponent))
    }

    pub const fn strict_pow(self, exponent: u32) -> T {
        self.checked_pow(exponent).expect("attempt to multiply with overflow")
    }

    pub const fn saturating_pow(self, exponent: u32) -> T {
        match self.checked_pow(exponent) {
            Some(power) => power,
            None => if is_signed::<T>() && self < 0 && exponent & 1 != 0 { T::MIN } else { T::MAX },
        }
    }

    pub const fn isqrt(self) -> T {
        if is_signed::<T>() {
            assert!(self >= 0, "argument of integer square root cannot be negative");
        }
        square_root(self)
    }

    pub const fn ilog(self, base: T) -> u32 {
        assert!(base >= 2, "base of integer logarithm must be at least 2");
        check_positive(self);
        logarithm(self, base)
    }

    pub const fn ilog2(self) -> u32 {
        check_positive(self);
        T::BITS - 1 - self.leading_zeros()
    }

    pub const fn ilog10(self) -> u32 { self.ilog(10) }
    pub const fn checked_ilog10(self) -> Option<u32> { self.checked_ilog(10) }

    pub const fn checked_ilog(self, base: T) -> Option<u32> {
        if self > 0 && base >= 2 { Some(logarithm(self, base)) } else { None }
    }

    pub const fn checked_ilog2(self) -> Option<u32> {
        if self > 0 { Some(T::BITS - 1 - self.leading_zeros()) } else { None }
    }
}
