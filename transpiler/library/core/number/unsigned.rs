//! The methods that only unsigned integers have.

use super::checked;
use crate::builtin::{Unsigned, size_of, unchecked_rem};
use crate::gpu::integer::umul64hi;

/// The upper half of the full product.
const fn mul_high<T: Unsigned>(a: T, b: T) -> T {
    if size_of::<T>() <= 4 {
        ((a as u64) * (b as u64) >> T::BITS) as T
    } else if size_of::<T>() == 8 {
        umul64hi(a as u64, b as u64) as T
    } else {
        let (a1, a0, b1, b0) = (a >> 64u32, a as u64 as T, b >> 64u32, b as u64 as T);
        let first = a1 * b0 + (a0 * b0 >> 64u32);
        let second = a0 * b1 + first as u64 as T;
        a1 * b1 + (first >> 64u32) + (second >> 64u32)
    }
}

impl<T: Unsigned> T {
    pub const fn cast_signed(self) -> T::Signed { self as T::Signed }
    pub const fn is_power_of_two(self) -> bool { self.count_ones() == 1 }

    /// Without overflow checks, it returns zero on overflow.
    #[helper]
    #[inherit_overflow_checks]
    pub const fn next_power_of_two(self) -> T {
        if self <= 1 { 1 } else { (T::MAX >> (self - 1).leading_zeros()) + 1 }
    }

    #[wraps]
    pub const fn checked_next_power_of_two(self) -> Option<T> {
        let power = self.next_power_of_two();
        checked((power, power == 0))
    }

    pub const fn div_ceil(self, rhs: T) -> T {
        self / rhs + (unsafe { unchecked_rem(self, rhs) } != 0) as T
    }

    #[inherit_overflow_checks]
    pub const fn next_multiple_of(self, rhs: T) -> T {
        let over = self % rhs;
        if over == 0 { self } else { self + (rhs - over) }
    }

    pub const fn checked_next_multiple_of(self, rhs: T) -> Option<T> {
        let Some(over) = self.checked_rem(rhs) else { return None };
        if over == 0 { Some(self) } else { self.checked_add(rhs - over) }
    }

    pub const fn is_multiple_of(self, rhs: T) -> bool {
        if rhs == 0 { self == 0 } else { (unsafe { unchecked_rem(self, rhs) }) == 0 }
    }

    pub const fn carrying_add(self, rhs: T, carry: bool) -> (T, bool) {
        let (sum, first) = self.overflowing_add(rhs);
        let (sum, second) = sum.overflowing_add(carry as T);
        (sum, first | second)
    }

    pub const fn borrowing_sub(self, rhs: T, borrow: bool) -> (T, bool) {
        let (difference, first) = self.overflowing_sub(rhs);
        let (difference, second) = difference.overflowing_sub(borrow as T);
        (difference, first | second)
    }

    pub const fn carrying_mul(self, rhs: T, carry: T) -> (T, T) {
        let (low, carried) = (self * rhs).overflowing_add(carry);
        (low, mul_high(self, rhs) + carried as T)
    }

    pub const fn carrying_mul_add(self, rhs: T, carry: T, addend: T) -> (T, T) {
        let (low, high) = self.carrying_mul(rhs, carry);
        let (low, carried) = low.overflowing_add(addend);
        (low, high + carried as T)
    }

    pub const fn checked_signed_diff(self, rhs: T) -> Option<T::Signed> {
        let difference = (self - rhs) as T::Signed;
        checked((difference, (difference < 0) != (self < rhs)))
    }

    pub const fn wrapping_add_signed(self, rhs: T::Signed) -> T { self + rhs as T }
    pub const fn wrapping_sub_signed(self, rhs: T::Signed) -> T { self - rhs as T }

    pub const fn overflowing_add_signed(self, rhs: T::Signed) -> (T, bool) {
        let sum = self + rhs as T;
        (sum, (sum < self) != (rhs < 0))
    }

    pub const fn overflowing_sub_signed(self, rhs: T::Signed) -> (T, bool) {
        let difference = self - rhs as T;
        (difference, (difference > self) != (rhs < 0))
    }

    pub const fn checked_add_signed(self, rhs: T::Signed) -> Option<T> {
        checked(self.overflowing_add_signed(rhs))
    }

    pub const fn checked_sub_signed(self, rhs: T::Signed) -> Option<T> {
        checked(self.overflowing_sub_signed(rhs))
    }

    pub const fn saturating_add_signed(self, rhs: T::Signed) -> T {
        self.checked_add_signed(rhs).unwrap_or(if rhs < 0 { 0 } else { T::MAX })
    }

    pub const fn saturating_sub_signed(self, rhs: T::Signed) -> T {
        self.checked_sub_signed(rhs).unwrap_or(if rhs < 0 { T::MAX } else { 0 })
    }

    pub const fn strict_add_signed(self, rhs: T::Signed) -> T {
        self.checked_add_signed(rhs).expect("attempt to add with overflow")
    }

    pub const fn strict_sub_signed(self, rhs: T::Signed) -> T {
        self.checked_sub_signed(rhs).expect("attempt to subtract with overflow")
    }
}
