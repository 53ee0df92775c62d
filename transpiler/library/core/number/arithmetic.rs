//! Addition, subtraction, multiplication and negation, with each way of treating overflow.

use super::checked;
use crate::builtin::{Int, exact_add, exact_mul, exact_sub, is_signed, size_of, unchecked_div};
use crate::gpu::integer::{mul64hi, umul64hi};

impl<T: Int> T {
    pub const fn wrapping_add(self, rhs: T) -> T { self + rhs }
    pub const fn wrapping_sub(self, rhs: T) -> T { self - rhs }
    pub const fn wrapping_mul(self, rhs: T) -> T { self * rhs }
    pub const fn wrapping_neg(self) -> T { -self }

    pub const unsafe fn unchecked_add(self, rhs: T) -> T { exact_add(self, rhs) }
    pub const unsafe fn unchecked_sub(self, rhs: T) -> T { exact_sub(self, rhs) }
    pub const unsafe fn unchecked_mul(self, rhs: T) -> T { exact_mul(self, rhs) }

    pub const fn overflowing_add(self, rhs: T) -> (T, bool) {
        let sum = self + rhs;
        (sum, if is_signed::<T>() { (sum < self) != (rhs < 0) } else { sum < self })
    }

    pub const fn overflowing_sub(self, rhs: T) -> (T, bool) {
        let difference = self - rhs;
        (difference, if is_signed::<T>() { (difference > self) != (rhs < 0) } else { self < rhs })
    }

    pub const fn overflowing_mul(self, rhs: T) -> (T, bool) {
        (self * rhs, mul_overflows(self, rhs))
    }

    pub const fn overflowing_neg(self) -> (T, bool) {
        (-self, if is_signed::<T>() { self == T::MIN } else { self != 0 })
    }

    pub const fn checked_add(self, rhs: T) -> Option<T> { checked(self.overflowing_add(rhs)) }
    pub const fn checked_sub(self, rhs: T) -> Option<T> { checked(self.overflowing_sub(rhs)) }
    pub const fn checked_mul(self, rhs: T) -> Option<T> { checked(self.overflowing_mul(rhs)) }
    pub const fn checked_neg(self) -> Option<T> { checked(self.overflowing_neg()) }

    pub const fn strict_add(self, rhs: T) -> T {
        self.checked_add(rhs).expect("attempt to add with overflow")
    }

    pub const fn strict_sub(self, rhs: T) -> T {
        self.checked_sub(rhs).expect("attempt to subtract with overflow")
    }

    pub const fn strict_mul(self, rhs: T) -> T {
        self.checked_mul(rhs).expect("attempt to multiply with overflow")
    }

    pub const fn strict_neg(self) -> T {
        self.checked_neg().expect("attempt to negate with overflow")
    }

    #[helper]
    pub const fn saturating_add(self, rhs: T) -> T {
        let (sum, overflowed) = self.overflowing_add(rhs);
        if !overflowed { sum } else if is_signed::<T>() && rhs < 0 { T::MIN } else { T::MAX }
    }

    #[helper]
    pub const fn saturating_sub(self, rhs: T) -> T {
        let (difference, overflowed) = self.overflowing_sub(rhs);
        if !overflowed { difference } else if is_signed::<T>() && rhs < 0 { T::MAX } else { T::MIN }
    }

    #[helper]
    pub const fn saturating_mul(self, rhs: T) -> T {
        let (product, overflowed) = self.overflowing_mul(rhs);
        let negative = is_signed::<T>() && (self < 0) != (rhs < 0);
        if !overflowed { product } else if negative { T::MIN } else { T::MAX }
    }

    #[helper]
    pub const fn abs_diff(self, other: T) -> T::Unsigned {
        (if self < other { other - self } else { self - other }) as T::Unsigned
    }

    /// Rounds towards zero.
    #[helper]
    pub const fn midpoint(self, other: T) -> T {
        let floor = (self & other) + ((self ^ other) >> 1u32);
        if is_signed::<T>() && floor < 0 { floor + ((self ^ other) & 1) } else { floor }
    }
}

#[helper]
const fn mul_overflows<T: Int>(a: T, b: T) -> bool {
    if size_of::<T>() <= 4 {
        (a as i64) * (b as i64) != (a * b) as i64
    } else if size_of::<T>() > 8 {
        if a == 0 {
            false
        } else if is_signed::<T>() && a == !0 {
            b == T::MIN
        } else {
            let quotient = unsafe { unchecked_div(a * b, a) };
            quotient != b
        }
    } else if is_signed::<T>() {
        mul64hi(a as i64, b as i64) != (a * b) as i64 >> 63u32
    } else {
        umul64hi(a as u64, b as u64) != 0
    }
}
