"""The order of the passes.

With the environment variable `RS2CU_VERIFY_IR` set to 1, the IR is verified after lowering and
after each pass.
"""

from __future__ import annotations

import os
from collections.abc import Callable

from rs2cu.transpiler.base.options import Options
from rs2cu.transpiler.ir import effects, walk
from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir.walk import Body
from rs2cu.transpiler.passes.analysis.ranges import length_range
from rs2cu.transpiler.passes.analysis.use_def import UseCounts
from rs2cu.transpiler.passes.analysis.value_numbering import Range
from rs2cu.transpiler.passes.bounds.merge_checks import merge_checks
from rs2cu.transpiler.passes.kernel.local_atomics import guard_local_atomics
from rs2cu.transpiler.passes.kernel.restrict import infer_qualifiers
from rs2cu.transpiler.passes.loops.early_exits import structure_early_exits
from rs2cu.transpiler.passes.loops.recover import recover_for, recover_while, sink_exit_stores
from rs2cu.transpiler.passes.loops.unroll import unroll_grid_stride_loops
from rs2cu.transpiler.passes.loops.versioning import (
    checks_in_loops,
    remaining_overheads,
    version_loops,
)
from rs2cu.transpiler.passes.scalar.address_propagation import propagate_addresses
from rs2cu.transpiler.passes.scalar.dead_stores import coalesce_copies, eliminate_dead_stores
from rs2cu.transpiler.passes.scalar.forward_substitution import (
    substitute_calls,
    substitute_temporaries,
)
from rs2cu.transpiler.passes.scalar.if_conversion import convert_ifs
from rs2cu.transpiler.passes.scalar.inline import Inliner, inlining_thresholds
from rs2cu.transpiler.passes.scalar.jump_threading import thread_jumps
from rs2cu.transpiler.passes.scalar.propagate import propagate
from rs2cu.transpiler.passes.scalar.simplify_cfg import simplify_cfg
from rs2cu.transpiler.passes.scalar.sroa import sroa
from rs2cu.transpiler.passes.utils.scopes import insert_declarations
from rs2cu.typemap.abi.signature import UNFIT, Signature

_MAX_ROUNDS = 12
_MAX_VARIANT = 40_000
"""The `UseCounts.size` above which a kernel has no variants."""

_MAX_DOUBLED = 6000
"""The size above which general code does not hold a variant beside its own body."""


def optimize(
    kernels: list[ir.Kernel], options: Options, *, tuned: bool = False, waived: int | None = None
) -> None:
    """Rewrites the kernels, and the functions that they still call afterwards, in place.

    `tuned` adds the passes that buy speed with copies of code, which nobody would want to read.
    With `waived`, each kernel becomes the launcher's variant that assumes all but those claims.
    """
    verifying = os.environ.get("RS2CU_VERIFY_IR", "0") not in ("", "0")
    roots = [kernel.function for kernel in kernels]
    lowered = [function for function in walk.reachable_functions(roots) if not function.optimized]
    if verifying:
        from rs2cu.transpiler.ir.verify import verify

        for function in lowered:
            verify(function, "lowering")
    limits = _length_limits(kernels)

    def clean(function: ir.Function, body: Body) -> Body:
        unit = _FunctionPipeline(function, body, limits, verifying)
        unit.simplify_to_fixpoint()
        return unit.body

    optional = inlining_thresholds(lowered, for_launcher=waived is not None) if tuned else {}
    inliner = Inliner(lowered, clean, optional)
    units: dict[ir.Function, _FunctionPipeline] = {}
    pending: list[ir.Function | ir.Global] = list(roots)
    seen = set(pending)
    while pending:
        item = pending.pop()
        if isinstance(item, ir.Function) and not item.optimized:
            units[item] = _FunctionPipeline(item, inliner.body_of(item), limits, verifying)
            units[item].structure_loops()
            item.body = units[item].body
        pending += [named for named in walk.references(item) if named not in seen]
        seen.update(pending)
    summaries = effects.summarize(roots)
    # A kernel that something calls gets other arguments than the launcher's.
    called = {named for function in units for named in walk.references(function)}
    aligned: dict[ir.Function, list[ir.Local]] = {}
    for kernel in kernels:
        unit, signature = units.get(kernel.function), kernel.signature
        if tuned and unit and kernel.function not in called and unit.usage.size <= _MAX_VARIANT:
            if signature.tiles is not None or signature.ring is not None:
                continue
            if waived is None:
                unit.tests_launch = options.bounds_checks and options.slices == "with_length"
            elif waived != UNFIT:
                aligned[kernel.function] = unit.assume(signature, waived)
    for unit in units.values():
        if tuned:
            unit.tune(summaries)
        unit.finish(summaries)
    for kernel in kernels:
        guard_local_atomics(kernel)
        infer_qualifiers(kernel)
        if pointers := aligned.get(kernel.function):
            from rs2cu.transpiler.passes.bounds.alignment import promise_alignment

            promise_alignment(kernel.function, pointers)
        if tuned:
            places = {(span.file.path, span.line) for span in checks_in_loops(kernel.function)}
            places.update(kernel.signature.checks_in_loops)
            kernel.signature.checks_in_loops = tuple(sorted(places))


def inline_calls(function: ir.Function) -> Body:
    """The function's body in open form, with its calls inlined and its counted loops as `For`.
    Nothing changes in place."""
    body = Inliner(walk.reachable_functions([function]), simplify_body).body_of(function)
    unit = _FunctionPipeline(function, body, {}, verifying=False)
    unit.recover_counted_loops()
    return unit.body


def simplify_body(function: ir.Function, body: Body) -> Body:
    """An open body, after the passes that run between rounds of inlining."""
    unit = _FunctionPipeline(function, body, {}, verifying=False)
    unit.simplify_to_fixpoint()
    return unit.body


def _length_limits(kernels: list[ir.Kernel]) -> dict[ir.Local, Range]:
    limits = {}
    for kernel in kernels:
        flat = iter(kernel.function.params)
        for param in kernel.signature.params:
            slots = [next(flat) for _ in range(param.slots)]
            if len(slots) > 1:
                limits[slots[1]] = length_range(param.type)
    return limits


class _FunctionPipeline:
    """One function's body on its way through the passes."""

    def __init__(
        self, function: ir.Function, body: Body, limits: dict[ir.Local, Range], verifying: bool
    ) -> None:
        self.body = body
        self.tests_launch = False
        self._function = function
        self._params = function.params
        self._limits = limits
        self._verifying = verifying
        self._usage: UseCounts | None = None
        self._verify("inline")

    @property
    def usage(self) -> UseCounts:
        if self._usage is None:
            self._usage = UseCounts(self.body, self._params)
        return self._usage

    def _verify(self, stage: str) -> None:
        if self._verifying:
            from rs2cu.transpiler.ir.verify import verify

            function = self._function
            view = ir.Function(
                function.name, self._params, function.result, self.body, function.span
            )
            verify(view, stage, scoped=stage == insert_declarations.__name__)

    def _run(self, transform: Callable[..., Body], *context: object) -> bool:
        """Returns whether the pass made a new body."""
        body = transform(self.body, *context)
        if body is self.body:
            return False
        self._replace(body, transform.__name__)
        return True

    def _replace(self, body: Body, stage: str) -> None:
        self.body, self._usage = body, None
        self._verify(stage)

    def simplify_to_fixpoint(self) -> None:
        """Repeats the passes that open the way for one another, until the body stops changing."""
        size = None
        for _ in range(_MAX_ROUNDS):
            if self._function.inline == "always" and [*map(type, self.body)] in ([], [ir.Return]):
                return
            # A closure's captures are addresses inside a struct that is itself behind an address.
            while self._run(propagate_addresses, self.usage) | self._run(
                sroa, self._params, self.usage
            ):
                size = None
            if size == (size := self.usage.size):
                return
            self._run(propagate, self._params, self.usage, self._limits)
            self._run(eliminate_dead_stores)
            usage = self.usage
            self._run(substitute_temporaries, usage)
            self._run(thread_jumps, usage.addressed)
            self._run(simplify_cfg, self._function)
            self._run(convert_ifs, usage, True)

    def recover_counted_loops(self) -> None:
        """This waits until a function is not going to be inlined, because an iterator's counter
        must first be a local of the function that holds the loop."""
        for _ in range(2):
            if any(type(stmt) in (ir.Loop, ir.For) for stmt in walk.statements(self.body)):
                self._run(sink_exit_stores)
                before = self.usage.size
                self._run(recover_for, self.usage)
                if self.usage.size == before:
                    break
                self.simplify_to_fixpoint()

    def structure_loops(self) -> None:
        self.recover_counted_loops()
        self._run(structure_early_exits, self.usage.addressed)
        self._run(convert_ifs, self.usage, False)
        self._run(substitute_temporaries, self.usage)
        self._run(coalesce_copies, self._params, self.usage)
        self._run(simplify_cfg, self._function)

    def assume(self, signature: Signature, waived: int) -> list[ir.Local]:
        """Becomes a variant for the launcher. Returns the pointers that are then aligned."""
        from rs2cu.transpiler.passes.bounds.variant import Variant

        variant = Variant(self._params, self.body, self.usage)
        if not variant.sound:
            return []
        dropped, aligned = variant.granted(waived)
        signature.assumptions = variant.assumptions()
        self._replace(variant.body(dropped), "assume")
        self._run(eliminate_dead_stores)
        if variant.has_folded:
            self.simplify_to_fixpoint()
            self.structure_loops()
        return aligned

    def tune(self, summaries: dict[ir.Function, effects.Summary]) -> None:
        kinds = set(map(type, walk.statements(self.body)))
        if kinds.isdisjoint((ir.CheckIndex, ir.Loop, ir.For)):
            return
        plain, usage = self.body, self.usage
        self._run(version_loops, usage, summaries)
        if (
            self.tests_launch
            and usage.size <= _MAX_DOUBLED
            and (left := remaining_overheads(self.body))
        ):
            from rs2cu.transpiler.passes.bounds.kernel_versioning import version_kernel

            if body := version_kernel(self._function, plain, usage, left):
                self._replace(body, version_kernel.__name__)
                self._run(version_loops, self.usage, summaries)
        self._run(unroll_grid_stride_loops, self.usage, summaries)
        self._run(merge_checks, self.usage, summaries)
        self._run(eliminate_dead_stores)

    def finish(self, summaries: dict[ir.Function, effects.Summary]) -> None:
        self._run(substitute_calls, self._params, self.usage, summaries)
        self._run(recover_while)
        self._run(insert_declarations, self._params)
        self._function.body, self._function.optimized = self.body, True


inlined, cleaned = inline_calls, simplify_body
