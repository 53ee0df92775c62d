"""Each fault that is planted in a correct kernel is found, at its line."""

import pickle

import numpy as np
import pytest

import rs2cu
from rs2cu.cli import main
from support.paths import ROOT

SOURCE = ROOT / "fixtures" / "sanitizer" / "planted.rs"
LINES = {
    text.rpartition("// ")[2]: number
    for number, text in enumerate(SOURCE.read_text().splitlines(), 1)
}
BLOCKS = {"shared": 2, "global": 2, "message": 3, "locked": 5, "whole_grid": 3, "barriers": 1}


@pytest.fixture(scope="module")
def module():
    return rs2cu.load(SOURCE, sanitize=True)


def launch(module, name, fault):
    out = np.zeros(256, np.uint32)
    module[name](BLOCKS[name], 64, (out, fault))
    return out


def finding(module, name, fault):
    with pytest.raises(rs2cu.SanitizerError) as raised:
        launch(module, name, fault)
    return raised.value


def follow(module, memory, at):
    both = np.arange(8, dtype=np.uint32)
    module["pointers"](1, 1, (both[:4], both[4:], memory, at), shared_mem=16)
    return both[0]


@pytest.mark.parametrize(
    ("name", "at", "value"),
    [
        ("shared", 64, 65),
        ("global", 100, 128),
        ("message", 163, 42),
        ("locked", 3, 320),
        ("whole_grid", 191, 3),
        ("barriers", 55, 3),
    ],
)
def test_the_correct_kernels_run_without_alarm(module, name, at, value):
    assert launch(module, name, 0)[at] == value


@pytest.mark.parametrize(
    ("name", "fault", "lines", "apart"),
    [
        ("shared", 1, "fill mirror", "block"),
        ("shared", 2, "mirror refill", "block"),
        ("shared", 3, "refill partner", "warp"),
        ("shared", 4, "refill partner", "block"),
        ("global", 1, "peek poke", "warp"),
        ("global", 2, "peek poke", "block"),
        ("global", 3, "peek poke", "grid"),
        ("global", 4, "byte byte", "grid"),
        ("global", 5, "scoped scoped", "grid"),
        ("global", 6, "add plain", "warp"),
        ("message", 1, "send receive", "grid"),
        ("message", 2, "send receive", "grid"),
        ("message", 3, "send receive", "grid"),
        ("message", 4, "send receive", "grid"),
        ("locked", 1, "guarded guarded", "warp"),
        ("whole_grid", 1, "far near", "grid"),
    ],
)
def test_a_race_names_both_accesses(module, name, fault, lines, apart):
    error = finding(module, name, fault)
    first, second = error.accesses
    assert error.kind == "race"
    assert sorted([first.line, second.line]) == [LINES[line] for line in lines.split()]
    same_warp = first.thread[0] // 32 == second.thread[0] // 32
    assert apart == ("grid" if first.block != second.block else "warp" if same_warp else "block")


def test_the_words_of_a_finding_survive_pickling(module):
    error = pickle.loads(pickle.dumps(finding(module, "global", 4)))
    where = f"{SOURCE}:{LINES['byte']}"
    assert str(error).splitlines() == [
        "data race on 1 byte at offset 71 of the argument `out`",
        f"  thread (63, 0, 0) of block (1, 0, 0) writes at {where}",
        f"  thread (63, 0, 0) of block (0, 0, 0) writes at {where}",
    ]
    assert (error.path, error.block, error.thread) == (str(SOURCE), (1, 0, 0), (63, 0, 0))
    assert launch(module, "global", 0)[0] == 1


@pytest.mark.parametrize(
    ("fault", "line", "variable", "block"),
    [(5, "mirror", "SLOTS", 1), (6, "pair", "PAIRS", 0), (7, "count", "TOTAL", 0)],
)
def test_a_read_of_unwritten_shared_memory(module, fault, line, variable, block):
    error = finding(module, "shared", fault)
    assert (error.kind, error.line, error.block[0]) == ("uninitialized", LINES[line], block)
    assert f"`{variable}`" in error.message


@pytest.mark.parametrize("at", [-1, 4])
@pytest.mark.parametrize(
    ("memory", "name", "last"),
    [(0, "`out`", 3), (1, "`BEFORE`", 7), (2, "dynamic", 1), (3, "`local`", 4), (4, "`TABLE`", 4)],
)
def test_a_pointer_may_not_leave_its_memory(module, memory, name, last, at):
    assert follow(module, memory, 3) == last
    with pytest.raises(rs2cu.SanitizerError, match=name) as raised:
        follow(module, memory, at)
    assert (raised.value.kind, raised.value.line) == ("out_of_bounds", LINES["fetch"])
    assert f"offset {4 * at} " in raised.value.message


@pytest.mark.parametrize(
    ("memory", "at", "kind"),
    [
        (5, 0, "out_of_bounds"),
        (6, 0, "out_of_bounds"),
        (0, 2**40, "out_of_bounds"),
        (7, 2, "misaligned"),
    ],
    ids=["dangling", "null", "wild", "misaligned"],
)
def test_a_bad_pointer_is_never_followed(module, memory, at, kind):
    with pytest.raises(rs2cu.SanitizerError) as raised:
        follow(module, memory, at)
    assert (raised.value.kind, raised.value.line) == (kind, LINES["fetch"])


def test_unaligned_reads_and_packed_fields_need_no_alignment(module):
    assert follow(module, 8, 3) == 1 << 8
    assert follow(module, 9, 1) == 2 << 24
    with pytest.raises(rs2cu.SanitizerError, match="out-of-bounds"):
        follow(module, 8, 13)


def test_an_index_is_still_checked_without_bounds_checks():
    with pytest.raises(rs2cu.SanitizerError, match="the len is 4 but the index is 9") as raised:
        follow(rs2cu.load(SOURCE, sanitize=True, bounds_checks=False), 10, 9)
    assert (raised.value.kind, raised.value.line) == ("out_of_bounds", LINES["index"])


@pytest.mark.parametrize(
    ("fault", "lines"),
    [
        (1, "early helper"),
        (2, "helper helper"),
        (3, "half helper"),
        (4, "outsider"),
        (5, "vote shuffle"),
    ],
)
def test_divergent_barriers_and_warp_operations(module, fault, lines):
    error = finding(module, "barriers", fault)
    assert error.kind == "divergent_barrier"
    assert {each.line for each in error.accesses} == {LINES[line] for line in lines.split()}


def test_a_read_keeps_its_line_inside_an_iterator_chain(module):
    with pytest.raises(rs2cu.SanitizerError) as raised:
        module["chained"](1, 1, (np.zeros(256, np.uint32), 1))
    assert raised.value.line == LINES["closure"]


def test_a_large_grid_may_release_to_many_atomics(module):
    counters = np.zeros(256, np.uint32)
    module["crowd"](96, 256, (counters,))
    assert counters.sum() == 2 * 96 * 256


def test_a_panic_is_still_a_panic(module):
    with pytest.raises(rs2cu.KernelPanic) as raised:
        launch(module, "barriers", 6)
    assert raised.value.line == LINES["panic"]


def test_it_needs_the_cpu_and_leaves_the_cuda_alone(module):
    assert module.device == "cpu"
    assert module["shared"].cuda == rs2cu.load(SOURCE)["shared"].cuda
    with pytest.raises(rs2cu.Error, match="only on the device `cpu`"):
        rs2cu.load(SOURCE, sanitize=True, device="cuda")


def test_the_command_line(capsys):
    command = ["run", str(SOURCE), "global", "--sanitize", "--grid", "2", "--block", "64"]
    command += ["--arg", "out=[0; 256]", "--arg"]
    assert main([*command, "fault=0"]) == 0
    assert main([*command, "fault=4"]) == 1
    assert capsys.readouterr().err.startswith("error: data race on 1 byte")
