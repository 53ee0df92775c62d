//! The built-in conversions that can fail: among integers, every pair that `From` leaves out.

use crate::array::TryFromSliceError;
use crate::builtin::{Int, is_signed, size_of};
use crate::char::{CharTryFromError, TryFromCharError};
use crate::num::TryFromIntError;

fn fits<A: Int, B: Int>(value: A) -> bool {
    let above_min = if !is_signed::<A>() {
        true
    } else if !is_signed::<B>() {
        value >= 0
    } else {
        size_of::<B>() >= size_of::<A>() || value >= B::MIN as A
    };
    let narrower = B::BITS - (is_signed::<B>() as u32) < A::BITS - (is_signed::<A>() as u32);
    above_min && (!narrower || value <= B::MAX as A)
}

fn narrow<A: Int, B: Int>(value: A) -> Result<B, TryFromIntError> {
    if fits::<A, B>(value) { Ok(value as B) } else { Err(TryFromIntError(())) }
}

macro_rules! narrow {
    ($($A:ident => $($B:ident)*;)*) => {$($(
        impl TryFrom<$A> for $B {
            type Error = TryFromIntError;
            fn try_from(value: $A) -> Result<$B, TryFromIntError> { narrow(value) }
        }
    )*)*};
}

narrow! {
    u8 => i8;
    u16 => u8 i8 i16 isize;
    u32 => u8 u16 usize i8 i16 i32 isize;
    u64 => u8 u16 u32 usize i8 i16 i32 i64 isize;
    u128 => u8 u16 u32 u64 usize i8 i16 i32 i64 i128 isize;
    usize => u8 u16 u32 u64 u128 i8 i16 i32 i64 i128 isize;
    i8 => u8 u16 u32 u64 u128 usize;
    i16 => u8 u16 u32 u64 u128 usize i8;
    i32 => u8 u16 u32 u64 u128 usize i8 i16 isize;
    i64 => u8 u16 u32 u64 u128 usize i8 i16 i32 isize;
    i128 => u8 u16 u32 u64 u128 usize i8 i16 i32 i64 isize;
    isize => u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128;
}

impl<T: Int> TryFrom<T> for bool {
    type Error = TryFromIntError;

    fn try_from(value: T) -> Result<bool, TryFromIntError> {
        if value == 0 || value == 1 { Ok(value == 1) } else { Err(TryFromIntError(())) }
    }
}

impl TryFrom<u32> for char {
    type Error = CharTryFromError;

    fn try_from(value: u32) -> Result<char, CharTryFromError> {
        char::from_u32(value).ok_or(CharTryFromError(()))
    }
}

macro_rules! from_char {
    ($($T:ident)*) => {$(
        impl TryFrom<char> for $T {
            type Error = TryFromCharError;

            fn try_from(value: char) -> Result<$T, TryFromCharError> {
                narrow::<u32, $T>(value as u32).or(Err(TryFromCharError(())))
            }
        }
    )*};
}

from_char!(u8 u16 usize);

impl<T: Copy, const N: usize> TryFrom<&[T]> for [T; N] {
    type Error = TryFromSliceError;

    fn try_from(slice: &[T]) -> Result<[T; N], TryFromSliceError> {
        if slice.len() == N {
            Ok(crate::array::from_fn(|index| unsafe { *slice.as_ptr().add(index) }))
        } else {
            Err(TryFromSliceError(()))
        }
    }
}

impl<T: Copy, const N: usize> TryFrom<&mut [T]> for [T; N] {
    type Error = TryFromSliceError;

    fn try_from(slice: &mut [T]) -> Result<[T; N], TryFromSliceError> {
        <[T; N] as TryFrom<&[T]>>::try_from(slice)
    }
}

impl<'a, T, const N: usize> TryFrom<&'a [T]> for &'a [T; N] {
    type Error = TryFromSliceError;

    fn try_from(slice: &'a [T]) -> Result<&'a [T; N], TryFromSliceError> {
        slice.as_array::<N>().ok_or(TryFromSliceError(()))
    }
}

impl<'a, T, const N: usize> TryFrom<&'a mut [T]> for &'a mut [T; N] {
    type Error = TryFromSliceError;

    fn try_from(slice: &'a mut [T]) -> Result<&'a mut [T; N], TryFromSliceError> {
        slice.as_mut_array::<N>().ok_or(TryFromSliceError(()))
    }
}
