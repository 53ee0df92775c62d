"""Mutates valid programs in how they move, borrow and bound, with rustc as the judge.

rs2cu must accept every mutant that rustc accepts. It may accept some that rustc rejects, because it
checks only what a kernel reaches and accepts what it cannot decide. That share is reported.
"""

from __future__ import annotations

import argparse
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from random import Random
from typing import Literal

from fuzz.oracle import Rejected, has_rustc, rejection_by_rustc
from rs2cu.errors import CompileError
from rs2cu.transpiler.base.options import Options
from rs2cu.transpiler.base.reading import source_from_text
from rs2cu.transpiler.program import Program
from rs2cu.typemap.abi.request import CompileRequest

CASES = Path(__file__).parents[1] / "fixtures" / "language"

Mutation = Callable[[str, Random], str | None]
"""Returns the changed source, or None if the mutation has no place in it."""

Verdict = Literal["both accept", "both reject", "other line", "missed", "wrongly refused"]

_LET = re.compile(r"^( +)let (?:mut )?([a-z]\w*)\b.*;\n", re.MULTILINE)


def _replacing(pattern: str, *replacements: str) -> Mutation:
    def mutate(source: str, rng: Random) -> str | None:
        found = list(re.finditer(pattern, source, re.MULTILINE))
        if not found:
            return None
        match = rng.choice(found)
        new = match.expand(rng.choice(replacements))
        return source[: match.start()] + new + source[match.end() :]

    return mutate


def _inserting(*forms: tuple[str, str]) -> Mutation:
    """Inserts two statements about a variable `#`, each between the statements of its scope."""

    def mutate(source: str, rng: Random) -> str | None:
        found = list(_LET.finditer(source))
        if not found:
            return None
        let = rng.choice(found)
        indent, name = let.groups()
        rest = source[let.end() :]
        scope = re.split(rf"(?m)^(?!{indent}|$)", rest, maxsplit=1)[0]
        ends = re.finditer(rf"(?m)^{indent}(?:\S.*;|\}})\n", scope)
        gaps = [0, *(end.end() for end in ends)][:6]
        start, end = sorted(rng.choices(gaps, k=2))
        first, second = (f"{indent}{text.replace('#', name)}\n" for text in rng.choice(forms))
        return source[: let.end()] + rest[:start] + first + rest[start:end] + second + rest[end:]

    return mutate


_USE = "core::hint::black_box(&held);"
MUTATIONS: dict[str, Mutation] = {
    "move early": _inserting(("drop(#);", ""), ("let held = #;", "let _ = &#;")),
    "hold a borrow": _inserting(("let held = &#;", _USE), ("let held = &mut #;", _USE)),
    "capture": _inserting(
        ("let held = || { let _a = &#; };", _USE),
        ("let held = move || { let _a = &#; };", _USE),
        ("let held = || drop(#);", "held(); held();"),
    ),
    "outlive": _inserting(("let held = { let inner = &#; &inner };", _USE)),
    "dangle": _replacing(
        r"(= |^ +|=> )&(mut )?([\w.\[\]]+)([;,]?)$", r"\1{ let mut t = \3; &\2t }\4"
    ),
    "remove move": _replacing(r"\bmove \|", "|"),
    "add move": _replacing(r"([(=,] ?)(\|[\w &,:()]*\|)", r"\1move \2"),
    "remove clone": _replacing(r"\.clone\(\)|\.by_ref\(\)|\.as_(ref|mut)\(\)|\bref (mut )?", ""),
    "remove Copy": _replacing(r", Copy\b|\bCopy, ", ""),
    "mutability": _replacing(r"&(mut )?(?=[a-z]\w*[,).\[;])", "&", "&mut "),
    "iteration": _replacing(r"\.iter(_mut)?\(\)", ".into_iter()", ".iter_mut()"),
    "receiver": _replacing(r"\(&(mut )?self\b", "(self", "(mut self", "(&mut self", "(&self"),
    "swap": _replacing(r"^( +)(\S.*;\n)\1(\S.*;\n)", r"\1\3\1\2"),
    "repeat": _replacing(r"^ +\S.*;\n", r"\g<0>\g<0>"),
    "lifetime": _replacing(r"(?<=&)'\w+ ", "'static ", ""),
    "return static": _replacing(r"-> &(?!')", "-> &'static "),
    "remove bound": _replacing(r" \+ (?:[A-Z]\w+|'\w+)(?=[ ,>])|(?<=[< ][A-Z]): \w+(?=[,>])", ""),
}


@dataclass(frozen=True, slots=True)
class Trial:
    """`theirs` and `ours` are the errors of rustc and of rs2cu."""

    name: str
    source: str
    theirs: Rejected | None
    ours: CompileError | None

    @property
    def verdict(self) -> Verdict:
        if self.theirs is None:
            return "both accept" if self.ours is None else "wrongly refused"
        if self.ours is None:
            return "missed"
        return "both reject" if self.ours.line in self.theirs.lines else "other line"


def rejection_by_rs2cu(source: str) -> CompileError | None:
    """Stops before the optimiser, which finds no errors."""
    try:
        Program(source_from_text(source), Options(strict=True)).lower([CompileRequest("run")])
    except CompileError as error:
        return error
    return None


def trials(seed: int) -> Iterator[Trial]:
    """Endless mutants of the conformance cases."""
    rng = Random(seed)
    paths = sorted(CASES.glob("*.rs"))
    cases = [path for path in paths if not path.name.startswith(("reject_", "edition2024_"))]
    while True:
        kind = rng.choice(list(MUTATIONS))
        for case in rng.sample(cases, len(cases)):
            original = case.read_text(encoding="utf-8")
            if (source := MUTATIONS[kind](original, rng)) and source != original:
                name = f"{case.stem}-{kind.replace(' ', '_')}"
                yield Trial(name, source, rejection_by_rustc(source), rejection_by_rs2cu(source))
                break


def main(argv: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m fuzz.ownership", description=__doc__)
    parser.add_argument("--mutants", type=int, default=500, metavar="N")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--save", type=Path, default=Path("build/fuzz"), metavar="DIR")
    args = parser.parse_args(argv)
    if not has_rustc():
        parser.error("rustc is not on PATH")
    counts: Counter[Verdict] = Counter()
    for number, trial in enumerate(islice(trials(args.seed), args.mutants)):
        counts[trial.verdict] += 1
        if not trial.verdict.startswith("both"):
            args.save.mkdir(parents=True, exist_ok=True)
            path = args.save / f"{trial.name}-{args.seed}-{number}.rs"
            path.write_text(trial.source, encoding="utf-8")
            print(f"{trial.verdict}: {path}", flush=True)
            if trial.theirs:
                print(f"  rustc, lines {trial.theirs.lines}: {str(trial.theirs).splitlines()[0]}")
            if trial.ours:
                print(f"  rs2cu, line {trial.ours.line}: {trial.ours.message}")
    print(", ".join(f"{count} {verdict}" for verdict, count in sorted(counts.items())))
    invalid = counts["both reject"] + counts["other line"] + counts["missed"]
    share = counts["missed"] / max(invalid, 1)
    print(f"rs2cu accepts {counts['missed']} of the {invalid} that rustc rejects ({share:.1%})")
    return 1 if counts["wrongly refused"] else 0


if __name__ == "__main__":
    sys.exit(main())
