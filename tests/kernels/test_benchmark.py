"""The benchmark compares like with like, and counts what it says that it counts."""

from dataclasses import replace

import pytest

from benchmarks import host, report, sass
from benchmarks.__main__ import main
from benchmarks.contenders import check, contenders, hand_written
from benchmarks.workloads import WORKLOADS
from rs2cu.runtime.nvrtc import compile_cuda

needs_nvdisasm = pytest.mark.skipif(not sass.find_nvdisasm(), reason="nvdisasm is not installed")


@pytest.mark.parametrize("name", WORKLOADS)
def test_hand_written_kernel_matches_numpy(name, device):
    contender = hand_written(WORKLOADS[name], device)
    for size in WORKLOADS[name].small:
        check(contender, WORKLOADS[name], size)


@pytest.mark.parametrize("name", WORKLOADS)
def test_a_kernel_that_does_nothing_fails_the_check(name):
    idle = replace(hand_written(WORKLOADS["saxpy"], "cpu"), launch=lambda problem, args: None)
    with pytest.raises(AssertionError, match=name):
        check(idle, WORKLOADS[name], WORKLOADS[name].small[-1])


@needs_nvdisasm
def test_padding_is_not_counted():
    cubin = compile_cuda('extern "C" __global__ void nothing() {}', arch="sm_90").cubin
    opcodes = [text.split()[0] for text in sass.instructions(cubin)]
    assert "EXIT" in opcodes
    assert len(opcodes) <= 3


@needs_nvdisasm
def test_a_checked_matrix_product_has_the_inner_loop_of_hand_written_cuda():
    theirs, _, ours = contenders(WORKLOADS["matmul_naive"], "cpu")
    listings = [sass.disassemble(each.compile("sm_90").cubin) for each in (theirs, ours)]
    (their_size, their_work), (size, work) = (each.hottest_loop() for each in listings)
    assert size / work <= 1.1 * their_size / their_work
    assert listings[1].load_widths() == [32]


@needs_nvdisasm
def test_a_check_does_not_make_an_atomic_wait_for_its_result():
    cubin = contenders(WORKLOADS["histogram"], "cpu")[2].compile("sm_90").cubin
    assert any(text.startswith("RED") for text in sass.instructions(cubin))


def test_growth_is_measured_on_sources_that_translate(monkeypatch):
    monkeypatch.setattr(host, "RUNS", 1)
    _, memory = host.growth("statements", host.long_kernel, 4)
    assert memory.measure == "Memory for 40 statements over 4"
    assert memory.ratio > 1


def test_ratios_end_in_their_geometric_means():
    lines = report.ratios({"a": [10, 20, 40], "b": [8, 4, 8]}, "d").splitlines()
    assert lines[2] == "| a | 10 | 20 | 40 | 2.00 | 4.00 |"
    assert lines[-1].endswith("| **1.00** | **2.00** |")


@needs_nvdisasm
def test_the_command_prints_its_tables(capsys):
    assert main(["saxpy", "--static"]) == 0
    printed = capsys.readouterr().out
    assert printed.count("| saxpy |") == 3
    assert "Times on a GPU are not measured" in printed


@pytest.mark.gpu
def test_every_contender_is_timed():
    from benchmarks import timing

    workload = WORKLOADS["nbody"]
    times = timing.milliseconds(workload, workload.problem((2048,)), contenders(workload, "cuda"))
    assert [time > 0 for time in times] == [True] * 3
    assert min(timing.copy_rate(), *timing.launch_microseconds()) > 0
