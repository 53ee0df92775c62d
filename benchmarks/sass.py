"""Reads a cubin's machine code with nvdisasm. The counts are static: they are not timings."""

from __future__ import annotations

import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

_LINE = re.compile(r"^(?:\s+/\*[0-9a-f]{4,}\*/\s+(.*?)\s*;|(\S+):$)", re.MULTILINE)
_BRANCH = re.compile(r"\bBRA\b.*`\((\S+)\)")
_LOAD = re.compile(r"\bLDG\.\S*")
_WIDTH = re.compile(r"\.[US]?(8|16|64|128)\b")
_WORK = re.compile(r"\b(?:F(?:FMA|ADD|MUL)|HMMA)\b")


@dataclass(frozen=True, slots=True)
class Listing:
    """`instructions` are those of every function, without the NOPs that pad it. `loops` are the
    stretches that a branch goes back over, and that hold no other."""

    instructions: list[str]
    loops: list[list[str]]

    def hottest_loop(self) -> tuple[int, int] | None:
        """The instructions of the loop with the most float arithmetic, and how many are that.

        Compilers unroll by different amounts, so only the quotient can be compared.
        """
        counts = [(len(loop), sum(bool(_WORK.search(x)) for x in loop)) for loop in self.loops]
        return max((c for c in counts if c[1]), key=lambda count: count[::-1], default=None)

    def load_widths(self) -> list[int]:
        """The sizes in bits of the loads from global memory."""
        loads = (found[0] for text in self.instructions if (found := _LOAD.search(text)))
        return sorted({int(size[1]) if (size := _WIDTH.search(load)) else 32 for load in loads})


def find_nvdisasm() -> str | None:
    """Prefers the wheel's, which is as new as the NVRTC beside it."""
    wheels = (tool for entry in sys.path for tool in Path(entry).glob("nvidia/*/bin/nvdisasm"))
    return next(map(str, wheels), None) or shutil.which("nvdisasm")


def disassemble(cubin: bytes) -> Listing:
    tool = find_nvdisasm()
    if tool is None:
        raise FileNotFoundError("nvdisasm is missing: pip install nvidia-cuda-nvdisasm")
    with tempfile.TemporaryDirectory() as work:
        path = Path(work, "kernel.cubin")
        path.write_bytes(cubin)
        listing = subprocess.run([tool, "-c", path], capture_output=True, text=True, check=True)
    texts: list[str] = []
    labels: dict[str, int] = {}
    loops: list[list[str]] = []
    last_loop_end = 0
    for text, label in _LINE.findall(listing.stdout):
        if label:
            labels[label] = len(texts)
        elif text != "NOP":
            texts.append(text)
            if (branch := _BRANCH.search(text)) and labels.get(branch[1], -1) >= last_loop_end:
                loops.append(texts[labels[branch[1]] :])
                last_loop_end = len(texts)
    return Listing(texts, loops)


def instructions(cubin: bytes) -> list[str]:
    return disassemble(cubin).instructions
