//! The methods and constants of the integer and float types. Plain operators wrap, as they do
//! throughout the library.

#[impls] mod arithmetic;
#[impls] mod ascii;
#[impls] mod bits;
#[impls] mod division;
#[impls] mod float_format;
#[impls] mod float_maths;
#[impls] mod powers;
#[impls] mod signed;
#[impls] mod text;
#[impls] mod unsigned;

use crate::builtin::{Int, Number, is_signed, size_of, transmute};

impl<T: Int> T {
    pub const BITS: u32 = size_of::<T>() as u32 * 8;
    pub const MIN: T = if is_signed::<T>() { (1 as T) << (T::BITS - 1) } else { 0 };
    pub const MAX: T = !T::MIN;

    #[promotable] pub const fn min_value() -> T { T::MIN }
    #[promotable] pub const fn max_value() -> T { T::MAX }
}

const fn reversed<const N: usize>(mut bytes: [u8; N]) -> [u8; N] {
    bytes.reverse();
    bytes
}

// Every device is little-endian.
impl<T: Number> T {
    pub const fn to_ne_bytes(self) -> [u8; size_of::<T>()] { unsafe { transmute(self) } }
    pub const fn to_le_bytes(self) -> [u8; size_of::<T>()] { unsafe { transmute(self) } }
    pub const fn to_be_bytes(self) -> [u8; size_of::<T>()] { reversed(self.to_le_bytes()) }
    pub const fn from_ne_bytes(bytes: [u8; size_of::<T>()]) -> T { unsafe { transmute(bytes) } }
    pub const fn from_le_bytes(bytes: [u8; size_of::<T>()]) -> T { unsafe { transmute(bytes) } }
    pub const fn from_be_bytes(bytes: [u8; size_of::<T>()]) -> T {
        T::from_le_bytes(reversed(bytes))
    }
}

/// The value, unless it overflowed.
const fn checked<T>((value, overflowed): (T, bool)) -> Option<T> {
    if overflowed { None } else { Some(value) }
}
