//! Reductions over a block or the grid. Every thread of the block must call them together.

use super::maths::Extremes;
use super::memory::{atomic_add, atomic_max, atomic_min};
use super::shared::SharedArray;
use core::builtin::{Int, Number};
use core::gpu::atomic::{self, DEVICE};
use core::gpu::warp::{self, FULL_MASK, WARP_SIZE};
use core::gpu::{barrier, thread};
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

/// Shared memory with a slot for each warp.
pub trait Scratch<T> {
    fn slot(&self, warp: u32) -> *mut T;
}

impl<T, const N: usize> Scratch<T> for SharedArray<T, N> {
    fn slot(&self, warp: u32) -> *mut T { &self[warp] as *const T as *mut T }
}

impl<T, const N: usize> Scratch<T> for &SharedArray<T, N> {
    fn slot(&self, warp: u32) -> *mut T { (**self).slot(warp) }
}

impl<T, const N: usize> Scratch<T> for &mut SharedArray<T, N> {
    fn slot(&self, warp: u32) -> *mut T { (**self).slot(warp) }
}

/// A pointer to one number in global memory. For a slice, that is its first element.
pub trait Cell {
    type Value;
    fn address(this: *const Self) -> *mut Self::Value;
}

impl<T: Number> Cell for T {
    type Value = T;
    fn address(this: *const T) -> *mut T { this as *mut T }
}

impl<T> Cell for [T] {
    type Value = T;
    fn address(this: *const [T]) -> *mut T { unsafe { &(*this)[0] as *const T as *mut T } }
}

/// Reduces the first `count` lanes of a warp into lane 0. The first `present` lanes must call it.
fn across_lanes<T: Copy>(mut value: T, present: u32, count: u32, join: &impl Fn(T, T) -> T) -> T {
    let mask = FULL_MASK >> (WARP_SIZE - present);
    let mut distance = WARP_SIZE / 2;
    while distance > 0 {
        let other = warp::shuffle_down(mask, value, distance, WARP_SIZE);
        if warp::lane_id() + distance < count {
            value = join(value, other);
        }
        distance /= 2;
    }
    value
}

/// Only thread 0 gets the result. The scratch memory is free again on return.
fn across_block<T: Copy>(value: T, scratch: impl Scratch<T>, combine: impl Fn(T, T) -> T) -> T {
    let threads = thread::block_dim_x() * thread::block_dim_y() * thread::block_dim_z();
    let (rank, warps) = (thread::thread_rank(), (threads + WARP_SIZE - 1) / WARP_SIZE);
    let warp = rank / WARP_SIZE;
    let present = Ord::min(threads - warp * WARP_SIZE, WARP_SIZE);
    let slot = scratch.slot(warp);
    let mut value = across_lanes(value, present, present, &combine);
    if rank % WARP_SIZE == 0 {
        unsafe { *slot = value };
    }
    barrier::sync_threads();
    if rank < warps {
        value = unsafe { *scratch.slot(rank) };
    }
    barrier::sync_threads();
    if warp == 0 { across_lanes(value, present, warps, &combine) } else { value }
}

macro_rules! reductions {
    ($($block:ident $($grid:ident $atomic:ident)?: $Class:ident = $combine:expr;)*) => {$(
        pub fn $block<T: $Class>(value: T, shared: impl Scratch<T>) -> T {
            across_block(value, shared, $combine)
        }

        $(pub fn $grid<T: Extremes, C: Cell<Value = T> + ?Sized>(
            value: T,
            shared: impl Scratch<T>,
            total: *mut C,
        ) {
            let value = $block(value, shared);
            if thread::thread_rank() == 0 {
                $atomic(C::address(total), value);
            }
        })?
    )*};
}

reductions! {
    block_reduce_sum grid_reduce_sum atomic_add: Number = |a, b| a + b;
    block_reduce_min grid_reduce_min atomic_min: Extremes = T::least;
    block_reduce_max grid_reduce_max atomic_max: Extremes = T::greatest;
    block_reduce_and: Int = |a, b| a & b;
    block_reduce_or: Int = |a, b| a | b;
}

/// Every lane of a whole warp gets the sum.
pub fn warp_reduce_sum<T: Number>(value: T) -> T {
    let sum = across_lanes(value, WARP_SIZE, WARP_SIZE, &|a, b| a + b);
    warp::shuffle(FULL_MASK, sum, 0, WARP_SIZE)
}

pub fn atomic_accumulate<T: Number, C: Cell<Value = T> + ?Sized>(total: *mut C, value: T) -> T {
    atomic_add(C::address(total), value)
}

pub fn broadcast_read<T: Number, C: Cell<Value = T> + ?Sized>(total: *const C) -> T {
    unsafe { atomic::load::<DEVICE, T>(C::address(total), Relaxed) }
}

/// The second barrier keeps a fast block from adding to `total` again before all have read it.
fn broadcast<T: Extremes, C: Cell<Value = T> + ?Sized>(
    value: T,
    shared: impl Scratch<T>,
    total: *mut C,
    sync_grid: impl Fn(),
) -> T {
    grid_reduce_sum(value, shared, total);
    sync_grid();
    let sum = broadcast_read(total);
    sync_grid();
    sum
}

#[overloads(reduce_and_broadcast_by_counter)]
pub fn reduce_and_broadcast<T: Extremes, C: Cell<Value = T> + ?Sized>(
    value: T,
    shared: impl Scratch<T>,
    total: *mut C,
) -> T {
    broadcast(value, shared, total, || barrier::sync_grid())
}

/// For an ordinary launch whose blocks all run at once. `arrived` starts at zero.
fn reduce_and_broadcast_by_counter<T, C, I: Int, A, G>(
    value: T,
    shared: impl Scratch<T>,
    total: *mut C,
    arrived: *mut A,
    generation: *mut G,
) -> T
where
    T: Extremes,
    C: Cell<Value = T> + ?Sized,
    A: Cell<Value = I> + ?Sized,
    G: Cell<Value = I> + ?Sized,
{
    broadcast(value, shared, total, || meet(A::address(arrived), G::address(generation)))
}

fn meet<I: Int>(arrived: *mut I, generation: *mut I) {
    barrier::sync_threads();
    if thread::thread_rank() == 0 {
        let blocks = thread::grid_dim_x() * thread::grid_dim_y() * thread::grid_dim_z();
        unsafe {
            let before = atomic::load::<DEVICE, I>(generation, Acquire);
            if atomic::fetch_add::<DEVICE, I>(arrived, 1, AcqRel) == (blocks - 1) as I {
                atomic::store::<DEVICE, I>(arrived, 0, Relaxed);
                atomic::fetch_add::<DEVICE, I>(generation, 1, Release);
            }
            while atomic::load::<DEVICE, I>(generation, Acquire) == before {}
        }
    }
    barrier::sync_threads();
}
