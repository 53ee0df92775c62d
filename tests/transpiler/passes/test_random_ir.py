"""Random IR does the same before and after the passes. RS2CU_RANDOM_IR sets how many programs."""

import os
import random
from contextlib import suppress

import pytest

from rs2cu.transpiler.base.options import Options
from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir.dump import dump
from rs2cu.transpiler.passes.pipeline import optimize
from rs2cu.typemap.abi.signature import Signature
from support.ir_machine import OutOfFuel, run
from support.ir_programs import random_function

PROGRAMS = int(os.environ.get("RS2CU_RANDOM_IR", "120"))
BATCHES = 4
FUEL = 150


def compare(seed):
    """Returns on how many inputs the program ended, and so could be compared."""
    original, optimized = random_function(seed), random_function(seed)
    kernel = ir.Kernel(optimized, Signature("f", "f", "nvptx", "random.rs", 1, []))
    optimize([kernel], Options(), tuned=seed % 3 > 0)
    pick, compared = random.Random(seed).choice, 0
    for _ in range(8):
        unsigned = [0, 1, 2, 3, 5, 6, 127, 128, 254, 255]
        args = pick(unsigned), pick([-128, -2, -1, 0, 1, 3, 126, 127]), pick(unsigned)
        with suppress(OutOfFuel):
            expected = run(original, args, FUEL)
            compared += 1
            try:
                found = run(optimized, args, FUEL * 10)
            except Exception as error:
                found = repr(error)
            assert found == expected, f"seed {seed}, {args}:\n{dump(original)}\n{dump(optimized)}"
    return compared


@pytest.mark.parametrize("batch", range(BATCHES))
def test_passes_keep_the_meaning(batch):
    seeds = range(batch, PROGRAMS, BATCHES)
    assert sum(map(compare, seeds)) > 4 * len(seeds)
