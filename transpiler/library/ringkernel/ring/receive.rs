//! Takes messages from the host's queue and from the inbox. A slot is freed only after its use.

use super::layout::{HlcState, MAGIC, MAX_PAYLOAD_BYTES, MessageHeader};
use super::layout::{NORMAL_PRIORITY, VERSION};
use super::send::has_room_for_reply;
use super::state::{Address, RING, after, header_bytes, slot};
use super::sync::{acquire, idle, nanoseconds, release, report};
use core::builtin::size_of;
use core::ptr::{self, null_mut};

/// Waits for a message and returns its payload, or null if the kernel should exit. A message stays
/// queued until there is room for its reply, so a slow reader never blocks the kernel.
#[helper]
pub unsafe fn next_message(size: u32, replies: bool) -> *mut u8 {
    let control = RING.setup.control;
    let mut attempt = 0u32;
    let mut idle_since = 0u64;
    loop {
        // One read serves for `is_active` and for `should_terminate`.
        let flags = acquire(control as *const u64);
        if flags >> 32 != 0 || RING.has_ended != 0 {
            RING.has_ended = 1;
            return null_mut();
        }
        if flags != 0 && (!replies || has_room_for_reply()) {
            let slot = take_slot();
            if !slot.is_null() {
                if admit(slot, size) {
                    return slot.add(header_bytes() as usize);
                }
                free_slots();
                continue;
            }
        }
        if RING.idle_limit != 0 {
            let now = nanoseconds();
            if attempt == 0 {
                idle_since = now;
            }
            if flags == 0 || now - idle_since > RING.idle_limit as u64 {
                return null_mut();
            }
        }
        idle(RING.setup.idle_sleep, attempt);
        attempt = attempt.saturating_add(1);
    }
}

/// The two queues alternate, so that neither starves.
unsafe fn take_slot() -> *mut u8 {
    let setup = &RING.setup;
    if RING.input_head == RING.input_tail {
        RING.input_head = acquire(&raw const (*setup.control).input_head);
    }
    let host_waits = RING.input_head != RING.input_tail;
    RING.is_from_inbox =
        setup.delivers_inbox && !(host_waits && RING.is_from_inbox) && inbox_pending() != 0;
    if RING.is_from_inbox {
        RING.inbox_taken += 1;
        inbox_slot(RING.inbox_taken - 1)
    } else if host_waits {
        slot(setup.input, RING.input_tail, setup.capacity, header_bytes() + setup.message_size)
    } else {
        null_mut()
    }
}

pub unsafe fn inbox_pending() -> u32 {
    (acquire(&raw const (*RING.setup.inbox).head) - RING.inbox_taken) as u32
}

unsafe fn inbox_slot(count: u64) -> *mut u8 {
    let inbox = RING.setup.inbox;
    slot(inbox.add(1) as *mut u8, count, (*inbox).capacity, (*inbox).msg_size)
}

/// Validates a header. One that is malformed, or whose payload is under `size`, is counted.
unsafe fn is_sound(header: &MessageHeader, size: u32) -> bool {
    let length = header.payload_size;
    let fits = (length >= size as u64) & (length <= MAX_PAYLOAD_BYTES);
    let is_sound = (header.magic == MAGIC) & (header.version <= VERSION) & fits;
    if !is_sound {
        let errors = &raw mut (*RING.setup.control).last_error;
        report(errors, acquire(errors) + 1);
    }
    is_sound
}

unsafe fn observe(header: &MessageHeader) {
    if RING.setup.has_clock {
        let sent = header.timestamp;
        RING.clock = after(RING.clock, HlcState { physical: sent.physical, logical: sent.logical });
    }
}

unsafe fn admit(slot: *const u8, size: u32) -> bool {
    if !RING.setup.has_envelope {
        RING.reply = Address { id: 0, correlation: 0, peer: 0, kind: 0, priority: NORMAL_PRIORITY };
        RING.clock.logical += RING.setup.has_clock as u64;
        return true;
    }
    let header = *(slot as *const MessageHeader);
    if !is_sound(&header, size) {
        return false;
    }
    observe(&header);
    let id = header.message_id;
    RING.reply = Address {
        id: id + (1 << 32),
        correlation: if header.correlation_id != 0 { header.correlation_id } else { id },
        peer: header.source_kernel,
        kind: header.message_type + 1,
        priority: header.priority,
    };
    true
}

/// Returns the inbox's next payload, or null. It stays valid until the handler returns. The caller
/// must hold the block's lock.
#[helper]
pub unsafe fn poll_inbox(size: u32, consumes: bool) -> *mut u8 {
    while inbox_pending() != 0 {
        let slot = inbox_slot(RING.inbox_taken);
        if RING.setup.has_envelope {
            let header = *(slot as *const MessageHeader);
            if !is_sound(&header, size) {
                RING.inbox_taken += 1;
                continue;
            }
            observe(&header);
        }
        RING.inbox_taken += consumes as u64;
        return slot.add(header_bytes() as usize);
    }
    null_mut()
}

#[helper]
pub unsafe fn free_slots() {
    if RING.inbox_tail != RING.inbox_taken {
        RING.inbox_tail = RING.inbox_taken;
        release(&raw mut (*RING.setup.inbox).tail, RING.inbox_tail);
    }
    if !RING.is_from_inbox {
        RING.input_tail += 1;
        release(&raw mut (*RING.setup.control).input_tail, RING.input_tail);
    }
}

/// Reads whole words where the slot allows it, since each read may cross the bus.
pub unsafe fn read_payload<T>(payload: *const u8, room: u32) -> T {
    if room % 8 != 0 {
        return ptr::read_unaligned(payload as *const T);
    }
    let words = *(payload as *const [u64; (size_of::<T>() + 7) / 8]);
    ptr::read_unaligned(words.as_ptr() as *const T)
}
