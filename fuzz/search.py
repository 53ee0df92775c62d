"""Finds the programs of a batch that rs2cu gets wrong, shrinks them and saves them as cases."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from fuzz.batch import Batch, Program
from fuzz.cases import to_record, write_record
from fuzz.generate import marks
from fuzz.oracle import Rejected
from fuzz.worker import Fault, Run, Worker


@dataclass(frozen=True, slots=True)
class Failure:
    batch: Batch
    index: int
    fault: Fault

    def save(self, folder: Path) -> Path:
        """Writes a conformance case. Its name says whether it needs overflow checks."""
        run = self.fault.run or _runs(self.batch, [self.index])[0]
        source = self.batch.source([self.index])
        kind = "fuzz" if run.expected.panic_line is None else "panic_fuzz"
        kind += "_overflow_checks" * run.overflow_checks
        case = folder / f"{kind}_{hashlib.sha256(source.encode()).hexdigest()[:8]}.rs"
        folder.mkdir(parents=True, exist_ok=True)
        case.write_text(source, encoding="utf-8")
        write_record(case, to_record(run.call, run.expected))
        return case


def _runs(batch: Batch, indices: Sequence[int]) -> list[Run]:
    return [
        Run(index, call, expected, batch.overflow_checks)
        for index in indices
        for call, expected in zip(batch.calls(index), batch.expected[index], strict=True)
    ]


def failures(worker: Worker, batch: Batch) -> Iterator[Failure]:
    """One for each program that fails. A fault that names no program is found by halving."""
    groups = [list(batch.indices)]
    while groups:
        group = groups.pop()
        faults = worker.check(batch.source(group), _runs(batch, group))
        if not faults:
            continue
        blamed = {_culprit(batch, group, fault): fault for fault in reversed(faults)}
        yield from (Failure(batch, index, blamed[index]) for index in group if index in blamed)
        rest = [index for index in group if index not in blamed]
        if None in blamed:
            halves = [rest[len(rest) // 2 :], rest[: len(rest) // 2]]
            groups += filter(None, halves)
        elif rest and faults[-1].kind != "mismatch":
            groups.append(rest)


def _culprit(batch: Batch, group: list[int], fault: Fault) -> int | None:
    if len(group) == 1:
        return group[0]
    index = fault.run.program if fault.run else batch.program_at(fault.line)
    return index if index in group else None


def shrink(worker: Worker, failure: Failure, attempts: int) -> Failure:
    """Simplifies part after part for as long as the fault stays. It needs rustc."""

    def attempt(marked: str) -> Failure | None:
        nonlocal attempts
        attempts -= 1
        try:
            batch = Batch([Program(marked, inputs, program.overflow_checks)])
        except Rejected:
            return None
        faults = worker.check(batch.source([0]), _runs(batch, [0]), nvrtc=original.kind == "build")
        same = [fault for fault in faults if fault.signature == original.signature]
        return Failure(batch, 0, same[0]) if same else None

    original, program = failure.fault, failure.batch.programs[failure.index]
    inputs = [list(original.run.call.input[1:])] if original.run else program.inputs
    best = attempt(program.marked)
    if best is None:
        return failure
    # Statements go first, from the end, where nothing depends on them; then expressions.
    marked = program.marked
    for index in reversed(marks.outermost(marked)):
        if attempts > 0 and (smaller := attempt(next(marks.simplifications(marked, index)))):
            best, marked = smaller, smaller.batch.programs[0].marked
    before = ""
    while marked != before:
        before, index = marked, 0
        while attempts > 0 and index < len(marks.parts(marked)):
            candidates = marks.simplifications(marked, index)
            if smaller := next((s for c in candidates if attempts > 0 and (s := attempt(c))), None):
                best, marked = smaller, smaller.batch.programs[0].marked
            else:
                index += 1
    return best
