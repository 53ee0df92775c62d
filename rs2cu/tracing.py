"""The hooks for `torch.compile`, whose tracer must not follow a call into rs2cu.

Each entry point first tests `DYNAMO in sys.modules and is_tracing()`, which costs a program that
never compiles one lookup. The work is in `torch_operator`, which alone imports PyTorch.
"""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from typing import Any

DYNAMO = "torch._dynamo"


def is_tracing() -> bool:
    """Before PyTorch 2.3 this is always false, and launches work only outside `torch.compile`."""
    compiler = getattr(sys.modules["torch"], "compiler", None)
    test = getattr(compiler, "is_dynamo_compiling", None)
    return test is not None and bool(test())


def launch(kernel: Any, args: Sequence[Any], named: Mapping[str, Any], **keywords: Any) -> None:
    """Put `kernel.launch(*args, **named, **keywords)` in the graph."""
    from rs2cu import torch_operator

    torch_operator.launch(kernel, args, named, keywords)


def call_now(owner: Any, method: str, /, *args: Any, **keywords: Any) -> Any:
    """Call a method once, while tracing. Its arguments and its result are constants."""
    from rs2cu import torch_operator

    return torch_operator.call_now(owner, method, args, keywords)
