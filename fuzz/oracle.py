"""Runs the same Rust under rustc and under rs2cu, and reports both in one form.

The source defines `#[kernel] pub fn run(input: &[u64], output: &mut [u64])`. One thread runs it,
on an output buffer of zeros. rustc's side gets its inputs at run time, so that nothing folds away.
"""

from __future__ import annotations

import json
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

RELEASE = ("-O",)
UNOPTIMIZED = ("-Cdebug-assertions=off", "-Coverflow-checks=off", "--cap-lints=allow")
"""The meaning of a release build, without the time that LLVM takes to optimise it."""
CHECKED = (*UNOPTIMIZED, "-Coverflow-checks=on")

TIME_LIMIT_S = 120

# Follows the source, which thus keeps its line numbers. Each line of stdin is a call, and each
# line of stderr its outcome; stdout is left to the kernel.
_MAIN = """
fn main() {
    extern crate std;
    use std::{boxed::Box, eprint, eprintln, format, panic, string::String, vec::Vec};
    panic::set_hook(Box::new(|info| {
        let at = info.location().unwrap();
        let literal = info.payload().downcast_ref::<&str>().copied();
        let message = literal.or(info.payload().downcast_ref::<String>().map(|s| s.as_str()));
        let line = if at.file() == "case.rs" { at.line() } else { 0 };
        eprint!("{}", format!("{line},{:?},", message.unwrap_or("").as_bytes()));
    }));
    for call in std::io::stdin().lines() {
        let words: Vec<u64> = call.unwrap().split(' ').map(|w| w.parse().unwrap()).collect();
        let mut output = std::vec![0u64; words[0] as usize];
        let run = panic::AssertUnwindSafe(|| crate::run(&words[1..], &mut output));
        let _ = panic::catch_unwind(run);
        eprintln!("{}", format!("{output:?}"));
    }
}
"""


@dataclass(frozen=True, slots=True)
class Call:
    input: Sequence[int]
    output_len: int = 64


@dataclass(frozen=True, slots=True)
class Outcome:
    """`output` holds the stores made up to the end, or up to the panic.

    `panic_line` is None without a panic, and 0 where rustc names a line of its own library.
    """

    output: list[int]
    panic_line: int | None = None
    panic_message: str | None = None


class Rejected(Exception):
    """rustc does not compile the source. `lines` are those of its errors, in order."""

    def __init__(self, report: str, lines: list[int]) -> None:
        super().__init__(report)
        self.lines = lines


def has_rustc() -> bool:
    return shutil.which("rustc") is not None


def run_rustc(
    source: str, calls: Sequence[Call], *, flags: Sequence[str] = RELEASE, edition: int = 2021
) -> list[Outcome]:
    """Compiles once and makes every call. Raises `Rejected`."""
    with tempfile.TemporaryDirectory() as work:
        Path(work, "case.rs").write_text(source.replace("#[kernel]", "") + _MAIN, encoding="utf-8")
        command = ["rustc", *flags, f"--edition={edition}", "--error-format=json", "-Awarnings"]
        built = subprocess.run(
            [*command, "-Cstrip=symbols", "case.rs"],
            cwd=work,
            capture_output=True,
            encoding="utf-8",
        )
        if built.returncode != 0:
            raise _rejection(built.stderr)
        ran = subprocess.run(
            [Path(work, "case")],
            input="".join(" ".join(map(str, (c.output_len, *c.input))) + "\n" for c in calls),
            capture_output=True,
            encoding="utf-8",
            timeout=TIME_LIMIT_S,
        )
    if ran.returncode != 0:
        raise RuntimeError(f"rustc's program ended with {ran.returncode}: {ran.stderr[-500:]}")
    return [_outcome(line) for line in ran.stderr.splitlines()]


def rejection_by_rustc(source: str) -> Rejected | None:
    """Checks the source without generating code. Lints do not count."""
    with tempfile.TemporaryDirectory() as work:
        Path(work, "case.rs").write_text(source.replace("#[kernel]", ""), encoding="utf-8")
        command = ["rustc", *UNOPTIMIZED, "--edition=2021", "--error-format=json", "case.rs"]
        command += ["--crate-type=lib", "--emit=metadata"]
        checked = subprocess.run(command, cwd=work, capture_output=True, encoding="utf-8")
    return _rejection(checked.stderr) if checked.returncode else None


def _outcome(line: str) -> Outcome:
    *panic, output = json.loads(f"[{line}]")
    return Outcome(output, panic[0], bytes(panic[1]).decode()) if panic else Outcome(output)


def _rejection(stderr: str) -> Rejected:
    reports = [json.loads(line) for line in stderr.splitlines() if line.startswith("{")]
    errors = [report for report in reports if report["level"] == "error"]
    spans = [span for error in errors for span in error["spans"] if span["is_primary"]]
    text = "".join(error["rendered"] for error in errors) or stderr
    return Rejected(text, sorted({_line_in_source(span) for span in spans}))


def _line_in_source(span: dict[str, Any]) -> int:
    """An error inside one of the library's macros counts at the macro's call."""
    while span["file_name"] != "case.rs" and span["expansion"]:
        span = span["expansion"]["span"]
    return int(span["line_start"])


def run_kernel(module: Any, call: Call) -> Outcome:
    """Launches `run` of a module from `rs2cu.load`, which should have `fmad=False`."""
    import numpy as np

    from rs2cu.errors import KernelPanic

    output = np.zeros(call.output_len, np.uint64)
    try:
        module["run"]((1,), (1,), (np.array(call.input, np.uint64), output))
    except KernelPanic as panic:
        return Outcome(output.tolist(), panic.line, panic.message)
    return Outcome(output.tolist())


def difference(expected: Outcome, actual: Outcome) -> str | None:
    """Says how rs2cu's outcome departs from rustc's, or returns None if they agree."""
    same_line = expected.panic_line in (actual.panic_line, 0)
    if expected.panic_message != actual.panic_message or not same_line:
        return f"rustc {_ending(expected)}, but rs2cu {_ending(actual)}"
    wrong = [
        f"output[{index}] is {got:#x}, but rustc gives {want:#x}"
        for index, (want, got) in enumerate(zip(expected.output, actual.output, strict=True))
        if want != got
    ]
    return "\n".join(wrong[:8]) or None


def _ending(outcome: Outcome) -> str:
    if outcome.panic_line is None:
        return "returns"
    return f"panics at line {outcome.panic_line} with {outcome.panic_message!r}"
