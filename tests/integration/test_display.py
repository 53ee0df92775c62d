"""The cell magic, highlighting, the progress bar, and Rust lines for profilers."""

import re
import sys

import numpy as np
import pytest

import rs2cu
from rs2cu.cli import main, terminal
from rs2cu.runtime.cuda import nvrtc
from support.paths import ROOT

KERNELS = ROOT / "fixtures" / "kernels"
SAXPY = KERNELS / "saxpy.rs"
CELL = "#[kernel]\nfn seven(out: &mut [i32]) {\n    out[0] = 7;\n}\n"
COLOUR = re.compile(r"\x1b\[[\d;]*m")

BRANCHES = """#[kernel]
fn pick(out: &mut [f32], x: &[f32], n: usize) {
    if n == 1 {
        out[0] = x[0].sqrt();
    } else if x[1] > 2.0 {
        #[unroll]
        for i in 0..n {
            out[i] = x[i] * x[i + 1] + x[i + 2] * x[i + 3] - x[i + 4] / x[i + 5] + x[i + 6].floor();
        }
    }
}
"""


@pytest.fixture
def shell(tmp_path, monkeypatch):
    ipython = pytest.importorskip("IPython", reason="IPython is not installed")
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    shell = ipython.InteractiveShell.instance()
    shell.run_line_magic("load_ext", "rs2cu")
    yield shell
    ipython.InteractiveShell.clear_instance()


@pytest.fixture
def at_a_terminal(capsys, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setattr(type(sys.stdout), "isatty", lambda _: True)


@pytest.fixture
def compiler():
    try:
        return nvrtc.load()
    except rs2cu.SetupError as error:
        pytest.skip(str(error))


def test_the_magic_binds_kernels_or_a_module(shell, capsys):
    assert shell.run_cell(f"%%rs2cu --device cpu\n{CELL}").result is None
    out = np.zeros(1, np.int32)
    shell.user_ns["seven"](1, 1, (out,))
    assert out[0] == 7

    cuda = shell.run_cell(f"%%rs2cu mine --show --no-bounds-checks\n{CELL}").result
    assert cuda == shell.user_ns["mine"]["seven"].cuda and "check" not in cuda
    shown, _ = shell.display_formatter.format(cuda)
    assert "<span style=" in shown["text/html"] and COLOUR.sub("", shown["text/plain"]) == cuda

    capsys.readouterr()
    error = shell.run_cell(f"%%rs2cu bad\n{CELL.replace('7', 'true')}").error_in_exec
    assert error.line == 4 and "bad" not in shell.user_ns
    assert capsys.readouterr().out.strip() == str(error).strip()
    shell.run_cell(f"%%rs2cu not-a-name\n{CELL}")
    assert "cannot be the name of a variable" in capsys.readouterr().err


def test_without_pygments_cuda_is_shown_plain(monkeypatch):
    monkeypatch.setitem(sys.modules, "pygments", None)
    page = rs2cu.transpile(SAXPY)._repr_html_()
    assert page.startswith("<pre>// Generated") and "&lt;" in page and "<span" not in page


def test_only_a_terminal_gets_colours(at_a_terminal, capsys, monkeypatch, tmp_path):
    cuda = rs2cu.transpile(SAXPY).cuda
    main(["transpile", str(SAXPY)])
    coloured = capsys.readouterr().out
    assert coloured != cuda == COLOUR.sub("", coloured)
    main(["transpile", str(SAXPY), "-o", str(tmp_path / "out.cu")])
    monkeypatch.setenv("NO_COLOR", "1")
    main(["transpile", str(SAXPY)])
    assert capsys.readouterr().out == (tmp_path / "out.cu").read_text() == cuda


def test_a_long_check_shows_its_progress(compiler, at_a_terminal, capsys, monkeypatch):
    monkeypatch.setattr(terminal, "QUIET_SECONDS", 0)
    command = ["check", str(SAXPY), str(KERNELS / "histogram.rs")]
    assert main(command) == 0
    shown = capsys.readouterr()
    assert f"[{'#' * 15}{'.' * 15}] 1/2" in shown.err and shown.err.endswith("\r\x1b[K")
    monkeypatch.setenv("TERM", "dumb")
    assert main(command) == 0
    assert capsys.readouterr() == (shown.out, "")


def test_lineinfo_gives_the_gpu_code_its_rust_lines(compiler, tmp_path, device):
    source = tmp_path / 'é "odd" \\ name.rs'
    source.write_text(BRANCHES)
    kernel = rs2cu.load(source, device=device, lineinfo=True, bounds_checks=False)["pick"]
    assert "// Compiler options: -lineinfo" in kernel.cuda
    assert "#line" not in rs2cu.transpile(source).cuda
    ptx = kernel.compile().ptx
    [number] = re.findall(r'\.file\s+(\d+) ".* name\.rs"', ptx)
    lines = {}
    for piece in re.split(r"\.loc\s", ptx)[1:]:
        file, line = piece.split()[:2]
        for instruction in re.findall(r"\b(div\.rn|setp\.\w+\.f32|st\.global)", piece):
            lines.setdefault(instruction[:3], set()).add(int(line) if file == number else None)
    assert lines == {"div": {8}, "set": {5}, "st.": {4, 8}}
    out = np.zeros(1, np.float32)
    kernel(1, 1, (out, np.float32([9]), 1))
    assert out[0] == 3
