//! Dot products of packed bytes, added to `sum`.

#[cuda("__dp4a({0}, {1}, {2})", pure)] fn dp4a<T>(a: T, b: T, sum: T) -> T;

pub fn dp4a_u32(a: u32, b: u32, sum: u32) -> u32 { dp4a(a, b, sum) }
pub fn dp4a_s32(a: u32, b: u32, sum: i32) -> i32 { dp4a(a as i32, b as i32, sum) }

// These multiply the two halves of `a` by the two low bytes of `b`.

pub fn dp2a_u32(a: u32, b: u32, sum: u32) -> u32 {
    sum + (a & 0xffff) * (b & 0xff) + (a >> 16) * (b >> 8 & 0xff)
}

pub fn dp2a_s32(a: u32, b: u32, sum: i32) -> i32 {
    sum + a as i16 as i32 * b as i8 as i32 + (a as i32 >> 16) * (b >> 8) as i8 as i32
}
