//! Conversions between numbers. A checked one fails only if an integer cannot hold the value.

use core::builtin::{Number, is_signed, size_of};

pub trait AsPrimitive<T: Copy>: Copy { fn as_(self) -> T; }

impl<A: Number, B: Number> AsPrimitive<B> for A { fn as_(self) -> B { self as B } }
impl<B: Number> AsPrimitive<B> for bool { fn as_(self) -> B { self as u8 as B } }
impl<B: Number> AsPrimitive<B> for char { fn as_(self) -> B { self as u32 as B } }

struct Is<T>;

impl<T: Number> Is<T> { const FLOAT: bool = 0.5f32 as T != 0 as T; }

fn convert<A: Number, B: Number>(value: A) -> Option<B> {
    let fits = if Is::<B>::FLOAT {
        true
    } else if Is::<A>::FLOAT {
        // Both limits are powers of two, which `f64` holds exactly.
        let half = (1u128 << (size_of::<B>() * 8 - 1)) as f64;
        let (low, high) = if is_signed::<B>() { (-half, half) } else { (0.0, half * 2.0) };
        (value as f64).trunc() >= low && (value as f64) < high
    } else {
        value as B as A == value && (value < 0 as A) == ((value as B) < 0 as B)
    };
    if fits { Some(value as B) } else { None }
}

macro_rules! conversions {
    ($($T:ident $to:ident $from:ident, by $wide_to:ident $wide_from:ident;)*) => {
        pub trait ToPrimitive {
            fn to_i64(&self) -> Option<i64>;
            fn to_u64(&self) -> Option<u64>;
            $(fn $to(&self) -> Option<$T> { self.$wide_to().and_then(convert) })*

            fn to_f64(&self) -> Option<f64> {
                self.to_i64().map(|n| n as f64).or_else(|| self.to_u64().map(|n| n as f64))
            }
        }

        pub trait FromPrimitive: Sized {
            fn from_i64(value: i64) -> Option<Self>;
            fn from_u64(value: u64) -> Option<Self>;
            $(fn $from(value: $T) -> Option<Self> { convert(value).and_then(Self::$wide_from) })*

            fn from_f64(value: f64) -> Option<Self> {
                match convert(value) {
                    Some(whole) => Self::from_i64(whole),
                    None => convert(value).and_then(Self::from_u64),
                }
            }
        }

        impl<T: Number> ToPrimitive for T {
            fn to_i64(&self) -> Option<i64> { convert(*self) }
            fn to_u64(&self) -> Option<u64> { convert(*self) }
            fn to_f64(&self) -> Option<f64> { convert(*self) }
            $(fn $to(&self) -> Option<$T> { convert(*self) })*
        }

        impl<T: Number> FromPrimitive for T {
            fn from_i64(value: i64) -> Option<T> { convert(value) }
            fn from_u64(value: u64) -> Option<T> { convert(value) }
            fn from_f64(value: f64) -> Option<T> { convert(value) }
            $(fn $from(value: $T) -> Option<T> { convert(value) })*
        }
    };
}

conversions! {
    i8 to_i8 from_i8, by to_i64 from_i64;
    i16 to_i16 from_i16, by to_i64 from_i64;
    i32 to_i32 from_i32, by to_i64 from_i64;
    i128 to_i128 from_i128, by to_i64 from_i64;
    isize to_isize from_isize, by to_i64 from_i64;
    u8 to_u8 from_u8, by to_u64 from_u64;
    u16 to_u16 from_u16, by to_u64 from_u64;
    u32 to_u32 from_u32, by to_u64 from_u64;
    u128 to_u128 from_u128, by to_u64 from_u64;
    usize to_usize from_usize, by to_u64 from_u64;
    f32 to_f32 from_f32, by to_f64 from_f64;
}

pub trait NumCast: Sized + ToPrimitive {
    fn from<T: ToPrimitive>(value: T) -> Option<Self>;
}

macro_rules! casts {
    ($($T:ident $to:ident)*) => {$(
        impl NumCast for $T {
            fn from<T: ToPrimitive>(value: T) -> Option<$T> { value.$to().map(|n| n as $T) }
        }
    )*};
}

casts! {
    i8 to_i8 i16 to_i16 i32 to_i32 i64 to_i64 i128 to_i128 isize to_isize
    u8 to_u8 u16 to_u16 u32 to_u32 u64 to_u64 u128 to_u128 usize to_usize
    f16 to_f32 bf16 to_f32 f32 to_f32 f64 to_f64
}

pub fn cast<A: NumCast, B: NumCast>(value: A) -> Option<B> { <B as NumCast>::from(value) }
