"""Every released name, signature, flag and documented attribute still works. More may be added."""

import json

import numpy as np
import pytest

import rs2cu
from rs2cu.cli.parser import make_parser
from support import interface
from support.paths import ROOT

RELEASES = sorted((ROOT / "fixtures" / "interface").glob("*.json"))
SOURCE = "#[kernel] pub fn put<T: Copy>(out: &mut [T], value: T) { out[1] = value; }"


def accepts_the_same_calls(released, current):
    def positional(params):
        return [each for each in params if each.startswith("POSITIONAL")]

    def name(param):
        return param.partition("=")[0]

    def is_kept(param):  # A required parameter may gain a default.
        return param in current or param in map(name, current)

    added = [each for each in current if name(each) not in map(name, released)]
    before, now = ([*map(name, positional(params))] for params in (released, current))
    return (
        all(map(is_kept, released))
        and now[: len(before)] == before
        and all("=" in each or each.startswith("VAR_") for each in added)
    )


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.stem)
def test_names_and_signatures(release):
    released, current = json.loads(release.read_text())["python"], interface.python_interface()
    assert released.keys() <= current.keys()
    assert [
        name for name in released if not accepts_the_same_calls(released[name], current[name])
    ] == []


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.stem)
def test_flags(release):
    released, current = json.loads(release.read_text())["flags"], interface.flags(make_parser())
    assert [flag for flag, how in released.items() if not {*how} <= {*current.get(flag, ())}] == []
    commands = {flag.rpartition(" ")[0] for flag in released}
    added = (
        flag for flag in current.keys() - released.keys() if flag.rpartition(" ")[0] in commands
    )
    assert [flag for flag in added if "required=True" in current[flag]] == []


def test_a_changed_signature_would_be_noticed():
    a, b = "POSITIONAL_OR_KEYWORD a", "POSITIONAL_OR_KEYWORD b=1"
    assert accepts_the_same_calls([a, b], [a, b, "KEYWORD_ONLY c=0"])
    for changed in ([a], [b, a], [a, "POSITIONAL_OR_KEYWORD b=2"], [a, b, "KEYWORD_ONLY c"]):
        assert not accepts_the_same_calls([a, b], changed)


def test_a_translation_and_its_signatures():
    translation = rs2cu.transpile_source(SOURCE, generics={"T": "f32"}, fmad=False)
    (signature,) = translation.kernels
    assert signature.declaration in translation.cuda and "--fmad=false" in translation.options
    assert (signature.name, signature.dialect, signature.line) == ("put", "plain", 1)
    assert signature.generics == {"T": "f32"} and signature.symbol in signature.declaration
    params = [(p.name, p.passing, p.type.dtype, p.written) for p in signature.params]
    assert params == [("out", "slice", np.float32, True), ("value", "value", np.float32, False)]
    assert signature.params[0].rust_type == "&mut [f32]"


def test_a_compiled_kernel():
    compiled = rs2cu.load_source(SOURCE)["put"].specialize(T="f32").compile("sm_90")
    assert compiled.arch == "sm_90" and ".entry" in compiled.ptx
    assert compiled.cubin.startswith(b"\x7fELF") and compiled.registers > 0
    assert (compiled.spill_bytes, compiled.shared_bytes) == (0, 0) and compiled.stack_bytes >= 0


def test_what_errors_carry():
    with pytest.raises(rs2cu.CompileError) as refused:
        rs2cu.transpile_source("\n#[kernel] fn k() { missing(); }")
    error = refused.value
    assert "missing" in error.message and error.path and (error.line, error.column) == (2, 20)
    with pytest.raises(rs2cu.KernelPanic) as panicked:
        kernel = rs2cu.load_source(SOURCE, device="cpu")["put"].specialize(T="u8")
        kernel(1, 1, (np.zeros(1, np.uint8), 1))
    panic = panicked.value
    assert "index out of bounds" in panic.message and (panic.path, panic.line) == (error.path, 1)
    assert panic.block == panic.thread == (0, 0, 0)
