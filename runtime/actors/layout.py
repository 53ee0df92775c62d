"""The structs that a host shares with a ring kernel, as in library/ringkernel/ring/layout.rs."""

from __future__ import annotations

from typing import Any

import numpy as np

MAGIC = 0x52494E474B45524E
VERSION = 1
NORMAL_PRIORITY = 1
MAX_ROUTES = 16


def _struct(size: int, **fields: tuple[Any, int]) -> np.dtype[Any]:
    formats, offsets = zip(*fields.values(), strict=True)
    return np.dtype({"names": [*fields], "formats": formats, "offsets": offsets, "itemsize": size})


TIMESTAMP = _struct(24, physical=("u8", 0), logical=("u8", 8), node_id=("u8", 16))

HEADER = _struct(
    128,
    magic=("u8", 0),
    version=("u4", 8),
    flags=("u4", 12),
    message_id=("u8", 16),
    correlation_id=("u8", 24),
    source_kernel=("u8", 32),
    dest_kernel=("u8", 40),
    message_type=("u8", 48),
    priority=("u1", 56),
    payload_size=("u8", 64),
    checksum=("u4", 72),
    timestamp=(TIMESTAMP, 80),
    deadline=(TIMESTAMP, 104),
)
"""The half of an envelope's header that is not reserved."""

CONTROL = _struct(
    128,
    is_active=("u4", 0),
    should_terminate=("u4", 4),
    has_terminated=("u4", 8),
    messages_processed=("u8", 16),
    messages_in_flight=("u8", 24),
    input_head=("u8", 32),
    input_tail=("u8", 40),
    output_head=("u8", 48),
    output_tail=("u8", 56),
    input_capacity=("u4", 64),
    output_capacity=("u4", 68),
    input_mask=("u4", 72),
    output_mask=("u4", 76),
    hlc_state=(("u8", 2), 80),
    last_error=("u4", 96),
    error_count=("u4", 100),
    idle_limit=("u4", 104),
    reply_route=("u4", 108),
)

INBOX = _struct(
    64,
    head=("u8", 0),
    tail=("u8", 8),
    capacity=("u4", 16),
    mask=("u4", 20),
    msg_size=("u4", 24),
    lock=("u4", 28),
    is_closed=("u4", 32),
)

ROUTE = _struct(
    48,
    target_kernel_id=("u8", 0),
    target_inbox=("u8", 8),
    target_head=("u8", 16),
    target_tail=("u8", 24),
    capacity=("u4", 32),
    mask=("u4", 36),
    msg_size=("u4", 40),
)

ROUTES = _struct(776, num_routes=("u4", 0), routes=((ROUTE, MAX_ROUTES), 8))
