"""Refuses a launch that breaks the contract which its kernel declares, on either device."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

from rs2cu.errors import LaunchError
from rs2cu.runtime.args import geometry
from rs2cu.runtime.args.arrays import any_view
from rs2cu.runtime.args.packing import Packer
from rs2cu.runtime.protocols import Launcher
from rs2cu.typemap.abi.signature import Contract, Signature, Term

_OPERATORS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}


class CheckedLauncher:
    def __init__(self, launcher: Launcher, signature: Signature, contract: Contract) -> None:
        self._launcher = launcher
        self._signature = signature
        self._contract = contract
        self._packer = Packer(signature)

    def launch(
        self, grid: Any, block: Any, args: Sequence[Any], shared_mem: int = 0, stream: Any = None
    ) -> None:
        breach = self._wrong_shape(grid, block, shared_mem) or self._wrong_sizes(args)
        if breach:
            raise LaunchError(f"the launch contract of `{self._signature.name}` {breach}")
        self._launcher.launch(grid, block, args, shared_mem, stream)

    def _wrong_shape(self, grid: Any, block: Any, shared_mem: int) -> str | None:
        contract = self._contract
        blocks, threads = geometry.grid_of(grid), geometry.block_of(block, geometry.MAX_THREADS)
        if contract.block not in (None, threads):
            return f"needs a block of {contract.block}, not {threads}"
        for axis, name in enumerate("xyz"):
            extent = blocks[axis] * threads[axis]
            if axis >= contract.dimensions and extent > 1:
                return (
                    f"has `domain = {contract.dimensions}`, but {extent} threads lie along {name}"
                )
            if contract.small_coordinates and extent > 2**32:
                return f"has `u32` coordinates, but {extent} threads lie along {name}"
        if contract.shared_bytes is not None:
            least, most = contract.shared_bytes
            if not least <= geometry.shared_bytes(shared_mem, 2**32) <= most:
                wanted = least if least == most else f"from {least} to {most}"
                return f"needs `shared_mem` to be {wanted}, not {shared_mem}"
        return None

    def _wrong_sizes(self, args: Sequence[Any]) -> str | None:
        if not self._contract.requirements:
            return None
        values, slot = self._packer.pack(args, any_view).values, 0
        sizes: dict[str, int] = {}
        for param in self._signature.params:
            if param.passing == "value":
                sizes[param.name] = int.from_bytes(values[slot].tobytes(), "little")
            elif param.slots > 1:
                sizes[param.name] = values[slot + 1]
            slot += param.slots
        for each in self._contract.requirements:
            try:
                left, right = _value(each.left, sizes), _value(each.right, sizes)
            except OverflowError:
                return f"requires `{each.text}`, which leaves the range of `u64`"
            if not _OPERATORS[each.op](left, right):
                return f"requires `{each.text}`, but `{left} {each.op} {right}` is false"
        return None


def _value(term: Term, sizes: dict[str, int]) -> int:
    if not isinstance(term, tuple):
        return sizes[term] if isinstance(term, str) else term
    op, left, right = term
    result: int = _OPERATORS[op](_value(left, sizes), _value(right, sizes))
    if not 0 <= result < 2**64:
        raise OverflowError
    return result
