//! How a ring kernel waits, and how it shares counters with the host and with other kernels.

use core::gpu::atomic::{self, BLOCK, DEVICE};
use core::sync::atomic::Ordering::{Acquire, Release};

#[cuda("rs::load_acquire({0})", atomic)] pub unsafe fn acquire<T>(cell: *const T) -> T;
#[cuda("rs::store_release({0}, {1})", atomic)] pub unsafe fn release<T>(cell: *mut T, value: T);

/// A relaxed store, for a counter that publishes no other data.
#[cuda("rs::store_relaxed({0}, {1})", atomic)] pub unsafe fn report<T>(cell: *mut T, value: T);

/// A barrier that threads may reach at different call sites. Returns the number of true votes.
#[cuda("rs::meet({0})", sync)] pub fn meet(vote: bool) -> u32;

#[cuda("rs::idle({0}, {1})", atomic)] pub fn idle(nanoseconds: u32, attempt: u32);
#[cuda("rs::wall_nanoseconds()", writes)] pub fn nanoseconds() -> u64;

/// Takes a spin lock that is shared by the threads of one block.
pub unsafe fn lock_block(lock: *mut u32) {
    while atomic::compare_and_swap::<BLOCK, u32>(lock, 0, 1, Acquire) != 0 {
        core::gpu::thread::nanosleep(50);
    }
}

pub unsafe fn unlock_block(lock: *mut u32) { atomic::swap::<BLOCK, u32>(lock, 0, Release); }

/// Takes a spin lock that is shared by the kernels of one device. The host never takes it.
pub unsafe fn try_lock(lock: *mut u32) -> bool {
    atomic::compare_and_swap::<DEVICE, u32>(lock, 0, 1, Acquire) == 0
}

pub unsafe fn unlock(lock: *mut u32) { atomic::swap::<DEVICE, u32>(lock, 0, Release); }
