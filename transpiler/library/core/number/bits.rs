//! Counting, shifting and reordering bits. CUDA's instructions are for 32 and 64 bits.

use super::checked;
use crate::builtin::{Int, is_signed, size_of};
use crate::gpu::integer::{brev, brevll, byte_perm, clz, clzll, popc, popcll};

const fn low_word<T: Int>(value: T) -> u32 { value as T::Unsigned as u32 }
const fn high_half<T: Int>(value: T) -> u64 { (value >> 64u32) as u64 }
const fn from_halves<T: Int>(high: u64, low: u64) -> T { (high as T) << 64u32 | low as T }

impl<T: Int> T {
    pub const fn count_ones(self) -> u32 {
        if size_of::<T>() <= 4 {
            popc(low_word(self))
        } else if size_of::<T>() == 8 {
            popcll(self as u64)
        } else {
            popcll(high_half(self)) + popcll(self as u64)
        }
    }

    pub const fn leading_zeros(self) -> u32 {
        if size_of::<T>() <= 4 {
            clz(low_word(self)) - (32 - T::BITS)
        } else if size_of::<T>() == 8 {
            clzll(self as u64)
        } else if high_half(self) != 0 {
            clzll(high_half(self))
        } else {
            64 + clzll(self as u64)
        }
    }

    pub const fn trailing_zeros(self) -> u32 { self.reverse_bits().leading_zeros() }
    pub const fn count_zeros(self) -> u32 { (!self).count_ones() }
    pub const fn leading_ones(self) -> u32 { (!self).leading_zeros() }
    pub const fn trailing_ones(self) -> u32 { (!self).trailing_zeros() }

    pub const fn reverse_bits(self) -> T {
        if size_of::<T>() <= 4 {
            (brev(low_word(self)) >> (32 - T::BITS)) as T
        } else if size_of::<T>() == 8 {
            brevll(self as u64) as T
        } else {
            from_halves(brevll(self as u64), brevll(high_half(self)))
        }
    }

    pub const fn swap_bytes(self) -> T {
        if size_of::<T>() <= 4 {
            (byte_perm(low_word(self), 0, 0x0123) >> (32 - T::BITS)) as T
        } else if size_of::<T>() == 8 {
            swap_bytes_64(self as u64) as T
        } else {
            from_halves(swap_bytes_64(self as u64), swap_bytes_64(high_half(self)))
        }
    }

    pub const fn to_be(self) -> T { self.swap_bytes() }
    pub const fn to_le(self) -> T { self }
    pub const fn from_be(value: T) -> T { value.swap_bytes() }
    pub const fn from_le(value: T) -> T { value }

    // A shift takes its amount modulo the width.

    #[helper]
    pub const fn rotate_left(self, n: u32) -> T {
        let bits = self as T::Unsigned;
        (bits << n | bits >> n.wrapping_neg()) as T
    }

    #[helper]
    pub const fn rotate_right(self, n: u32) -> T {
        let bits = self as T::Unsigned;
        (bits >> n | bits << n.wrapping_neg()) as T
    }

    pub const fn wrapping_shl(self, n: u32) -> T { self << n }
    pub const fn wrapping_shr(self, n: u32) -> T { self >> n }
    pub const unsafe fn unchecked_shl(self, n: u32) -> T { self << n }
    pub const unsafe fn unchecked_shr(self, n: u32) -> T { self >> n }
    pub const fn overflowing_shl(self, n: u32) -> (T, bool) { (self << n, n >= T::BITS) }
    pub const fn overflowing_shr(self, n: u32) -> (T, bool) { (self >> n, n >= T::BITS) }
    pub const fn checked_shl(self, n: u32) -> Option<T> { checked(self.overflowing_shl(n)) }
    pub const fn checked_shr(self, n: u32) -> Option<T> { checked(self.overflowing_shr(n)) }
    pub const fn unbounded_shl(self, n: u32) -> T { if n < T::BITS { self << n } else { 0 } }

    pub const fn unbounded_shr(self, n: u32) -> T {
        if n < T::BITS { self >> n } else if is_signed::<T>() { self >> (T::BITS - 1) } else { 0 }
    }

    pub const fn strict_shl(self, n: u32) -> T {
        self.checked_shl(n).expect("attempt to shift left with overflow")
    }

    pub const fn strict_shr(self, n: u32) -> T {
        self.checked_shr(n).expect("attempt to shift right with overflow")
    }
}

#[helper]
const fn swap_bytes_64(value: u64) -> u64 {
    let (high, low) = ((value >> 32) as u32, value as u32);
    (byte_perm(low, 0, 0x0123) as u64) << 32 | byte_perm(high, 0, 0x0123) as u64
}
