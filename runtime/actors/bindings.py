"""The bound parameters of a handler, which the kernel reads through `shared_state`.

An array that the kernel cannot use in place is mirrored, and the mirror is synchronised by copying.
"""

from __future__ import annotations

import ctypes
import threading
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rs2cu.errors import LaunchError
from rs2cu.runtime.actors.devices import CpuDevice
from rs2cu.runtime.args.arrays import HOST
from rs2cu.runtime.args.packing import Packed, Packer, Region, host_regions
from rs2cu.typemap.abi.signature import RingLayout, Signature


def arguments(name: str, ring: RingLayout, bind: Mapping[str, Any]) -> list[Any]:
    """Return an argument for each of `ring.bindings`."""
    known = [param.name for param in ring.bindings]
    for key in bind:
        if key not in known:
            raise LaunchError(f"`{name}` has no parameter `{key}` to bind")
    unbound = [p for p in ring.bindings if p.name not in bind and p.name not in ring.zeroed]
    if unbound:
        listed = ", ".join(f"`{param.name}: {param.rust_type}`" for param in unbound)
        example = ", ".join(f'"{param.name}": ...' for param in unbound)
        raise LaunchError(f"nothing is bound to {listed} of `{name}`; pass bind={{{example}}}")
    return [bind[p.name] if p.name in bind else np.zeros(1, p.type.dtype) for p in ring.bindings]


@dataclass(slots=True)
class _Mirror:
    """The device's copy of host memory. `seen` holds the host's bytes as of the last copy."""

    region: Region
    address: int
    is_written: bool
    seen: bytes | None = None


class Bindings:
    def __init__(
        self, signature: Signature, ring: RingLayout, args: list[Any], device: CpuDevice
    ) -> None:
        self._device = device
        self._lock = threading.Lock()
        self._packed = packed = Packer(replace(signature, params=ring.bindings)).pack(
            args, device.view
        )
        self._held: list[object] = []
        self._has_device_arrays = any(view.device != HOST for _, view in packed.buffers)
        self._mirrors = [
            self._mirror(region, packed)
            for region in host_regions(packed)
            if not (device.shares_memory and region.is_aligned)
        ]
        self.address: int = packed.values[0] if ring.state_is_direct else self._state(ring, packed)
        self.upload()

    def _reserve(self, size: int, align: int) -> int:
        address, owner = self._device.reserve(size + align)
        self._held.append(owner)
        return address + -address % align

    def _mirror(self, region: Region, packed: Packed) -> _Mirror:
        lead = region.lead()
        start = self._reserve(lead + region.size, region.align) + lead
        return _Mirror(region, start, is_written=bool(region.relocate(packed, start)))

    def _state(self, ring: RingLayout, packed: Packed) -> int:
        if not packed.values:
            return 0
        data = b""
        for offset, value in zip(ring.offsets, packed.values, strict=True):
            data = data.ljust(offset, b"\0")
            data += value.to_bytes(8, "little") if type(value) is int else value.tobytes()
        align = max([16, *(each.type.align for each in ring.bindings if each.passing == "value")])
        address = self._reserve(len(data), align)
        source = ctypes.create_string_buffer(data)
        self._device.copy(address, ctypes.addressof(source), len(data), to_device=True)
        return address

    def upload(self) -> None:
        if self._has_device_arrays:
            self._device.wait_for_arrays()
        if self._mirrors:
            self._synchronize(takes_results=False)

    def download(self) -> None:
        if self._mirrors:
            self._synchronize(takes_results=True)

    def _synchronize(self, takes_results: bool) -> None:
        """Upload each mirror that the host has changed. With `takes_results`, download the rest."""
        with self._lock:
            for mirror in self._mirrors:
                start, size = mirror.region.start, mirror.region.size
                host = (ctypes.c_char * size).from_address(start)
                if (now := host.raw) != mirror.seen:
                    self._device.copy(mirror.address, start, size, to_device=True)
                    mirror.seen = now
                elif takes_results and mirror.is_written:
                    self._device.copy(start, mirror.address, size, to_device=False)
                    mirror.seen = host.raw
