"""Invalid Rust is refused at the line that rustc points at."""

import pytest
from invalid_programs import PROGRAMS

import rs2cu
from fuzz.oracle import Call, Rejected, run_rustc
from support.oracle import needs_rustc


def marked_line(source):
    (line,) = [number for number, text in enumerate(source.splitlines(), 1) if "//~" in text]
    return line


@pytest.mark.parametrize("name", PROGRAMS)
def test_is_refused_at_the_marked_line(name):
    with pytest.raises(rs2cu.CompileError) as raised:
        rs2cu.transpile_source(PROGRAMS[name])
    assert (raised.value.status, raised.value.line) == ("error", marked_line(PROGRAMS[name]))


@needs_rustc
def test_rustc_points_at_the_marked_lines():
    for name, source in PROGRAMS.items():
        with pytest.raises(Rejected) as raised:
            run_rustc(source, [Call([], 0)])
        assert list(raised.value.lines) == [marked_line(source)], name
