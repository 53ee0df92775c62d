"""Stencils against NumPy's padding, and reductions against its reductions."""

import runpy

import numpy as np
import pytest

import rs2cu
from support.paths import ROOT

SOURCE = ROOT / "fixtures" / "ringkernel" / "stencils.rs"


@pytest.fixture(scope="module")
def module(device):
    return rs2cu.load(SOURCE, device=device)


def noise(*shape):
    return np.random.default_rng(5).integers(-99, 100, shape).astype(np.int32)


def shifted(padded, halo, *offsets):
    """The cells at these offsets, from x on, from those inside the halo."""
    sides = zip(padded.shape, offsets[::-1], strict=True)
    return padded[tuple(slice(halo + by, side - halo + by) for side, by in sides)]


def flat(padded, halo, reach):
    terms = [(0, -1), (0, 1), (-1, 0), (1, 0), (-reach, reach)]
    total = sum((n + 1) * shifted(padded, halo, *term) for n, term in enumerate(terms))
    y, x = np.indices(total.shape)
    return total + 1000 * (x - y)


def solid(padded):
    terms = [(0, -1, 0), (0, 1, 0), (-1, 0, 0), (1, 0, 0), (0, 0, -1), (0, 0, 1), (1, -1, 1)]
    return sum((n + 1) * shifted(padded, 1, *term) for n, term in enumerate(terms))


def test_one_dimension_as_its_attribute_says(module):
    u, out = noise(12), np.zeros(12, np.int32)
    module["line"](1, 32, (u, out))
    assert out.tolist() == [0, 0, *np.correlate(u, [1, 2, 3, 4, 5]), 0, 0]


def test_a_tile_that_is_not_square(module):
    stencil = module.stencil("flat", tile=(5, 3), halo=2)
    u, out = noise(7, 9), np.zeros((7, 9), np.int32)
    stencil(1, (8, 8), (u, out, 2))
    np.testing.assert_array_equal(out, np.pad(flat(u, 2, 2), 2))
    with pytest.raises(rs2cu.KernelPanic, match=r"\(-3, 3, 0\) is beyond the halo of 2") as panic:
        stencil.launch(u, out, 3)
    assert "reach" in SOURCE.read_text().splitlines()[panic.value.line - 1]


def test_three_dimensions(module):
    u, out = noise(4, 5, 6), np.zeros((4, 5, 6), np.int32)
    module.stencil("solid", tile=(4, 3, 2))(1, (4, 4, 4), (u, out))
    np.testing.assert_array_equal(out, np.pad(solid(u), 1))
    u, out = noise(5, 3, 9), np.zeros((5, 3, 9), np.int32)
    module.stencil("solid", tile=(4, 2, 2), edges="wrap").launch(u, out)
    np.testing.assert_array_equal(out, solid(np.pad(u, 1, "wrap")))


@pytest.mark.parametrize(
    ("settings", "padding"),
    [
        ({"edges": "clamp"}, {"mode": "edge"}),
        ({"edges": "wrap"}, {"mode": "wrap"}),
        ({"edges": "constant", "edge_value": -7}, {"constant_values": -7}),
    ],
    ids=["clamp", "wrap", "constant"],
)
def test_whole_grids(module, settings, padding):
    stencil = module.stencil("flat", **settings)
    for shape, reach in [((37, 21), 2), ((1, 1), 1), ((3, 40), -7), ((16, 16), 0)]:
        u, out = noise(*shape), np.zeros(shape, np.int32)
        stencil.launch(u, out, reach)
        np.testing.assert_array_equal(out, flat(np.pad(u, 7, **padding), 7, reach))
    again = np.zeros(256, np.int32)
    stencil.launch(u.ravel(), again, 0, shape=(16, 16))
    np.testing.assert_array_equal(again, out.ravel())
    with pytest.raises(rs2cu.LaunchError, match="shape="):
        stencil.launch(u.ravel(), again, 0)
    with pytest.raises(rs2cu.LaunchError, match="`out` has the shape"):
        stencil.launch(u, again.reshape(8, 32), 0)


@pytest.mark.parametrize(
    ("read", "settings", "message"),
    [
        ("pos.at(u, 0, -2)", {}, "distance of 2, beyond the halo of 1"),
        ("pos.at(u, FAR, 0)", {"halo": 2}, "distance of 3, beyond the halo of 2"),
        ("pos.east(u)", {"halo": 0}, "beyond the halo of 0"),
        ("pos.up(u)", {}, "moves along z, which a 2D stencil lacks"),
        ("pos.north(u)", {"tile": 8}, "moves along y, which a 1D stencil lacks"),
        ("pos.at(u, 1, 1)", {"tile": (2, 2, 2)}, "takes 3 offsets"),
    ],
)
def test_constant_offsets_are_checked_at_their_line(read, settings, message):
    text = f"const FAR: i32 = -3;\nfn k(u: &mut [f32], pos: GridPos) {{\n u[0] = {read};\n}}"
    with pytest.raises(rs2cu.CompileError, match=message) as error:
        rs2cu.load_source(text, device="cpu").stencil("k", **settings)
    assert error.value.line == 3


@pytest.mark.parametrize("block", [1, 45, 256])
def test_block_and_grid_reductions(module, block):
    x = noise(3, block) | 8
    each, total = np.zeros((3, 5), np.int32), np.zeros(1, np.float32)
    least, most = np.full(1, 500, np.int32), np.full(2, -500, np.int32)
    module["reduce"](3, block, (x, each, total, least, most))
    operations = [np.add, np.minimum, np.maximum, np.bitwise_and, np.bitwise_or]
    np.testing.assert_array_equal(each.T, [each.reduce(x, 1) for each in operations])
    assert (total[0], least[0], most.tolist()) == (x.sum(), x.min(), [-500, x.max()])


def test_reduce_and_broadcast(module):
    x = (noise(3 * 64) % 4).astype(np.float32)
    want, total = x * x.sum() - 32 * x.size, x.sum()
    totals, counters = np.zeros(3, np.float32), np.zeros(2, np.uint32)
    module["shares"](3, 64, (x, totals, counters[:1], counters[1:]))
    np.testing.assert_array_equal(x, want)
    assert totals.tolist() == [total, 32 * x.size, total * x.size]


def test_the_wave_example(device):
    example = runpy.run_path(str(SOURCE.parents[2] / "examples" / "wave_slits.py"))
    field, wall = example["simulate"](150, device)
    assert not field[wall].any() and abs(field[:, example["WALL_X"] + 3 :]).max() > 1e-3
    np.testing.assert_allclose(field[40:135], field[230:135:-1], atol=1e-3)
    assert example["picture"](field, wall).startswith(b"\x89PNG")
