//! `core::u32::MAX` and its like.

macro_rules! modules {
    ($($T:ident)*) => {$(
        pub mod $T {
            pub const MIN: $T = <$T>::MIN;
            pub const MAX: $T = <$T>::MAX;
        }
    )*};
}

modules!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);
