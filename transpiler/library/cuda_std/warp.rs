//! Operations among the lanes of a warp.

use core::builtin::Number;
use core::gpu::warp;

pub use warp::{active_mask as activemask, lane_id, sync_warp};
pub use warp::{all as warp_vote_all, any as warp_vote_any, ballot as warp_vote_ballot};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum WarpReductionOp { Add, Min, Max, And, Or, Xor }

pub trait WarpReduceValue: Sized {
    unsafe fn reduce(mask: u32, value: Self, op: WarpReductionOp) -> Self;
}

macro_rules! reducible {
    ($($T:ident)*) => {$(
        impl WarpReduceValue for $T {
            unsafe fn reduce(mask: u32, value: $T, op: WarpReductionOp) -> $T {
                match op {
                    WarpReductionOp::Add => warp::reduce_add(mask, value),
                    WarpReductionOp::Min => warp::reduce_min(mask, value),
                    WarpReductionOp::Max => warp::reduce_max(mask, value),
                    WarpReductionOp::And => warp::reduce_and(mask, value as u32) as $T,
                    WarpReductionOp::Or => warp::reduce_or(mask, value as u32) as $T,
                    WarpReductionOp::Xor => warp::reduce_xor(mask, value as u32) as $T,
                }
            }
        }
    )*};
}

reducible!(i32 u32);

pub unsafe fn warp_reduce<T: WarpReduceValue>(mask: u32, value: T, op: WarpReductionOp) -> T {
    T::reduce(mask, value, op)
}

pub trait WarpMatchValue: Sized {
    unsafe fn match_any(mask: u32, value: Self) -> u32;
    unsafe fn match_all(mask: u32, value: Self) -> Option<u32>;
}

impl<T: Number> WarpMatchValue for T {
    unsafe fn match_any(mask: u32, value: T) -> u32 { warp::match_any(mask, value) }

    unsafe fn match_all(mask: u32, value: T) -> Option<u32> {
        let (lanes, agree) = warp::match_all(mask, value);
        if agree { Some(lanes) } else { None }
    }
}

pub unsafe fn warp_match_any<T: WarpMatchValue>(mask: u32, value: T) -> u32 {
    T::match_any(mask, value)
}

pub unsafe fn warp_match_all<T: WarpMatchValue>(mask: u32, value: T) -> Option<u32> {
    T::match_all(mask, value)
}

#[derive(Clone, Copy)]
#[repr(u32)]
pub enum WarpShuffleMode { Up, Down, Idx, Xor }

/// The flag says whether the source lane was in range. If not, the lane keeps its own value.
pub trait WarpShuffleValue: Sized {
    unsafe fn shuffle(mode: WarpShuffleMode, mask: u32, value: Self, n: u32, width: u32)
        -> (Self, bool);
}

impl<T: Number> WarpShuffleValue for T {
    unsafe fn shuffle(mode: WarpShuffleMode, mask: u32, value: T, n: u32, width: u32) -> (T, bool) {
        assert!(
            width & (width - 1) == 0 && width - 1 < 32,
            "width must be a power of 2 and less than or equal to 32"
        );
        let (lane, last, n) = (lane_id(), width - 1, n & 31);
        match mode {
            WarpShuffleMode::Up => (warp::shuffle_up(mask, value, n, width), lane & last >= n),
            WarpShuffleMode::Idx => (warp::shuffle(mask, value, n, width), true),
            WarpShuffleMode::Down => {
                (warp::shuffle_down(mask, value, n, width), (lane & last) + n <= last)
            }
            WarpShuffleMode::Xor => {
                (warp::shuffle_xor(mask, value, n, width), lane ^ n <= lane | last)
            }
        }
    }
}

macro_rules! shuffles {
    ($($name:ident $Mode:ident)*) => {$(
        pub unsafe fn $name<T: WarpShuffleValue>(mask: u32, value: T, n: u32, width: u32)
            -> (T, bool)
        {
            T::shuffle(WarpShuffleMode::$Mode, mask, value, n, width)
        }
    )*};
}

shuffles!(warp_shuffle_up Up warp_shuffle_down Down warp_shuffle_idx Idx warp_shuffle_xor Xor);
