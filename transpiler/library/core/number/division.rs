//! Integer division. Only `checked_` methods accept a zero divisor.

use crate::builtin::{Int, is_signed, unchecked_div, unchecked_rem};

const fn overflows<T: Int>(a: T, b: T) -> bool { is_signed::<T>() && a == T::MIN && b == !0 }
const fn defined<T: Int>(a: T, b: T) -> bool { b != 0 && !overflows(a, b) }

#[helper]
const unsafe fn div_euclid<T: Int>(a: T, b: T) -> T {
    let quotient = unchecked_div(a, b);
    if unchecked_rem(a, b) >= 0 { quotient } else if b > 0 { quotient - 1 } else { quotient + 1 }
}

#[helper]
const fn make_positive<T: Int>(remainder: T, divisor: T) -> T {
    if remainder >= 0 {
        remainder
    } else if divisor > 0 {
        remainder + divisor
    } else {
        remainder - divisor
    }
}

impl<T: Int> T {
    pub const fn div_euclid(self, rhs: T) -> T {
        // The plain division performs the checks for zero and overflow.
        let quotient = self / rhs;
        if is_signed::<T>() { unsafe { div_euclid(self, rhs) } } else { quotient }
    }

    pub const fn rem_euclid(self, rhs: T) -> T {
        if is_signed::<T>() { make_positive(self % rhs, rhs) } else { self % rhs }
    }

    pub const fn checked_div(self, rhs: T) -> Option<T> {
        if defined(self, rhs) { Some(unsafe { unchecked_div(self, rhs) }) } else { None }
    }

    pub const fn checked_rem(self, rhs: T) -> Option<T> {
        if defined(self, rhs) { Some(unsafe { unchecked_rem(self, rhs) }) } else { None }
    }

    pub const fn checked_div_euclid(self, rhs: T) -> Option<T> {
        if defined(self, rhs) { Some(self.div_euclid(rhs)) } else { None }
    }

    pub const fn checked_rem_euclid(self, rhs: T) -> Option<T> {
        if defined(self, rhs) { Some(self.rem_euclid(rhs)) } else { None }
    }

    pub const fn wrapping_div(self, rhs: T) -> T {
        if overflows(self, rhs) { self } else { self / rhs }
    }

    pub const fn wrapping_rem(self, rhs: T) -> T {
        if overflows(self, rhs) { 0 } else { self % rhs }
    }

    pub const fn wrapping_div_euclid(self, rhs: T) -> T {
        if overflows(self, rhs) { self } else { self.div_euclid(rhs) }
    }

    pub const fn wrapping_rem_euclid(self, rhs: T) -> T {
        if overflows(self, rhs) { 0 } else { self.rem_euclid(rhs) }
    }

    pub const fn saturating_div(self, rhs: T) -> T {
        if overflows(self, rhs) { T::MAX } else { self / rhs }
    }

    pub const fn overflowing_div(self, rhs: T) -> (T, bool) {
        (self.wrapping_div(rhs), overflows(self, rhs))
    }

    pub const fn overflowing_rem(self, rhs: T) -> (T, bool) {
        (self.wrapping_rem(rhs), overflows(self, rhs))
    }

    pub const fn overflowing_div_euclid(self, rhs: T) -> (T, bool) {
        (self.wrapping_div_euclid(rhs), overflows(self, rhs))
    }

    pub const fn overflowing_rem_euclid(self, rhs: T) -> (T, bool) {
        (self.wrapping_rem_euclid(rhs), overflows(self, rhs))
    }

    pub const fn strict_div(self, rhs: T) -> T { self / rhs }
    pub const fn strict_rem(self, rhs: T) -> T { self % rhs }
    pub const fn strict_div_euclid(self, rhs: T) -> T { self.div_euclid(rhs) }
    pub const fn strict_rem_euclid(self, rhs: T) -> T { self.rem_euclid(rhs) }
}
