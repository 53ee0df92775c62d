"""rustc as the tests' oracle. `fuzz.oracle` describes the kernel that a source must define."""

import pytest

import rs2cu
from fuzz.oracle import RELEASE, Call, difference, run_kernel, run_rustc

needs_rustc = pytest.mark.usefixtures("rustc")


def assert_matches_rustc(source, *inputs, output_len=64, device="cpu", edition=2021, **checks):
    """Compiles `source` once with `rustc -O` and once with rs2cu, and runs it on each input.

    The output, and the line and message of a panic, must agree. Returns rustc's outcomes.
    `checks` are `overflow_checks` and `debug_assertions`, for both compilers.
    """
    calls = [Call(given, output_len) for given in inputs or [[]]]
    flags = [f"-C{name}={'on' if is_on else 'off'}" for name, is_on in checks.items()]
    outcomes = run_rustc(source, calls, flags=[*RELEASE, *flags], edition=edition)
    module = rs2cu.load_source(source, device=device, fmad=False, **checks)
    for call, expected in zip(calls, outcomes, strict=True):
        fault = difference(expected, run_kernel(module, call))
        assert fault is None, f"on input {list(call.input)}:\n{fault}"
    return outcomes
