"""The CPU device: runs the emitted CUDA as C++, with or without the sanitizer."""

from __future__ import annotations

import ctypes

from rs2cu.runtime.cpu.launcher import CpuLauncher
from rs2cu.runtime.cpu.sanitizer import SanitizingLauncher
from rs2cu.runtime.protocols import Guard
from rs2cu.runtime.statics import Statics
from rs2cu.typemap.abi.signature import Signature, Translation


class CpuExecutor:
    name = "cpu"

    def __init__(self) -> None:
        self._statics = Statics()

    def prepare(
        self, translation: Translation, signature: Signature, guard: Guard | None = None
    ) -> CpuLauncher:
        launcher: CpuLauncher
        if translation.instrumented is not None:
            launcher = SanitizingLauncher(translation.instrumented, signature, self._statics)
        else:
            launcher = CpuLauncher(translation, signature, self._statics)
        launcher.guard = guard
        return launcher

    def write_static(self, key: str, data: bytes) -> None:
        self._statics.write(key, data)

    def read_static(self, key: str) -> bytes | None:
        return self._statics.read(key, ctypes.memmove)

    def architecture(self) -> str:
        return ""

    def synchronize(self) -> None:
        """Do nothing: a launch on the CPU is synchronous, and raises its own panic."""
