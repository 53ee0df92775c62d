"""The oracle itself, and the tool that records conformance cases."""

import pytest

from fuzz.cases import main, read_record
from fuzz.oracle import Outcome, difference
from support.oracle import needs_rustc

DIVIDE = """#[kernel]
pub fn run(input: &[u64], output: &mut [u64]) {
    output[0] = input[0];
    output[1] = 12 / input[1];
}
"""


def record(folder, name, source, *options):
    case = folder / f"{name}.rs"
    case.write_text(source)
    return read_record(case) if main([str(case), *options]) == 0 else None


@needs_rustc
def test_a_panic_is_recorded_with_its_message_and_earlier_stores(tmp_path):
    assert record(tmp_path, "panic_zero", DIVIDE, "--input", "7", "0", "--output-len", "2") == {
        "input": [7, 0],
        "output": [7, 0],
        "panic_line": 4,
        "panic_message": "attempt to divide by zero",
    }


@needs_rustc
def test_an_error_is_recorded_at_its_line(tmp_path):
    assert record(tmp_path, "reject_float", DIVIDE.replace("12", "1.5")) == {"error_line": 4}


@needs_rustc
def test_a_case_that_belies_its_name_is_not_recorded(tmp_path, capsys):
    assert record(tmp_path, "scalar_zero", DIVIDE, "--input", "7", "0") is None
    assert "panics at line 4" in capsys.readouterr().err


@pytest.mark.parametrize(
    "actual",
    [Outcome([2], 3, "no"), Outcome([1], 4, "no"), Outcome([1], 3, "yes"), Outcome([1])],
)
def test_any_departure_is_a_difference(actual):
    assert difference(Outcome([1], 3, "no"), actual)


def test_a_panic_inside_rustcs_library_matches_any_line():
    assert difference(Outcome([1], 0, "no"), Outcome([1], 9, "no")) is None
    assert difference(Outcome([1], 0, "no"), Outcome([1]))
