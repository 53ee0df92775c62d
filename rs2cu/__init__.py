"""Rust GPU kernels as readable CUDA C++, launched from Python on a GPU or on the CPU."""

from rs2cu.actor import Actor
from rs2cu.api import load, load_source, transpile, transpile_source
from rs2cu.errors import (
    ActorError,
    ActorTimeout,
    CompileError,
    DeviceError,
    Error,
    InternalError,
    KernelPanic,
    LaunchError,
    SanitizerError,
    SetupError,
)
from rs2cu.module import Kernel, Module
from rs2cu.runtime.partitions import partition

__version__ = "0.1.0"

__all__ = [
    "Actor",
    "ActorError",
    "ActorTimeout",
    "CompileError",
    "DeviceError",
    "Error",
    "InternalError",
    "Kernel",
    "KernelPanic",
    "LaunchError",
    "Module",
    "SanitizerError",
    "SetupError",
    "load",
    "load_source",
    "partition",
    "transpile",
    "transpile_source",
]


def load_ipython_extension(shell: object) -> None:
    """`%load_ext rs2cu` calls this."""
    from rs2cu.magic import register

    register(shell)
