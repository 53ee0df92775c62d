//! The operators of reductions and scans.

pub trait ReduceOp<T> {
    fn identity() -> T;
    fn combine(a: T, b: T) -> T;
}

macro_rules! operations {
    ($($Op:ident |$a:ident, $b:ident| $result:expr, $($T:ident = $identity:expr),*;)*) => {$(
        #[derive(Clone, Copy, Debug)]
        pub struct $Op;

        operations!(@each $Op $a $b ($result) $($T $identity;)*);
    )*};
    (@each $Op:ident $a:ident $b:ident $result:tt $($T:ident $identity:expr;)*) => {$(
        impl ReduceOp<$T> for $Op {
            fn identity() -> $T { $identity }
            fn combine($a: $T, $b: $T) -> $T { $result }
        }
    )*};
}

operations! {
    Sum |a, b| a + b, u32 = 0, i32 = 0, f32 = 0.0;
    Min |a, b| if a < b { a } else { b }, u32 = u32::MAX, i32 = i32::MAX, f32 = f32::INFINITY;
    Max |a, b| if a > b { a } else { b }, u32 = 0, i32 = i32::MIN, f32 = f32::NEG_INFINITY;
    BitAnd |a, b| a & b, u32 = !0;
    BitOr |a, b| a | b, u32 = 0;
    BitXor |a, b| a ^ b, u32 = 0;
}
