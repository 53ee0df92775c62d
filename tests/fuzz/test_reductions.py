"""Nested reductions agree with rustc when each C++ compiler optimises them."""

import shutil
from random import Random

import pytest

from fuzz.batch import Batch, Program
from fuzz.generate.builder import INPUT_LEN, Builder, Scope
from fuzz.generate.reductions import nested_reduction
from fuzz.search import failures
from fuzz.worker import Settings, Worker
from support.oracle import needs_rustc


def program(seed):
    rng = Random(seed)
    body = nested_reduction(Builder(rng, [], Scope(frozenset()), [], 0), 0)
    entry = f"pub fn entry(input: &[u64; {INPUT_LEN}], output: &mut [u64]) {{\n{body}}}\n"
    return Program(f"#[inline(never)]\n{entry}", [[rng.getrandbits(64) for _ in range(INPUT_LEN)]])


@pytest.fixture(scope="module")
def batch():
    return Batch([program(seed) for seed in range(24)])


@needs_rustc
@pytest.mark.parametrize("cxx", ["g++", "clang++"])
def test_optimised_reductions_agree_with_rustc(batch, cxx):
    if not shutil.which(cxx):
        pytest.skip(f"needs {cxx}")
    with Worker(Settings(arch=None, cxx=cxx, optimized=True)) as worker:
        assert [failure.fault.detail for failure in failures(worker, batch)] == []
