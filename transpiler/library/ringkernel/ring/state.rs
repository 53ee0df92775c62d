//! The state of a running ring kernel. It lives in shared memory, where the intrinsics find it.
//!
//! Between messages, only thread 0 accesses it. While a handler runs, a sender must hold `lock`.

use super::layout::{ControlBlock, HEADER_BYTES, HlcState, K2KInboxHeader, K2KRoutingTable};
use core::builtin::uninit;

/// The sizes are those of a slot's payload. `routes` and `inbox` are null without kernel-to-kernel
/// (K2K) messaging.
#[derive(Clone, Copy)]
pub struct Setup {
    pub control: *mut ControlBlock,
    pub input: *mut u8,
    pub output: *mut u8,
    pub routes: *mut K2KRoutingTable,
    pub inbox: *mut K2KInboxHeader,
    pub kernel_id: u64,
    pub node_id: u64,
    pub capacity: u32,
    pub message_size: u32,
    pub reply_size: u32,
    pub idle_sleep: u32,
    pub has_envelope: bool,
    pub has_clock: bool,
    /// Whether the loop hands the inbox to the handler. If not, the handler reads it itself.
    pub delivers_inbox: bool,
}

/// A message's sender or recipient, and the message that it replies to.
#[derive(Clone, Copy)]
pub struct Address {
    pub id: u64,
    pub correlation: u64,
    pub peer: u64,
    pub kind: u64,
    pub priority: u8,
}

/// The counters are cached here, as reading host memory is slow. The host advances `input_head` and
/// `output_tail`, so these copies may lag. `inbox_taken` leads the inbox's tail while slots are in
/// use.
#[space(shared)]
pub struct RingState {
    pub setup: Setup,
    pub input_head: u64,
    pub input_tail: u64,
    pub output_head: u64,
    pub output_tail: u64,
    pub inbox_taken: u64,
    pub inbox_tail: u64,
    pub processed: u64,
    /// The address for replies to the current message.
    pub reply: Address,
    pub clock: HlcState,
    /// While it handles a message, each thread has its own clock, which starts at `received_at`.
    pub clocks: *mut HlcState,
    pub received_at: HlcState,
    pub has_ticked: u32,
    pub has_ended: u32,
    pub lock: u32,
    pub idle_limit: u32,
    pub reply_route: u32,
    pub is_from_inbox: bool,
    pub has_dropped: bool,
}

pub static mut RING: RingState = unsafe { uninit() };

pub unsafe fn header_bytes() -> u32 { if RING.setup.has_envelope { HEADER_BYTES } else { 0 } }

/// The slot for message number `count` of a queue.
pub unsafe fn slot(slots: *mut u8, count: u64, capacity: u32, stride: u32) -> *mut u8 {
    slots.add((count as u32 & (capacity - 1)) as usize * stride as usize)
}

pub unsafe fn own_clock() -> *mut HlcState {
    RING.clocks.add(core::gpu::thread::thread_rank() as usize)
}

/// Returns the earliest timestamp that is later than both.
#[helper]
pub fn after(a: HlcState, b: HlcState) -> HlcState {
    let b_is_later = b.physical > a.physical || (b.physical == a.physical && b.logical > a.logical);
    let later = if b_is_later { b } else { a };
    HlcState { physical: later.physical, logical: later.logical + 1 }
}
