"""Conformance cases, and the tool that records them: `python -m fuzz.cases CASE.rs...`.

A case is NAME.rs, as `fuzz.oracle` describes it, beside a NAME.json that holds its `input` and
what rustc does with it:

    output                                 what it leaves in the output buffer
    panic_line, panic_message and output   for a name that starts with `panic_`
    error_line                             for a name that starts with `reject_`

rustc reads a case as edition 2021, unless its name starts with `edition2024_`.

To add one, write NAME.rs and record it. `--input` and `--output-len` are needed the first time
only, and a file may hold `{"input": [...], "output_len": N}` in their place.
"""

from __future__ import annotations

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from fuzz.oracle import Call, Outcome, Rejected, run_rustc

Record = dict[str, Any]


def read_record(case: Path) -> Record:
    record: Record = json.loads(case.with_suffix(".json").read_text(encoding="utf-8"))
    return record


def write_record(case: Path, record: Record) -> None:
    case.with_suffix(".json").write_text(json.dumps(record) + "\n", encoding="utf-8")


def to_record(call: Call, outcome: Outcome) -> Record:
    record: Record = {"input": list(call.input), "output": outcome.output}
    if outcome.panic_line is not None:
        record |= {"panic_line": outcome.panic_line, "panic_message": outcome.panic_message}
    return record


def from_record(record: Record) -> tuple[Call, Outcome]:
    outcome = Outcome(record["output"], record.get("panic_line"), record.get("panic_message"))
    return Call(record["input"], len(outcome.output)), outcome


def observe(case: Path, call: Call) -> Record:
    """What rustc does with the case. Raises ValueError if that is not what its name promises."""
    kind = case.stem.partition("_")[0]
    try:
        edition = 2024 if kind == "edition2024" else 2021
        (outcome,) = run_rustc(case.read_text(encoding="utf-8"), [call], edition=edition)
    except Rejected as rejected:
        if kind != "reject" or len(rejected.lines) != 1:
            raise ValueError(f"only a reject_ case may fail, at one line:\n{rejected}") from None
        return {"error_line": rejected.lines[0]}
    if kind == "reject":
        raise ValueError("rustc accepts it")
    if kind == "panic" and outcome.panic_line is None:
        raise ValueError("it does not panic")
    if kind != "panic" and outcome.panic_line is not None:
        raise ValueError(f"it panics at line {outcome.panic_line}: {outcome.panic_message}")
    return to_record(call, outcome)


def recorded_call(case: Path) -> Call:
    record = read_record(case) if case.with_suffix(".json").exists() else {}
    length = len(record["output"]) if "output" in record else record.get("output_len", 16)
    return Call(record.get("input", []), length)


def main(argv: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="python -m fuzz.cases", description="Record what rustc does with conformance cases."
    )
    parser.add_argument("cases", nargs="+", type=Path, metavar="CASE.rs")
    parser.add_argument("--input", nargs="+", type=lambda text: int(text, 0) % 2**64, metavar="N")
    parser.add_argument("--output-len", type=int, metavar="N")
    args = parser.parse_args(argv)
    status = 0
    for case in args.cases:
        before = recorded_call(case)
        call = Call(args.input or before.input, args.output_len or before.output_len)
        try:
            write_record(case, observe(case, call))
        except (ValueError, OSError) as error:
            print(f"{case}: {error}", file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
