"""A kernel's body for launches that meet conditions on their lengths, integers and geometry.

    if row < m { for i in 0..k { check row * k + i < a_len; ... } }

has no check, and counts in `i32`, if `m * k <= a_len` and `a_len < 2**31`. Such conditions are the
same for every thread, so it does not matter what barriers the kernel has.

There are two kinds. The *required* ones say that index arithmetic fits in an `i32`. Each *claim*
says that some checks cannot fail; a variant that waives it keeps those checks where they were, so a
panic is what it always was.
"""

from __future__ import annotations

import math
from collections.abc import Collection
from copy import copy
from typing import Any

from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir import walk
from rs2cu.transpiler.ir.walk import Body
from rs2cu.transpiler.passes.launch import inputs, spelling
from rs2cu.transpiler.passes.launch.atoms import Atoms, Input
from rs2cu.transpiler.passes.launch.flow import Flow
from rs2cu.transpiler.passes.launch.needs import Condition, Need, conditions_of, strongest
from rs2cu.transpiler.passes.launch.polynomials import Poly
from rs2cu.transpiler.passes.launch.rewrite import Rewriter
from rs2cu.transpiler.passes.usage import Usage, load, loaded_local
from rs2cu.typemap import types as ty
from rs2cu.typemap.layout import align_of, size_of
from rs2cu.typemap.signature import Assumptions

_WIDEST_LOAD = 16


class Variant:
    """`claims` has the statements that go with each claim. `inputs` are the atoms that must be
    from 0 to `LIMIT`. If it is not `sound`, nothing else counts."""

    def __init__(self, params: list[ir.Local], body: Body, usage: Usage) -> None:
        self.atoms = Atoms()
        self._params = params
        self._body = _unshared(body)
        flow = Flow(self.atoms, inputs.dimensions(), usage.addressed)
        for slot, param in enumerate(params):
            flow.store(param, inputs.parameter(self.atoms, param, slot))
        flow.block(self._body)
        findings = flow.findings
        self._rewriter = Rewriter(findings, self.atoms, {*params, *usage.addressed})
        self._rewriter.plan(self._body)
        needs: list[Need] = [*self._rewriter.needs]
        self.sound = not any(need.failed for need in needs)
        self.claims: dict[tuple[Condition, ...], list[ir.Stmt]] = {}
        for stmt, (need, left) in findings.claims.items():
            if not need.failed:
                needs.append(need)
                self.claims.setdefault(tuple(left), []).append(stmt)
        required = conditions_of(needs)
        tested = [condition for claim in self.claims for condition in claim]
        self.inputs = [
            atom
            for atom in spelling.mentioned(self.atoms, required + tested)
            if isinstance(self.atoms.uniform[atom], Input)
        ]
        self.required = strongest(x for x in required if not self._follows_from_ranges(x))
        lane = flow.hardware("threadIdx.x").top
        wide = {
            loaded_local(at.pointer) for at, poly in findings.accesses if _is_wide(at, poly, lane)
        }
        self.aligned = [param for param in params if param in wide and usage.writes[param] == 1]

    @property
    def has_folded(self) -> bool:
        """Whether a branch has gone, which may open the way for other passes."""
        return self._rewriter.has_folded

    def assumptions(self) -> Assumptions:
        slots = [self._params.index(param) for param in self.aligned]
        return spelling.assumptions(self.atoms, self.inputs, self.required, [*self.claims], slots)

    def body(self, dropped: Collection[ir.Stmt]) -> Body:
        return self._rewriter.rewrite(self._body, dropped)

    def statements_in_loops(self) -> set[ir.Stmt]:
        found: set[ir.Stmt] = set()
        for stmt in walk.statements(self._body):
            if isinstance(stmt, ir.Loop | ir.For) and stmt not in found:
                found.update(walk.statements(stmt.body))
        return found

    def granted(self, waived: int) -> tuple[set[ir.Stmt], list[ir.Local]]:
        """The checks that go, and the pointers that are aligned, but for the claims whose bits
        are set."""
        kept = (stmts for bit, stmts in enumerate(self.claims.values()) if not waived >> bit & 1)
        aligned = [] if waived >> len(self.claims) & 1 else self.aligned
        return {stmt for stmts in kept for stmt in stmts}, aligned

    def _follows_from_ranges(self, condition: Condition) -> bool:
        def most(atom: int) -> float:
            meaning = self.atoms.uniform[atom]
            return meaning.most if isinstance(meaning, Input) else math.inf

        def holds(poly: Poly) -> bool:
            taken = (-poly + poly.offset).positive().terms
            return sum(n * math.prod(map(most, atoms)) for atoms, n in taken) <= poly.offset

        return any(map(holds, condition))


def promise_alignment(kernel: ir.Function, pointers: list[ir.Local]) -> None:
    """Lets the CUDA compiler join neighbouring loads. The parameters' types must be settled."""
    for pointer in pointers:
        assert isinstance(pointer.type, ty.Pointer)
        plain = ty.Pointer(pointer.type.inner, pointer.type.const)
        text = f"({{T}})__builtin_assume_aligned({{0}}, {_WIDEST_LOAD})"
        promise = ir.Intrinsic("assume_aligned", text, ir.Effect.PURE, plain, {"T": plain})
        aligned = ir.Apply(plain, promise, [load(pointer)])
        kernel.body.insert(0, ir.Assign(kernel.span, pointer, aligned))


def _is_wide(access: ir.Offset, index: Poly, lane: int) -> bool:
    """Whether a thread seems to take several neighbouring scalars, which one load could bring."""
    assert isinstance(access.type, ty.Pointer)
    element = access.type.inner
    if element is ty.VOID or align_of(element) >= _WIDEST_LOAD:
        return False
    steps = {
        monomial[0]: n for monomial, n in index.terms if len(monomial) == 1 and monomial[0] > 0
    }
    chosen = [steps[lane]] if lane in steps else [*steps.values(), 1]
    spans = (abs(step) * size_of(element) for step in chosen)
    return any(span % (2 * align_of(element)) == 0 for span in spans)


def _unshared(body: Body) -> Body:
    """A copy in which each node stands in one place, so that findings can be kept by node."""

    def node(old: Any) -> Any:
        new = walk.map_operands(old, node)
        return copy(new) if new is old and isinstance(old, ir.Expr) else new

    return [copy(walk.map_blocks(walk.map_evaluated(stmt, node), _unshared)) for stmt in body]
