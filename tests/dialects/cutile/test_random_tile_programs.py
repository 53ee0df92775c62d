import numpy as np
import pytest
from tile_programs import SCRATCH, Program

import rs2cu

GUARD = -777


def compare(seed, device, backend="threads", **sizes):
    uses_threads, rng = backend == "threads", np.random.default_rng(seed)
    program = Program(seed, commutes=not uses_threads, **sizes)
    options = {"sanitize": uses_threads and device == "cpu", "tile_backend": backend}
    kernel = rs2cu.load_source(program.source, device=device, **options)["run"]
    rows, columns = rng.integers(1, 40, 2) * 4
    x = rng.integers(-99, 99, (rows, columns), dtype=np.int32)
    x = [x, x.T, x[1:, 1:]][seed % 3]
    for n in (1, 3):
        backing, scratch = np.full(program.size + 8, GUARD, np.int32), np.zeros(SCRATCH, np.int32)
        outputs = [rs2cu.partition(array, array.shape) for array in (backing[4:-4], scratch)]
        kernel.launch(*outputs, x, n)
        want = np.pad(program.expected(x, n), 4, constant_values=GUARD)
        np.testing.assert_array_equal(backing, want, err_msg=program.source)


@pytest.mark.parametrize("seed", range(4))
def test_program_agrees_with_numpy(seed, device):
    compare(seed, device, length=8)


def test_program_agrees_with_numpy_as_cuda_tile():
    compare(0, "cpu", "cuda_tile", length=8)
