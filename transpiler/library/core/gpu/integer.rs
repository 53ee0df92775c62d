//! Integer instructions. Constant evaluation knows most of them by these names.

use crate::builtin::Int;

/// For 32 and 64 bits.
#[cuda("min({0}, {1})", pure)] pub const fn min<T: Int>(a: T, b: T) -> T;
#[cuda("max({0}, {1})", pure)] pub const fn max<T: Int>(a: T, b: T) -> T;

#[cuda("__popc({0})", pure)] pub const fn popc(x: u32) -> u32;
#[cuda("__popcll({0})", pure)] pub const fn popcll(x: u64) -> u32;
#[cuda("__clz({0})", pure)] pub const fn clz(x: u32) -> u32;
#[cuda("__clzll({0})", pure)] pub const fn clzll(x: u64) -> u32;
#[cuda("__brev({0})", pure)] pub const fn brev(x: u32) -> u32;
#[cuda("__brevll({0})", pure)] pub const fn brevll(x: u64) -> u64;
#[cuda("__byte_perm({0}, {1}, {2})", pure)] pub const fn byte_perm(x: u32, y: u32, s: u32) -> u32;
#[cuda("__mul64hi({0}, {1})", pure)] pub const fn mul64hi(a: i64, b: i64) -> i64;
#[cuda("__umul64hi({0}, {1})", pure)] pub const fn umul64hi(a: u64, b: u64) -> u64;

/// One more than the position of the lowest set bit, or 0.
#[cuda("__ffs({0})", pure)] pub fn ffs(x: u32) -> u32;

#[cuda("__funnelshift_l({0}, {1}, {2})", pure)]
pub fn funnel_shift_left(low: u32, high: u32, n: u32) -> u32;

#[cuda("__funnelshift_r({0}, {1}, {2})", pure)]
pub fn funnel_shift_right(low: u32, high: u32, n: u32) -> u32;
