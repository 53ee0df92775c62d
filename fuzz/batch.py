"""Many programs in one source file, so that they share the compilers' start-up time."""

from __future__ import annotations

import gzip
import hashlib
import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from fuzz.generate.builder import INPUT_LEN, OUTPUT_LEN
from fuzz.generate.marks import render
from fuzz.oracle import CHECKED, UNOPTIMIZED, Call, Outcome, run_rustc

_PRELUDE = (Path(__file__).parent / "generate" / "prelude.rs").read_text(encoding="utf-8")


@dataclass(frozen=True, slots=True)
class Program:
    """`marked` is the inside of a module that defines `entry`, as `generate.marks` writes it."""

    marked: str
    inputs: list[list[int]]
    overflow_checks: bool = False


class Batch:
    """Its kernel runs the program that `input[0]` numbers. `expected` is by program and input."""

    def __init__(
        self, programs: Sequence[Program], expected: list[list[Outcome]] | None = None
    ) -> None:
        """Asks rustc unless `expected` is given, and then may raise `oracle.Rejected`."""
        self.programs = programs
        self.overflow_checks = any(program.overflow_checks for program in programs)
        self.indices = range(len(programs))
        self._modules = [
            render(f"mod p{index} {{\nuse super::*;\n{program.marked}}}\n")
            for index, program in enumerate(programs)
        ]
        if expected is None:
            calls = [call for index in self.indices for call in self.calls(index)]
            flags = CHECKED if self.overflow_checks else UNOPTIMIZED
            outcomes = iter(run_rustc(self.source(self.indices), calls, flags=flags))
            expected = [[next(outcomes) for _ in program.inputs] for program in programs]
        self.expected = expected

    def calls(self, index: int) -> list[Call]:
        return [Call([index, *given], OUTPUT_LEN) for given in self.programs[index].inputs]

    def source(self, kept: Collection[int]) -> str:
        """Other programs become blank lines, so that every panic stays at its line."""
        modules = "".join(
            module if index in kept else "\n" * module.count("\n")
            for index, module in enumerate(self._modules)
        )
        words = ", ".join(f"input[{index + 1}]" for index in range(INPUT_LEN))
        arms = "".join(f"{index} => p{index}::entry(&words, output),\n" for index in kept)
        kernel = (
            "#[kernel]\npub fn run(input: &[u64], output: &mut [u64]) {\n"
            f"let words = [{words}];\nmatch input[0] {{\n{arms}_ => {{}}\n}}\n}}\n"
        )
        return f"{_PRELUDE}{modules}\n{render(kernel)}"

    def program_at(self, line: int) -> int | None:
        end = _PRELUDE.count("\n")
        for index, module in enumerate(self._modules):
            start, end = end, end + module.count("\n")
            if start < line <= end:
                return index
        return None

    def digest(self) -> str:
        return hashlib.sha256(self.source(self.indices).encode()).hexdigest()


def record(batches: Iterable[Batch], path: Path) -> None:
    """Saves the programs with rustc's results, a batch to a line of compressed JSON."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with gzip.open(path, "wt", encoding="utf-8") as file:
        for batch in batches:
            programs = [asdict(program) for program in batch.programs]
            expected = [[asdict(outcome) for outcome in runs] for runs in batch.expected]
            entry = {"programs": programs, "expected": expected, "digest": batch.digest()}
            print(json.dumps(entry), file=file)


def replay(path: Path) -> Iterator[Batch]:
    with gzip.open(path, "rt", encoding="utf-8") as file:
        for entry in map(json.loads, file):
            batch = Batch(
                [Program(**program) for program in entry["programs"]],
                [[Outcome(**outcome) for outcome in runs] for runs in entry["expected"]],
            )
            if batch.digest() != entry["digest"]:
                raise ValueError(f"{path} was recorded by another version of the fuzzer")
            yield batch
