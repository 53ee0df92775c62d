//! Writes replies to the output queue, and messages to other kernels' inboxes. A message is written
//! before the head advances past it, and a sender waits while the queue is full.

use super::layout::{HlcTimestamp, K2KInboxHeader, K2KRoute, MAGIC, MessageHeader, VERSION};
use super::state::{Address, RING, header_bytes, slot};
use super::sync::{acquire, idle, release, report, try_lock, unlock};
use core::builtin::size_of;
use core::ptr::{self, null};

pub const SENT: i32 = 1;
pub const NO_ROUTE: i32 = 0;
pub const TOO_LARGE: i32 = -1;

const CRC32C: u32 = 0x82F6_3B78;

/// A value's bytes, padded with zeros to whole words.
pub unsafe fn to_words<T>(value: &T) -> [u64; (size_of::<T>() + 7) / 8] {
    let mut words = [0u64; (size_of::<T>() + 7) / 8];
    ptr::write_unaligned(words.as_mut_ptr() as *mut T, ptr::read(value));
    words
}

#[helper]
pub unsafe fn has_room_for_reply() -> bool {
    if RING.reply_route != 0 {
        return has_room(&*reply_route());
    }
    let capacity = RING.setup.capacity as u64;
    if RING.output_head - RING.output_tail >= capacity {
        RING.output_tail = acquire(&raw const (*RING.setup.control).output_tail);
    }
    RING.output_head - RING.output_tail < capacity
}

unsafe fn reply_route() -> *const K2KRoute {
    (*RING.setup.routes).routes.as_ptr().add(RING.reply_route as usize - 1)
}

/// Reads the tail first, because a head that was read before it could be less than it.
unsafe fn has_room(route: &K2KRoute) -> bool {
    let tail = acquire(route.target_tail as *const u64);
    acquire(route.target_head as *const u64) - tail < route.capacity as u64
}

unsafe fn is_stopping() -> bool { acquire(&raw const (*RING.setup.control).should_terminate) != 0 }

/// Once a stop has dropped one reply, all later ones are dropped, so the delivered ones have no
/// gap.
#[helper]
pub unsafe fn send_reply(words: *const u64, size: u32) {
    let sent = if RING.has_dropped {
        false
    } else if RING.reply_route != 0 {
        let route = *reply_route();
        let address = Address { peer: route.target_kernel_id, ..RING.reply };
        send_along(route, address, words, size) == SENT
    } else {
        send_to_host(words, size)
    };
    if !sent {
        RING.has_dropped = true;
        let lost = &raw mut (*RING.setup.control).error_count;
        report(lost, acquire(lost) + 1);
    }
}

unsafe fn send_to_host(words: *const u64, size: u32) -> bool {
    let mut attempt = 0u32;
    while !has_room_for_reply() {
        if is_stopping() {
            return false;
        }
        idle(RING.setup.idle_sleep, attempt);
        attempt = attempt.saturating_add(1);
    }
    let stride = header_bytes() + RING.setup.reply_size;
    let slot = slot(RING.setup.output, RING.output_head, RING.setup.capacity, stride);
    write_slot(slot, stride, RING.reply, words, size);
    RING.output_head += 1;
    release(&raw mut (*RING.setup.control).output_head, RING.output_head);
    true
}

#[helper]
pub unsafe fn find_route(target: u64) -> *const K2KRoute {
    let table = RING.setup.routes;
    let count = acquire(&raw const (*table).num_routes) as usize;
    for route in (*table).routes.iter().take(count) {
        if route.target_kernel_id == target {
            return route;
        }
    }
    null()
}

/// An `id` of 0 is replaced with one made from the message's number in the inbox.
#[helper]
pub unsafe fn send_along(route: K2KRoute, mut to: Address, words: *const u64, size: u32) -> i32 {
    if header_bytes() + size > route.msg_size {
        return TOO_LARGE;
    }
    let inbox = route.target_inbox as *mut K2KInboxHeader;
    let mut attempt = 0u32;
    while acquire(&raw const (*inbox).is_closed) == 0 {
        if try_lock(&raw mut (*inbox).lock) {
            let head = acquire(route.target_head as *const u64);
            let fits = head - acquire(route.target_tail as *const u64) < route.capacity as u64;
            if fits {
                if to.id == 0 {
                    to.id = RING.setup.kernel_id << 32 | head & 0xFFFF_FFFF;
                }
                let slot = slot(inbox.add(1) as *mut u8, head, route.capacity, route.msg_size);
                write_slot(slot, route.msg_size, to, words, size);
                release(route.target_head as *mut u64, head + 1);
            }
            unlock(&raw mut (*inbox).lock);
            if fits {
                return SENT;
            }
        }
        if is_stopping() {
            break;
        }
        idle(RING.setup.idle_sleep, attempt);
        attempt = attempt.saturating_add(1);
    }
    NO_ROUTE
}

#[helper]
unsafe fn write_slot(slot: *mut u8, stride: u32, address: Address, words: *const u64, size: u32) {
    if RING.setup.has_envelope {
        let (clock, node_id) = (RING.clock, RING.setup.node_id);
        *(slot as *mut MessageHeader) = MessageHeader {
            magic: MAGIC,
            version: VERSION,
            flags: 0,
            message_id: address.id,
            correlation_id: address.correlation,
            source_kernel: RING.setup.kernel_id,
            dest_kernel: address.peer,
            message_type: address.kind,
            priority: address.priority,
            payload_size: size as u64,
            checksum: checksum(words, size),
            timestamp: HlcTimestamp { physical: clock.physical, logical: clock.logical, node_id },
            deadline: HlcTimestamp { physical: 0, logical: 0, node_id: 0 },
        };
    }
    let payload = slot.add(header_bytes() as usize);
    if stride % 8 == 0 {
        for i in 0..(size + 7) / 8 {
            *(payload as *mut u64).add(i as usize) = *words.add(i as usize);
        }
    } else {
        for i in 0..size {
            *payload.add(i as usize) = byte(words, i);
        }
    }
}

unsafe fn byte(words: *const u64, i: u32) -> u8 {
    (*words.add(i as usize / 8) >> (i % 8 * 8)) as u8
}

unsafe fn checksum(words: *const u64, size: u32) -> u32 {
    let mut crc = u32::MAX;
    for i in 0..size {
        crc ^= byte(words, i) as u32;
        for _ in 0..8 {
            crc = crc >> 1 ^ CRC32C & (crc & 1).wrapping_neg();
        }
    }
    !crc
}
