//! The API of a ring kernel's handler. A call takes effect in every thread that makes it, so a
//! handler that should send one message must send it from one thread.

use crate::ring::layout::{HlcState, HlcTimestamp, NORMAL_PRIORITY};
use crate::ring::receive::{inbox_pending, poll_inbox};
use crate::ring::send::{NO_ROUTE, find_route, send_along, send_reply, to_words};
use crate::ring::state::{Address, RING, after, own_clock};
use crate::ring::sync::{acquire, lock_block, unlock_block};
use core::builtin::{Int, Number, size_of};
use core::gpu::atomic::{self, BLOCK};
use core::gpu::warp::{self, FULL_MASK, WARP_SIZE};
use core::gpu::{barrier, thread};
use core::sync::atomic::Ordering::Relaxed;

#[derive(Clone, Copy)]
pub struct RingContext;

impl RingContext {
    pub fn thread_id(&self) -> u32 { thread::thread_idx_x() }
    pub fn thread_idx(&self) -> u32 { thread::thread_idx_x() }
    pub fn block_id(&self) -> u32 { thread::block_idx_x() }
    pub fn block_idx(&self) -> u32 { thread::block_idx_x() }
    pub fn global_id(&self) -> u32 { self.global_thread_id() }
    pub fn lane_id(&self) -> u32 { thread::thread_idx_x() % WARP_SIZE }
    pub fn warp_id(&self) -> u32 { thread::thread_idx_x() / WARP_SIZE }
    pub fn sync_threads(&self) { barrier::sync_threads() }
    pub fn synchronize(&self) { barrier::sync_threads() }
    pub fn now(&self) -> u64 { hlc_now() }
    pub fn timestamp(&self) -> u64 { hlc_now() }
    pub fn shuffle<T: Copy, I: Int>(&self, value: T, i: I) -> T { self.warp_shuffle(value, i) }

    pub fn global_thread_id(&self) -> u32 {
        thread::block_idx_x() * thread::block_dim_x() + thread::thread_idx_x()
    }

    pub fn atomic_add<T: Number>(&self, cell: *mut T, value: T) -> T {
        super::memory::atomic_add(cell, value)
    }

    pub fn warp_shuffle<T: Copy, I: Int>(&self, value: T, lane: I) -> T {
        warp::shuffle(FULL_MASK, value, lane as u32, WARP_SIZE)
    }

    pub fn tick(&self) -> HlcTimestamp {
        hlc_tick();
        unsafe {
            let HlcState { physical, logical } = *own_clock();
            HlcTimestamp { physical, logical, node_id: RING.setup.node_id }
        }
    }

    pub fn is_active(&self) -> bool { is_active() }
    pub fn should_terminate(&self) -> bool { should_terminate() }
    pub fn mark_terminated(&self) { mark_terminated() }
    pub fn messages_processed(&self) -> u64 { messages_processed() }
    pub fn input_queue_size(&self) -> u64 { input_queue_size() }
    pub fn output_queue_size(&self) -> u64 { output_queue_size() }
    pub fn input_queue_empty(&self) -> bool { input_queue_empty() }
    pub fn output_queue_empty(&self) -> bool { output_queue_empty() }
    pub fn enqueue_response<R>(&self, reply: &R) { enqueue_response(reply) }
    pub fn hlc_now(&self) -> u64 { hlc_now() }
    pub fn hlc_tick(&self) { hlc_tick() }
    pub fn hlc_update(&self, physical: u64) { hlc_update(physical) }
    pub fn k2k_send<I: Int, M>(&self, target: I, message: &M) -> i32 { k2k_send(target, message) }
    pub fn k2k_try_recv<M = u8>(&self) -> *const M { k2k_try_recv() }
    pub fn k2k_peek<M = u8>(&self) -> *const M { k2k_peek() }
    pub fn k2k_has_message(&self) -> bool { k2k_has_message() }
    pub fn k2k_pending_count(&self) -> u32 { k2k_pending_count() }
}

pub fn is_active() -> bool { unsafe { acquire(&raw const (*RING.setup.control).is_active) != 0 } }

pub fn should_terminate() -> bool {
    unsafe { acquire(&raw const (*RING.setup.control).should_terminate) != 0 }
}

/// The kernel ends once this message is answered.
pub fn mark_terminated() {
    unsafe { atomic::store::<BLOCK, u32>(&raw mut RING.has_ended, 1, Relaxed) }
}

pub fn messages_processed() -> u64 { unsafe { RING.processed } }

/// A message from the host counts as queued until its handler has returned.
pub fn input_queue_size() -> u64 {
    unsafe { acquire(&raw const (*RING.setup.control).input_head) - RING.input_tail }
}

pub fn output_queue_size() -> u64 {
    unsafe {
        let tail = acquire(&raw const (*RING.setup.control).output_tail);
        acquire(&raw const (*RING.setup.control).output_head) - tail
    }
}

pub fn input_queue_empty() -> bool { input_queue_size() == 0 }
pub fn output_queue_empty() -> bool { output_queue_size() == 0 }

/// The low halves of the physical and the logical time. `RingContext::tick` gives all of both.
pub fn hlc_now() -> u64 {
    let clock = unsafe { *own_clock() };
    clock.physical << 32 | clock.logical & 0xFFFF_FFFF
}

pub fn hlc_tick() { hlc_update(0) }

pub fn hlc_update(physical: u64) {
    unsafe {
        let clock = own_clock();
        if physical > (*clock).physical {
            *clock = HlcState { physical, logical: 0 };
        } else {
            (*clock).logical += 1;
        }
        atomic::store::<BLOCK, u32>(&raw mut RING.has_ticked, 1, Relaxed);
    }
}

/// Runs a send or receive under the lock, as one event on the thread's and the kernel's clocks.
fn exclusively<T>(action: impl FnOnce() -> T) -> T {
    unsafe {
        lock_block(&raw mut RING.lock);
        if RING.setup.has_clock {
            RING.clock = after(RING.clock, *own_clock());
        }
        let result = action();
        *own_clock() = RING.clock;
        unlock_block(&raw mut RING.lock);
        result
    }
}

#[exports]
pub fn enqueue_response<R>(reply: &R) {
    unsafe {
        let words = to_words(reply);
        exclusively(|| send_reply(words.as_ptr(), size_of::<R>() as u32))
    }
}

/// 1 if it was sent, 0 if there is no route or a kernel has stopped, and -1 if it is too large.
#[exports]
pub fn k2k_send<I: Int, M>(target: I, message: &M) -> i32 {
    unsafe {
        let route = find_route(target as u64);
        if route.is_null() {
            return NO_ROUTE;
        }
        let (words, peer) = (to_words(message), target as u64);
        let address = Address { id: 0, correlation: 0, peer, kind: 0, priority: NORMAL_PRIORITY };
        exclusively(|| send_along(*route, address, words.as_ptr(), size_of::<M>() as u32))
    }
}

#[exports]
pub fn k2k_try_recv<M = u8>() -> *const M {
    exclusively(|| unsafe { poll_inbox(size_of::<M>() as u32, true) as *const M })
}

#[exports]
pub fn k2k_peek<M = u8>() -> *const M {
    exclusively(|| unsafe { poll_inbox(size_of::<M>() as u32, false) as *const M })
}

pub fn k2k_pending_count() -> u32 {
    unsafe {
        lock_block(&raw mut RING.lock);
        let count = inbox_pending();
        unlock_block(&raw mut RING.lock);
        count
    }
}

pub fn k2k_has_message() -> bool { k2k_pending_count() != 0 }
