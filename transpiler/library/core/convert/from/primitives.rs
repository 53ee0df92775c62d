//! The built-in conversions that lose nothing. Inference depends on exactly which ones exist.

use crate::builtin::Number;

macro_rules! widen {
    ($($A:ident => $($B:ident)*;)*) => {$($(
        impl From<$A> for $B { fn from(value: $A) -> $B { value as $B } }
    )*)*};
}

widen! {
    u8 => u16 u32 u64 u128 usize i16 i32 i64 i128 isize f16 f32 f64 char;
    u16 => u32 u64 u128 usize i32 i64 i128 f32 f64;
    u32 => u64 u128 i64 i128 f64;
    u64 => u128 i128;
    i8 => i16 i32 i64 i128 isize f16 f32 f64;
    i16 => i32 i64 i128 isize f32 f64;
    i32 => i64 i128 f64;
    i64 => i128;
    f16 => f64;
    f32 => f64;
    char => u32 u64 u128;
}

impl<T: Number> From<bool> for T { fn from(value: bool) -> T { value as u8 as T } }

macro_rules! tuples {
    ($($N:literal: $($T:ident $x:ident)*;)*) => {$(
        impl<T> From<[T; $N]> for ($($T,)*) {
            fn from([$($x),*]: [T; $N]) -> Self { ($($x,)*) }
        }

        impl<T> From<($($T,)*)> for [T; $N] {
            fn from(($($x,)*): ($($T,)*)) -> Self { [$($x),*] }
        }
    )*};
}

tuples! {
    1: T a;
    2: T a T b;
    3: T a T b T c;
    4: T a T b T c T d;
    5: T a T b T c T d T e;
    6: T a T b T c T d T e T f;
    7: T a T b T c T d T e T f T g;
    8: T a T b T c T d T e T f T g T h;
}
