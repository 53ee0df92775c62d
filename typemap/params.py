"""Classification of a parameter by its name and the text of its type.

Every function here raises `CompileError` for text that is not a Rust type.
"""

from __future__ import annotations

from enum import Enum

from rs2cu.typemap.type_parser import parse_type


class RingKernelParamKind(Enum):
    """The role of a parameter in a ring kernel."""

    CONTROL_BLOCK = "control_block"
    INPUT_BUFFER = "input_buffer"
    OUTPUT_BUFFER = "output_buffer"
    K2K_ROUTES = "k2k_routes"
    SHARED_STATE = "shared_state"
    RING_CONTEXT = "ring_context"
    REGULAR = "regular"

    @classmethod
    def from_param(cls, name: str, type: str) -> RingKernelParamKind:
        """Classify a parameter by its type or, if that does not decide, by its name."""
        if is_control_block_type(type):
            return cls.CONTROL_BLOCK
        if is_ring_context_type(type):
            return cls.RING_CONTEXT
        name = name.lower()
        if "control" in name:
            return cls.CONTROL_BLOCK
        if "input" in name or name == "inbox":
            return cls.INPUT_BUFFER
        if "output" in name or name == "outbox":
            return cls.OUTPUT_BUFFER
        if "k2k" in name or "route" in name:
            return cls.K2K_ROUTES
        if "state" in name or "shared" in name:
            return cls.SHARED_STATE
        return cls.RING_CONTEXT if name in ("ctx", "context") else cls.REGULAR


def slice_element_type(type: str) -> str | None:
    """Return the `T` of `&[T]` or `&mut [T]` as Rust text, or None for any other type."""
    parsed = parse_type(type)
    if parsed.kind == "reference" and parsed.parts[0].kind == "slice":
        return str(parsed.parts[0].parts[0])
    return None


def is_mutable_reference(type: str) -> bool:
    """Whether the type is a `&mut` reference."""
    parsed = parse_type(type)
    return parsed.kind == "reference" and parsed.mutable


def is_grid_pos_type(type: str) -> bool:
    """Whether the type is `GridPos`, or a reference to it."""
    return _last_name(type) == "GridPos"


def is_control_block_type(type: str) -> bool:
    """Whether the type is `ControlBlock`, or a reference to it."""
    return _last_name(type) == "ControlBlock"


def is_ring_context_type(type: str) -> bool:
    """Whether the type is `RingContext`, or a reference to it."""
    return _last_name(type) == "RingContext"


def is_hlc_state_type(type: str) -> bool:
    """Whether the type is `HlcState`, or a reference to it."""
    return _last_name(type) == "HlcState"


def _last_name(type: str) -> str | None:
    """Return the last segment of a path type, looking through references."""
    parsed = parse_type(type)
    while parsed.kind == "reference":
        parsed = parsed.parts[0]
    return parsed.text.rpartition("::")[2] if parsed.kind == "path" else None
