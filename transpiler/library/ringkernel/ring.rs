//! The persistent loop of a ring kernel. dialects/ringkernel/rings.py writes the call of `serve`.
//!
//! Thread 0 takes a message, the whole block runs the handler, and thread 0 replies. The barriers
//! in a handler become `meet(true)`. A thread that has returned joins each of them with
//! `meet(false)`, until no thread votes true. So an early return cannot deadlock the block.

pub mod layout;
pub mod receive;
pub mod send;
pub mod state;
pub mod sync;

pub use state::Setup;

use core::builtin::{shared, size_of};
use core::gpu::thread;
use layout::HlcState;
use receive::{free_slots, next_message, read_payload};
use send::{send_reply, to_words};
use state::{RING, after, own_clock};
use sync::{acquire, meet, release, report};

pub unsafe fn serve<M, R, const BLOCK: usize>(setup: Setup, mut handle: impl FnMut(*mut M) -> R) {
    if thread::block_idx_x() | thread::block_idx_y() | thread::block_idx_z() != 0 {
        return;
    }
    let threads = thread::block_dim_x() * thread::block_dim_y() * thread::block_dim_z();
    let leads = thread::thread_rank() == 0;
    let message = shared::<M>();
    if leads {
        start(setup, shared::<[HlcState; BLOCK]>() as *mut HlcState);
    }
    loop {
        let mut found = false;
        if leads {
            let payload = next_message(size_of::<M>() as u32, size_of::<R>() != 0);
            found = !payload.is_null();
            RING.received_at = RING.clock;
            if found && size_of::<M>() != 0 {
                message.write(read_payload(payload, setup.message_size));
            }
        }
        if meet(found) == 0 {
            break;
        }
        *own_clock() = RING.received_at;
        let reply = handle(message);
        while meet(false) != 0 {}
        // A missing thread has panicked, and then the message gets no reply.
        if meet(true) != threads {
            return;
        }
        if leads {
            complete(threads);
            if size_of::<R>() != 0 {
                send_reply(to_words(&reply).as_ptr(), size_of::<R>() as u32);
            }
            free_slots();
        }
        core::mem::forget(reply);
    }
    if leads {
        finish();
    }
}

/// `&mut *message`, as a call, for places where the message's type is not inferred yet.
pub unsafe fn borrow<'a, M>(message: *mut M) -> &'a mut M { &mut *message }

/// Resumes from the state that the previous launch left.
#[helper]
unsafe fn start(setup: Setup, clocks: *mut HlcState) {
    let Setup { control, inbox, .. } = setup;
    RING.setup = setup;
    RING.input_tail = acquire(&raw const (*control).input_tail);
    RING.input_head = RING.input_tail;
    RING.output_head = acquire(&raw const (*control).output_head);
    RING.output_tail = acquire(&raw const (*control).output_tail);
    RING.inbox_tail = if inbox.is_null() { 0 } else { acquire(&raw const (*inbox).tail) };
    RING.inbox_taken = RING.inbox_tail;
    RING.processed = (*control).messages_processed;
    RING.clock = (*control).hlc_state;
    RING.clocks = clocks;
    RING.has_ticked = 0;
    RING.has_ended = 0;
    RING.lock = 0;
    RING.idle_limit = (*control).idle_limit;
    RING.reply_route = if setup.routes.is_null() { 0 } else { (*control).reply_route };
    RING.is_from_inbox = false;
    RING.has_dropped = false;
}

/// Updates the count before it publishes the reply, so a reader of the reply sees it counted.
#[helper]
unsafe fn complete(threads: u32) {
    if RING.setup.has_clock {
        let mut clock = RING.clock;
        if RING.has_ticked != 0 {
            RING.has_ticked = 0;
            for rank in 0..threads {
                let own = *RING.clocks.add(rank as usize);
                if (own.physical, own.logical) > (clock.physical, clock.logical) {
                    clock = own;
                }
            }
        }
        RING.clock = after(clock, clock);
    }
    RING.processed += 1;
    report(&raw mut (*RING.setup.control).messages_processed, RING.processed);
}

#[helper]
unsafe fn finish() {
    let control = RING.setup.control;
    (*control).hlc_state = RING.clock;
    release(&raw mut (*control).has_terminated, RING.has_ended);
}
