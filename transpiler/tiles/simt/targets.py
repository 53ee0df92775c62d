"""The features of the target GPU that tile code depends on."""

from __future__ import annotations

import re
from dataclasses import dataclass

from rs2cu.typemap import types as cu

STATIC_SHARED_BYTES = 48 << 10
"""The limit on static shared memory. More must be dynamic, and requested at the launch."""

_SHARED_KB = {75: 64, 80: 163, 87: 163, 90: 227, 100: 227, 103: 227}
_USUAL_SHARED_KB = 99


@dataclass(frozen=True, slots=True)
class Target:
    """`mma_types` are the operand types that tensor cores take. A block may use `shared_bytes` of
    shared memory. Pipelines aim for `budget_bytes`, which leaves room for a second block."""

    mma_types: tuple[cu.CudaType, ...]
    shared_bytes: int = STATIC_SHARED_BYTES
    budget_bytes: int = STATIC_SHARED_BYTES


def target_for(arch: str, tensor_cores: bool) -> Target:
    """Describe `arch`. Without one, the code suits any GPU from sm_75 on, and any launcher."""
    match = re.match(r"sm_(\d+)", arch)
    if not tensor_cores or (match and int(match[1]) < 75):
        return Target(())
    if match is None:
        return Target((cu.F16, cu.BF16))
    number = int(match[1])
    most = _SHARED_KB.get(number, _USUAL_SHARED_KB) << 10
    return Target((cu.F16, cu.BF16) if number >= 80 else (cu.F16,), most, most // 2)
