#![allow(arithmetic_overflow, unconditional_panic)]

use core::cell::Cell;
use core::ops::{Add, Mul, Sub};

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub struct Pair<A, B> {
    a: A,
    b: B,
}

impl<A: Add<Output = A>, B: Add<Output = B>> Add for Pair<A, B> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Pair { a: self.a + other.a, b: self.b + other.b }
    }
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Shape<A, B> {
    Empty,
    One(A),
    Two { a: A, b: B },
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Level {
    Low = -3,
    Mid,
    High = 200,
}

/// Folds a value into one word. All NaNs give the same.
pub trait Digest: Copy {
    fn digest(self) -> u64;
}

fn mix(before: u64, word: u64) -> u64 {
    (before ^ (before >> 29)).wrapping_mul(0x9E37_79B9_7F4A_7C15).wrapping_add(word).wrapping_add(1)
}

fn note<T: Digest>(value: T, output: &mut [u64], slot: usize) {
    output[slot] = mix(output[slot], value.digest());
}

macro_rules! digests {
    ($([$($generics:tt)*] $t:ty: $value:ident => $word:expr;)*) => {$(
        impl<$($generics)*> Digest for $t {
            fn digest(self) -> u64 {
                let $value = self;
                $word
            }
        }
    )*};
}

digests! {
    [] i8: v => v as u64;
    [] u8: v => v as u64;
    [] i16: v => v as u64;
    [] u16: v => v as u64;
    [] i32: v => v as u64;
    [] u32: v => v as u64;
    [] i64: v => v as u64;
    [] u64: v => v;
    [] isize: v => v as u64;
    [] usize: v => v as u64;
    [] i128: v => mix((v >> 64) as u64, v as u64);
    [] u128: v => mix((v >> 64) as u64, v as u64);
    [] f32: v => if v.is_nan() { u64::MAX } else { v.to_bits() as u64 };
    [] f64: v => if v.is_nan() { u64::MAX } else { v.to_bits() };
    [] bool: v => v as u64;
    [] char: v => v as u64;
    [] Level: v => v as u64;
    [A: Digest, B: Digest] (A, B): v => mix(v.0.digest(), v.1.digest());
    [A: Digest, B: Digest] Pair<A, B>: v => mix(v.a.digest(), v.b.digest());
    [A: Digest, const N: usize] [A; N]: v => {
        let mut word = 0;
        for i in 0..N {
            word = mix(word, v[i].digest());
        }
        word
    };
    [A: Digest] Option<A>: v => if let Some(a) = v { mix(1, a.digest()) } else { 0 };
    [A: Digest, B: Digest] Result<A, B>: v => match v {
        Ok(a) => mix(1, a.digest()),
        Err(b) => mix(2, b.digest()),
    };
    [A: Digest, B: Digest] Shape<A, B>: v => match v {
        Shape::Empty => 0,
        Shape::One(a) => mix(1, a.digest()),
        Shape::Two { a, b } => mix(mix(2, a.digest()), b.digest()),
    };
}

pub trait Num: Copy + PartialOrd + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> {
    const ONE: Self;

    fn of(byte: u8) -> Self;

    fn blend(self, other: Self) -> Self {
        if self < other { other - self } else { self * other + Self::ONE }
    }

    fn absorb(&mut self, other: Self) {
        *self = self.blend(other);
    }
}

macro_rules! integers {
    ($($t:ty),*) => {$(
        impl Num for $t {
            const ONE: Self = 1;

            fn of(byte: u8) -> Self {
                byte as $t
            }
        }
    )*};
}

integers!(i8, u8, i16, u16, i32, u32, i64, u64, i128, u128, isize, usize);

pub trait Real: Num {
    fn from_word(word: u64) -> Self;
    fn or_one(self) -> Self;
}

macro_rules! floats {
    ($($t:ident, $bits:ty);*) => {$(
        impl Num for $t {
            const ONE: Self = 1.0;

            fn of(byte: u8) -> Self {
                byte as $t / 4.0
            }

            fn blend(self, other: Self) -> Self {
                (self + other) * 0.5
            }
        }

        impl Real for $t {
            /// A moderate number or any bits, but never a signalling NaN.
            fn from_word(word: u64) -> Self {
                let any = $t::from_bits(word as $bits);
                if word & 1 == 1 {
                    word as i16 as $t / 6.0
                } else if any.is_nan() {
                    $t::NAN
                } else {
                    any
                }
            }

            fn or_one(self) -> Self {
                if self.is_nan() { 1.0 } else { self }
            }
        }
    )*};
}

floats!(f32, u32; f64, u64);

pub struct Guard<'a>(&'a Cell<u64>, u64);

impl Drop for Guard<'_> {
    fn drop(&mut self) {
        self.0.set(mix(self.0.get(), self.1));
    }
}

fn widen(word: u64) -> u128 {
    (word as u128) << 64 | word.wrapping_mul(3) as u128
}

fn flagged<T: Num>((value, overflowed): (T, bool)) -> T {
    if overflowed { value + T::ONE } else { value }
}

fn bump<T: Num>(place: &mut T, step: T) -> T {
    *place = *place + step;
    *place
}

fn total<T: Num, const N: usize>(values: [T; N]) -> T {
    let mut sum = T::of(N as u8);
    for value in values {
        sum = sum + value;
    }
    sum
}

fn twice<T>(start: T, mut step: impl FnMut(T) -> T) -> T {
    let once = step(start);
    step(once)
}
