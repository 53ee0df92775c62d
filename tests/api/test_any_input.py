"""Files as people save them, files that are broken, and text that must stay text."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import rs2cu
from rs2cu.cli import main
from rs2cu.runtime.cuda.nvrtc import compile_cuda

SOURCE = """\
//! Größe, 日本語.
const TEXT: &str = "two
lines \\
joined";

/// Glättet.
#[kernel]
pub fn glätten(werte: &mut [f32], α: f32) {
    assert!(α > 0.0, "α = {α}, {TEXT}"); // é
    werte[0] = α * TEXT.len() as f32;
}
"""
GOOD = "#[kernel]\nfn good(x: &mut [u8]) { x[0] = 1; }\n"


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, data):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data if isinstance(data, bytes) else data.encode())
    return name


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + SOURCE,
        SOURCE.replace("\n", "\r\n"),
        SOURCE.replace("    ", "\t"),
        SOURCE.rstrip(),
        SOURCE.replace("glä", "gla\u0308"),
    ],
    ids=["mark", "crlf", "tabs", "unended", "decomposed"],
)
def test_how_a_file_is_saved_changes_nothing(saved):
    expected = rs2cu.transpile(write("k.rs", SOURCE)).cuda
    assert rs2cu.transpile(write("my kernels/k.rs", saved)).cuda == expected


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("", "no kernels"),
        ("fn main() {}", "no kernels"),
        (SOURCE.encode("utf-16"), "UTF-16"),
        (SOURCE.encode("latin-1", "replace"), "Latin-1"),
        (SOURCE.replace("\n", "\r"), "CR alone"),
        (SOURCE.replace("    ", "\xa0"), "NO-BREAK SPACE"),
        (bytes(range(256)), "binary"),
        (GOOD + "\x1b[0m", "␛"),
        (GOOD + GOOD[:-3], "unclosed"),
        (GOOD + "#[kernel]\nfn cut(x: &mut [u8])", "expected `;` or `{`"),
        (GOOD + "#[kernel]\n", "expected an item"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_a_broken_file_is_named_and_spares_the_output(data, cause, capsys):
    assert main(["transpile", write("k.rs", data), "-o", write("k.cu", "old")]) == 1
    message = capsys.readouterr().err
    assert "k.rs" in message and cause in message
    assert Path("k.cu").read_text() == "old"


@pytest.mark.parametrize(
    ("broken", "name", "line"),
    [
        ("#[kernel]\nfn typo(x &mut [u8]) {}", "typo", 4),
        ("#[kernel]\npub fun typo(x: &mut [u8]) {}", "line 4", 4),
        ('pub extern "ptx-kernel" fn typo(x: &mut) {}', "typo", 3),
        ("macro_rules! m { ($n:ident) => { #[kernel] fn $n() {} } }\nm!(1);", "m!", 4),
        ("elsewhere::wrap! { #[kernel] fn inner() {} }", "wrap!", 3),
        ("mod wide;", "mod wide", 3),
    ],
)
def test_a_kernel_that_cannot_be_read_is_not_left_out(broken, name, line, capsys):
    write("wide.rs", GOOD.encode("utf-16"))
    module = rs2cu.load(write("k.rs", f"{GOOD}{broken}\nfn host(x u8) {{}}\nother::thing!();"))
    assert module.kernels == ["good", name] and "good" in module["good"].cuda
    for action in (lambda: rs2cu.transpile("k.rs"), lambda: module[name]):
        with pytest.raises(rs2cu.CompileError) as raised:
            action()
        assert raised.value.line == line
    assert main(["check", "k.rs", "--json"]) == 1
    assert [row["status"] == "ok" for row in json.loads(capsys.readouterr().out)] == [True, False]


@pytest.mark.parametrize("command", ["transpile", "check"])
def test_paths_and_manifests_that_cannot_be_read(command, capsys):
    write("crate/src/lib.rs", GOOD)
    write("crate/Cargo.toml", "[package]".encode("utf-16"))
    for path, cause in [("x" * 300, "too long"), ("crate", "Cargo.toml is encoded as UTF-16")]:
        assert main([command, path]) == 1
        message = "".join(capsys.readouterr())
        assert cause in message and "bug" not in message


@pytest.mark.parametrize("output", ["c/src/lib.rs", "c/src/m.rs", "c/Cargo.toml", "extra.rs"])
def test_no_input_is_overwritten(output):
    files = {"c/src/lib.rs": f"mod m;{GOOD}", "c/Cargo.toml": '[package]\nname = "c"'}
    files |= {"c/src/m.rs": "//", "extra.rs": "//"}
    for name, text in files.items():
        write(name, text)
    assert main(["transpile", "c", "--extra-sources", "extra.rs", "-o", output]) == 2
    assert Path(output).read_text() == files[output]


HOSTILE = (
    "*/ /* // %n %s %% \" ' ??/\n#error injected\n#line 7\r\0 \u2028é\x017 rs::sync_grid( "
    "unsigned grid_barrier[1];\nextern __shared__ float s[];\n__half rs2cu_print \\"
)
CARRIER = """
#[doc = TEXT] #[derive(Clone, Copy, Debug)] struct Record { #[doc = TEXT] r#int: u8 }
#[doc = TEXT] #[derive(Clone, Copy, PartialEq)] enum Kind { #[doc = TEXT] A, B }
#[doc = TEXT] const WORDS: &str = TEXT;
#[doc = TEXT] static BYTES: &[u8] = WORDS.as_bytes();
#[doc = TEXT] #[inline(never)] fn helper(record: Record) -> usize { record.r#int as usize }
#[doc = TEXT]
#[kernel]
fn carry<F: Fn(u8) -> u8>(f: F, out: &mut [u8], record: Record, kind: Kind) {
    out.copy_from_slice(BYTES);
    out[helper(record)] = f(out[0]);
    print!(concat!(TEXT, "{}{}"), TEXT, file!());
    if kind == Kind::A { panic!(TEXT); }
}
"""


@pytest.mark.parametrize(
    "name", ['a */ "%n" {0}??/b\n#error\\', os.fsdecode(b"caf\xe9.rs")], ids=["marks", "latin"]
)
def test_user_text_stays_text(name, device, capsys):
    literal = '"' + "".join(f"\\u{{{ord(c):x}}}" for c in HOSTILE) + '"'
    try:
        write(name, CARRIER.replace("TEXT", literal))
    except OSError:
        pytest.skip("this file system refuses the name")
    generics = {"F": "|x| /* \\\n#error */ x // \\"}
    kernel = rs2cu.load(name, device=device, lineinfo=True)["carry"].specialize(**generics)
    out = np.zeros(len(HOSTILE.encode()), np.uint8)
    with pytest.raises(rs2cu.KernelPanic) as raised:
        kernel(1, 1, (out, (0,), "A"))
    assert (raised.value.message, raised.value.path, raised.value.line) == (HOSTILE, name, 13)
    assert out.tobytes() == HOSTILE.encode()
    assert capsys.readouterr().out == 2 * HOSTILE + name.replace("\udce9", "\ufffd")
    assert kernel.compile().cubin

    alone = rs2cu.transpile(name, generics=generics, lineinfo=True)
    assert ".entry carry(" in compile_cuda(alone.cuda, options=alone.options).ptx
    code = re.sub(r"(?m)^#line .*\n", "", alone.cuda)
    formats = re.findall(r'rs::(?:print|panic)\(\d+,\s*"(.*)', code)
    assert len(formats) == 3 and not any("%n" in each.replace("%%", "") for each in formats)


def test_a_locale_without_utf8():
    write("größe/k.rs", SOURCE.replace("    werte[0]", '    println!("é {α}"); werte[0]'))
    script = (
        "import glob, numpy, rs2cu; (path,) = glob.glob('*/k.rs'); x = numpy.zeros(1, 'f4');"
        "module = rs2cu.load(path, device='cpu', lineinfo=True);"
        "kernel = module[module.kernels[0]];"
        "kernel.compile(); kernel(1, 1, (x, 0.5)); print(x)"
    )
    folders = [str(Path(rs2cu.__file__).parents[1]), os.environ.get("PYTHONPATH")]
    environment = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    environment["PYTHONPATH"] = os.pathsep.join(filter(None, folders))
    output = subprocess.check_output([sys.executable, "-c", script], env=os.environ | environment)
    assert output == b"\\xe9 0.5\n[8.]\n"
