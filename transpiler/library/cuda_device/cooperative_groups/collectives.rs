//! Reductions and inclusive scans. Every thread of the group gets its result.

use super::ops::ReduceOp;
use super::{ThreadBlock, ThreadGroup, WarpCollective, WarpTile};
use crate::shared::SharedArray;

pub trait WarpShuffle: Copy {
    fn shfl_xor_via<G: WarpCollective>(group: &G, value: Self, flip: u32) -> Self {
        group.__xor(value, flip)
    }

    fn shfl_up_via<G: WarpCollective>(group: &G, value: Self, delta: u32) -> Self {
        group.__up(value, delta)
    }
}

impl WarpShuffle for u32 {}
impl WarpShuffle for i32 {}
impl WarpShuffle for f32 {}

pub fn warp_reduce<T: WarpShuffle, Op: ReduceOp<T>, const N: u32>(_: &WarpTile<N>, value: T) -> T {
    tile_reduce::<T, Op, N>(value)
}

#[helper]
fn tile_reduce<T: WarpShuffle, Op: ReduceOp<T>, const N: u32>(mut value: T) -> T {
    let tile = &WarpTile::<N>(());
    #[unroll]
    for step in 0..WarpTile::<N>::STEPS {
        value = Op::combine(value, T::shfl_xor_via(tile, value, N / 2 >> step));
    }
    value
}

pub fn warp_scan<T: WarpShuffle, Op: ReduceOp<T>, const N: u32>(_: &WarpTile<N>, value: T) -> T {
    tile_scan::<T, Op, N>(value)
}

#[helper]
fn tile_scan<T: WarpShuffle, Op: ReduceOp<T>, const N: u32>(mut value: T) -> T {
    let tile = &WarpTile::<N>(());
    #[unroll]
    for step in 0..WarpTile::<N>::STEPS {
        let earlier = T::shfl_up_via(tile, value, 1 << step);
        if tile.thread_rank() >> step != 0 {
            value = Op::combine(value, earlier);
        }
    }
    value
}

/// Gives lane `n` of every warp the `offer` of the last lane of warp `n`, and then frees `scratch`.
fn from_each_warp<T: Copy, Op: ReduceOp<T>, const WARPS: usize>(
    block: &ThreadBlock,
    offer: T,
    scratch: *mut SharedArray<T, WARPS>,
) -> T {
    const { assert!(0 < WARPS && WARPS <= 32, "a block has from 1 to 32 warps") };
    assert!(block.size() % 32 == 0, "a block's reduction or scan needs whole warps");
    let scratch = unsafe { &mut *scratch };
    let (warp, lane) = (block.thread_rank() / 32, block.thread_rank() % 32);
    if lane == 31 {
        scratch[warp as usize] = offer;
    }
    block.sync();
    let is_offered = lane < block.size() / 32 && (lane as usize) < WARPS;
    let offered = if is_offered { scratch[lane as usize] } else { Op::identity() };
    block.sync();
    offered
}

pub fn block_reduce<T: WarpShuffle, Op: ReduceOp<T>, const WARPS: usize>(
    block: &ThreadBlock,
    value: T,
    scratch: *mut SharedArray<T, WARPS>,
) -> T {
    let warp = block.tiled_partition::<32>();
    let total = warp_reduce::<T, Op, 32>(&warp, value);
    warp_reduce::<T, Op, 32>(&warp, from_each_warp::<T, Op, WARPS>(block, total, scratch))
}

pub fn block_scan<T: WarpShuffle, Op: ReduceOp<T>, const WARPS: usize>(
    block: &ThreadBlock,
    value: T,
    scratch: *mut SharedArray<T, WARPS>,
) -> T {
    let (warp, number) = (block.tiled_partition::<32>(), block.thread_rank() / 32);
    let within = warp_scan::<T, Op, 32>(&warp, value);
    let totals = from_each_warp::<T, Op, WARPS>(block, within, scratch);
    let before = warp.__at(warp_scan::<T, Op, 32>(&warp, totals), number - 1);
    Op::combine(if number == 0 { Op::identity() } else { before }, within)
}
