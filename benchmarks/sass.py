"""Reads a cubin's machine code with nvdisasm. The counts are static: they are not timings."""

from __future__ import annotations

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

_INSTRUCTION = re.compile(r"^\s+/\*[0-9a-f]{4,}\*/\s+(.*?)\s*;", re.MULTILINE)


def find_nvdisasm() -> str | None:
    """Prefers the wheel's, which is as new as the NVRTC beside it."""
    wheels = (tool for entry in sys.path for tool in Path(entry).glob("nvidia/*/bin/nvdisasm"))
    return next(map(str, wheels), None) or shutil.which("nvdisasm")


def instructions(cubin: bytes) -> list[str]:
    """Those of every function in the cubin, without the NOPs that pad it."""
    tool = find_nvdisasm()
    if tool is None:
        raise FileNotFoundError("nvdisasm is missing: pip install nvidia-cuda-nvdisasm")
    with tempfile.TemporaryDirectory() as work:
        path = Path(work, "kernel.cubin")
        path.write_bytes(cubin)
        listing = subprocess.run([tool, "-c", path], capture_output=True, text=True, check=True)
    return [text for text in _INSTRUCTION.findall(listing.stdout) if text != "NOP"]
