//! Bit operations. Counts are signed, as CUDA's are.

use core::builtin::Int;
use core::gpu::integer;

pub fn popc(x: u32) -> i32 { x.count_ones() as i32 }
pub fn clz(x: u32) -> i32 { x.leading_zeros() as i32 }
pub fn ctz(x: u32) -> i32 { x.trailing_zeros() as i32 }
pub fn ffs(x: u32) -> i32 { integer::ffs(x) as i32 }
pub fn brev(x: u32) -> u32 { x.reverse_bits() }
pub fn popcount(x: i32) -> i32 { x.count_ones() as i32 }
pub fn leading_zeros(x: i32) -> i32 { x.leading_zeros() as i32 }
pub fn trailing_zeros(x: i32) -> i32 { x.trailing_zeros() as i32 }
pub fn reverse_bits(x: i32) -> i32 { x.reverse_bits() }
pub fn count_ones<T: Int>(x: T) -> u32 { x.count_ones() }
pub fn byte_perm(x: u32, y: u32, selector: u32) -> u32 { integer::byte_perm(x, y, selector) }

pub fn funnel_shift_left(low: u32, high: u32, n: u32) -> u32 {
    integer::funnel_shift_left(low, high, n)
}

pub fn funnel_shift_right(low: u32, high: u32, n: u32) -> u32 {
    integer::funnel_shift_right(low, high, n)
}
