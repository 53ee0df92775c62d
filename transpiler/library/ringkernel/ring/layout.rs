//! The memory layout that a ring kernel shares with its host. It must match
//! `runtime/actors/layout.py`.

pub const MAGIC: u64 = 0x5249_4E47_4B45_524E;
pub const VERSION: u32 = 1;
pub const HEADER_BYTES: u32 = 256;
pub const MAX_PAYLOAD_BYTES: u64 = 65536;
pub const MAX_ROUTES: usize = 16;
pub const NORMAL_PRIORITY: u8 = 1;

/// `idle_limit` and `reply_route` occupy bytes that RingKernel reserves as zero. Zero disables
/// them.
#[repr(C, align(128))]
pub struct ControlBlock {
    pub is_active: u32,
    pub should_terminate: u32,
    pub has_terminated: u32,
    pub messages_processed: u64,
    pub messages_in_flight: u64,
    pub input_head: u64,
    pub input_tail: u64,
    pub output_head: u64,
    pub output_tail: u64,
    pub input_capacity: u32,
    pub output_capacity: u32,
    pub input_mask: u32,
    pub output_mask: u32,
    pub hlc_state: HlcState,
    /// Counts the malformed envelopes.
    pub last_error: u32,
    /// Counts the replies that had nowhere to go when the kernel was stopped.
    pub error_count: u32,
    /// After this many nanoseconds without work the kernel returns, and may be launched again.
    pub idle_limit: u32,
    /// The route that replies take in place of the output queue, counted from 1.
    pub reply_route: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct HlcState {
    pub physical: u64,
    pub logical: u64,
}

#[repr(C)]
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct HlcTimestamp {
    pub physical: u64,
    pub logical: u64,
    pub node_id: u64,
}

/// Reserved bytes pad this header to `HEADER_BYTES`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct MessageHeader {
    pub magic: u64,
    pub version: u32,
    pub flags: u32,
    pub message_id: u64,
    pub correlation_id: u64,
    pub source_kernel: u64,
    pub dest_kernel: u64,
    pub message_type: u64,
    pub priority: u8,
    pub payload_size: u64,
    pub checksum: u32,
    pub timestamp: HlcTimestamp,
    pub deadline: HlcTimestamp,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct K2KRoute {
    pub target_kernel_id: u64,
    pub target_inbox: u64,
    pub target_head: u64,
    pub target_tail: u64,
    pub capacity: u32,
    pub mask: u32,
    pub msg_size: u32,
}

#[repr(C)]
pub struct K2KRoutingTable {
    pub num_routes: u32,
    pub routes: [K2KRoute; MAX_ROUTES],
}

/// The slots follow this header. `lock` and `is_closed` occupy what RingKernel leaves as padding.
#[repr(C, align(64))]
pub struct K2KInboxHeader {
    pub head: u64,
    pub tail: u64,
    pub capacity: u32,
    pub mask: u32,
    pub msg_size: u32,
    /// Serialises the senders, so that the head advances only past complete messages.
    pub lock: u32,
    pub is_closed: u32,
}
