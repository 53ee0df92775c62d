"""The barriers that rs2cu itself writes are enough. Without a GPU, nothing else checks them."""

import runpy

import numpy as np
import pytest

import rs2cu
from rs2cu.transpiler.tiles.simt.builder import Builder
from support.paths import ROOT

FIXTURES = ROOT / "fixtures"
CASES = ["cutile/row_reduce", "cutile/matmul_f16", "ringkernel/global_block_scan", "oxide/peaks"]


def run_case(name):
    script = runpy.run_path(str(FIXTURES / f"{name}.py"))
    options = {**script.get("OPTIONS", {}), "sanitize": True}
    script["check"](rs2cu.load(FIXTURES / f"{name}.rs", **options))


@pytest.mark.parametrize("name", CASES)
def test_a_correct_fixture_raises_no_alarm(name):
    run_case(name)


def test_a_tile_kernel_that_lost_its_barriers_would_be_caught(monkeypatch):
    monkeypatch.setenv("RS2CU_TRANSLATION_CACHE", "0")
    monkeypatch.setattr(Builder, "barrier", lambda _: None)
    with pytest.raises(rs2cu.SanitizerError, match="data race"):
        run_case("cutile/matmul_f16")


def test_reductions():
    kernel = rs2cu.load(FIXTURES / "sanitizer" / "reductions.rs", sanitize=True)["reductions"]
    for threads in (1, 33, 256):
        x = np.random.default_rng(threads).integers(1, 99, (3, threads), dtype=np.int32)
        blocks, totals, shares = np.zeros(3, np.int32), np.zeros(2, np.int32), np.zeros_like(x)
        kernel(3, threads, (x, blocks, totals, shares))
        assert blocks.tolist() == (x.sum(1) - x.min(1)).tolist()
        assert totals[0] == x.max() and np.all(shares == 2 * x.sum() + x.size)


def test_actors_are_sanitized_side_by_side():
    module = rs2cu.load(FIXTURES / "ringkernel" / "actors.rs", sanitize=True)
    settings = {"queue_capacity": 2, "block_size": 2, "k2k": True}
    with module.ring("double", **settings) as first, module.ring("double", **settings) as second:
        first.connect(second, replies=True)
        first.send(list(range(50)))
        assert second.recv(50, timeout=60).tolist() == list(range(0, 200, 4))
