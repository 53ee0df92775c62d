//! Warp operations. Each takes the mask of the lanes that take part.

use core::gpu::warp::{self, WARP_SIZE};

pub fn warp_active_mask() -> u32 { warp::active_mask() }
pub fn warp_ballot(mask: u32, vote: bool) -> u32 { warp::ballot(mask, vote) }
pub fn warp_all(mask: u32, vote: bool) -> bool { warp::all(mask, vote) }
pub fn warp_any(mask: u32, vote: bool) -> bool { warp::any(mask, vote) }
pub fn warp_reduce_add(mask: u32, value: i32) -> i32 { warp::reduce_add(mask, value) }
pub fn warp_reduce_min(mask: u32, value: i32) -> i32 { warp::reduce_min(mask, value) }
pub fn warp_reduce_max(mask: u32, value: i32) -> i32 { warp::reduce_max(mask, value) }
pub fn warp_reduce_and(mask: u32, value: u32) -> u32 { warp::reduce_and(mask, value) }
pub fn warp_reduce_or(mask: u32, value: u32) -> u32 { warp::reduce_or(mask, value) }
pub fn warp_reduce_xor(mask: u32, value: u32) -> u32 { warp::reduce_xor(mask, value) }
pub fn warp_match_any(mask: u32, value: u32) -> u32 { warp::match_any(mask, value) }
pub fn warp_match_all(mask: u32, value: u32) -> (u32, bool) { warp::match_all(mask, value) }

pub fn warp_shfl<T: Copy>(mask: u32, value: T, lane: i32) -> T {
    warp::shuffle(mask, value, lane as u32, WARP_SIZE)
}

pub fn warp_shfl_up<T: Copy>(mask: u32, value: T, delta: u32) -> T {
    warp::shuffle_up(mask, value, delta, WARP_SIZE)
}

pub fn warp_shfl_down<T: Copy>(mask: u32, value: T, delta: u32) -> T {
    warp::shuffle_down(mask, value, delta, WARP_SIZE)
}

pub fn warp_shfl_xor<T: Copy>(mask: u32, value: T, flip: i32) -> T {
    warp::shuffle_xor(mask, value, flip as u32, WARP_SIZE)
}
