"""The CPU device: runs the emitted CUDA as C++, with or without the sanitizer."""

from __future__ import annotations

import ctypes

from rs2cu.runtime.cpu.launcher import CpuLauncher
from rs2cu.runtime.cpu.sanitizer import SanitizingLauncher
from rs2cu.runtime.statics import Statics
from rs2cu.typemap.abi.signature import Signature, Translation


class CpuExecutor:
    name = "cpu"

    def __init__(self) -> None:
        self._statics = Statics()

    def prepare(self, translation: Translation, signature: Signature) -> CpuLauncher:
        if translation.instrumented is not None:
            return SanitizingLauncher(translation.instrumented, signature, self._statics)
        return CpuLauncher(translation, signature, self._statics)

    def write_static(self, key: str, data: bytes) -> None:
        self._statics.write(key, data)

    def read_static(self, key: str) -> bytes | None:
        return self._statics.read(key, ctypes.memmove)

    def architecture(self) -> str:
        return ""

    def synchronize(self) -> None:
        """Do nothing: a launch on the CPU is synchronous, and raises its own panic."""
