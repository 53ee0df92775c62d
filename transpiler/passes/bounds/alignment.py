"""Choose the arrays that gain from 16-byte alignment, and tell the CUDA compiler about it.

The others get no such promise, because before sm_100 it stops NVRTC from marking their loads as
read-only.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.passes.analysis.use_def import load, loaded_local
from rs2cu.transpiler.passes.bounds.polynomials import Poly
from rs2cu.typemap import types as cu
from rs2cu.typemap.layout import align_of, size_of

_WIDEST_LOAD = 16


def worth_aligning(accesses: Iterable[tuple[ir.Offset, Poly]], lane: int) -> set[ir.Local]:
    """Return the pointers from which a thread seems to access adjacent scalars.

    One vector load could serve those. `lane` is the symbol of `threadIdx.x`. Every later symbol is
    a loop counter or another value that the kernel computes.
    """
    offsets: dict[tuple[ir.Local, Poly], set[int]] = defaultdict(set)
    for access, index in accesses:
        if (pointer := loaded_local(access.pointer)) is not None:
            offsets[pointer, index - index.offset].add(index.offset)
    found = set()
    for (pointer, index), constants in offsets.items():
        assert isinstance(pointer.type, cu.Pointer)
        element = pointer.type.inner
        if element is cu.VOID or align_of(element) >= _WIDEST_LOAD:
            continue
        steps = {m[0]: abs(n) for m, n in index.terms if len(m) == 1 and m[0] > 0}
        is_run = len(constants) > 1 or any(n == 1 and symbol > lane for symbol, n in steps.items())
        strides = [steps[lane]] if lane in steps else [*steps.values()]
        pair = 2 * align_of(element)
        if any(n * size_of(element) % pair == 0 for n in [1, *(strides if is_run else ())]):
            found.add(pointer)
    return found


def promise_alignment(kernel: ir.Function, pointers: list[ir.Local]) -> None:
    """Add `__builtin_assume_aligned` for each pointer. Run this after their types are final."""
    for pointer in pointers:
        assert isinstance(pointer.type, cu.Pointer)
        plain = cu.Pointer(pointer.type.inner, pointer.type.const)
        text = f"({{T}})__builtin_assume_aligned({{0}}, {_WIDEST_LOAD})"
        promise = ir.Intrinsic("assume_aligned", text, ir.Effect.PURE, plain, {"T": plain})
        aligned = ir.Apply(plain, promise, [load(pointer)])
        kernel.body.insert(0, ir.Assign(kernel.span, pointer, aligned))
