"""The packer: what it takes, what it refuses, and the bytes that reach the kernel."""

import array as stdlib_array
import struct
from decimal import Decimal
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest

from rs2cu import LaunchError
from rs2cu.runtime.args import geometry
from rs2cu.runtime.args.packing import Packer
from rs2cu.typemap import types as cu
from rs2cu.typemap.abi.signature import Signature
from support.handmade import array, launcher, value

PAIR = cu.CudaType.struct("Pair", {"on": cu.BOOL, "x": cu.F64})
WIDE = cu.CudaType.struct("Wide", {"x": cu.U64}, align=256)
MODE = cu.Enum("Mode", cu.U8, [cu.Variant("Slow", 1), cu.Variant("Fast", 5)])
MAYBE = cu.Enum(
    "Option", cu.U32, [cu.Variant("None", 0), cu.Variant("Some", 1, [cu.Field("0", cu.I32)])]
)
PAIR_BYTES = struct.pack("<?7xd", True, 2.5)


def pack(params, *args):
    return Packer(Signature("k", "k", "plain", "k.rs", 1, params)).pack(args).values


def pair():
    record = np.zeros(1, PAIR.dtype)
    record["on"], record["x"] = True, 2.5
    return record


@pytest.mark.parametrize(
    ("type", "given", "expected"),
    [
        (cu.I8, -128, b"\x80"),
        (cu.U16, np.int64(258), b"\2\1"),
        (cu.U64, 2**64 - 1, b"\xff" * 8),
        (cu.I128, -2, b"\xfe" + b"\xff" * 15),
        (cu.BOOL, np.True_, b"\1\0\0\0"),
        (cu.CHAR, "é", b"\xe9\0\0\0"),
        (cu.F32, 3, struct.pack("<f", 3)),
        (cu.F32, Fraction(1, 3), struct.pack("<f", 1 / 3)),
        (cu.F32, -np.inf, struct.pack("<f", -np.inf)),
        (cu.F32, 3.4028235e38, b"\xff\xff\x7f\x7f"),
        (cu.F32, 1e-300, bytes(4)),
        (cu.F64, np.array(0.5, np.float32), struct.pack("<d", 0.5)),
        (cu.F16, 1.5, b"\0\x3e"),
        (cu.BF16, 1 + 2**-8 + 2**-40, b"\x81\x3f"),
        (cu.BF16, ml_dtypes.bfloat16(-2), b"\0\xc0"),
        (cu.BF16, np.inf, b"\x80\x7f"),
        (cu.Array(cu.U8, 3), [1, 2, 3], b"\1\2\3"),
        (cu.Array(cu.Array(cu.U8, 2), 2), np.array([[1, 2], [3, 4]], np.uint8).T, b"\1\3\2\4"),
        (PAIR, pair(), PAIR_BYTES),
        (PAIR, pair()[0], PAIR_BYTES),
        (PAIR, (True, 2.5), PAIR_BYTES),
        (PAIR, {"x": 2.5, "on": True}, PAIR_BYTES),
        (MODE, "Fast", b"\5"),
        (MODE, 1, b"\1"),
        (MAYBE, None, bytes(8)),
        (MAYBE, {"Some": -1}, b"\1\0\0\0" + b"\xff" * 4),
    ],
)
def test_values(type, given, expected):
    (packed,) = pack([value("v", type)], given)
    assert packed.tobytes() == expected


@pytest.mark.parametrize(
    ("type", "given", "complaint"),
    [
        (cu.I32, 1.0, "expected an integer, got 1.0"),
        (cu.I32, 2**31, "range -2147483648 to 2147483647"),
        (cu.U32, -1, "range 0 to"),
        (cu.U8, np.int64(256), "got 256"),
        (cu.I32, np.zeros(1, np.int32), "an array"),
        (cu.F32, "1.0", "real number"),
        (cu.F32, 1j, "real number"),
        (cu.F32, None, "got None"),
        (cu.F32, -1e300, "range of `f32`, got -1e"),
        (cu.F32, 2**128, "range of `f32`"),
        (cu.F16, np.float32(65520), "range of `f16`"),
        (cu.BF16, 3.4e38, "range of `bf16`"),
        (cu.F64, 10**400, "range of `f64`"),
        (cu.F64, Decimal("1e400"), "range of `f64`"),
        (cu.Array(cu.F32, 2), [0, 1e39], "element 1.*range of `f32`"),
        (cu.Array(cu.BOOL, 2), np.uint8([1, 2]).view(bool), "element 1.*byte 2"),
        (cu.BOOL, 2, "True or False"),
        (cu.CHAR, 0xD800, "Unicode"),
        (cu.Array(cu.U8, 3), [1, 2], "length 3"),
        (cu.Array(cu.U8, 2), [1, 300], "element 1"),
        (PAIR, {"on": True}, "fields"),
        (PAIR, (True, "x"), "field `x`"),
        (PAIR, np.zeros(2, PAIR.dtype), "one record"),
        (PAIR, np.zeros(1, [("on", "?"), ("x", "f8")]), "one record"),
        (MODE, 2, r"Slow \(1\), Fast \(5\)"),
        (MAYBE, "Some", "field `0`"),
    ],
)
def test_refused_values(type, given, complaint):
    with pytest.raises(LaunchError, match=f"parameter `v` of `k`.*{complaint}"):
        pack([value("v", type)], given)


def read_only():
    frozen = np.zeros(4, np.float32)
    frozen.flags.writeable = False
    return frozen


class OnGpu:
    def __dlpack_device__(self):
        return 2, 0


@pytest.mark.parametrize(
    ("type", "passing", "given", "complaint"),
    [
        (cu.F32, "slice", np.zeros(4), "dtype float32, got one of float64"),
        (cu.F32, "slice", np.zeros(4, ">f4"), "byte order"),
        (cu.F32, "slice", np.zeros(8, np.float32)[::2], "contiguous"),
        (cu.F32, "slice", np.zeros((2, 3), np.float32, order="F"), "contiguous"),
        (cu.F32, "slice", np.zeros(17, np.uint8)[1:].view(np.float32), "aligned to 4"),
        (cu.F32, "slice", read_only(), "read-only"),
        (cu.F32, "slice", [1.0], "expected an array of float32, got a list"),
        (cu.F32, "pointer", None, "got None"),
        (cu.F32, "slice", np.float32(1), "expected an array"),
        (cu.F32, "slice", OnGpu(), "host memory"),
        (cu.BOOL, "slice", np.zeros(4, np.uint8), "bool"),
        (cu.F32, "reference", np.zeros(2, np.float32), "1 element"),
        (cu.F32, "reference", np.zeros(0, np.float32), "1 element"),
        (PAIR, "reference", pair()[0], "one-element array"),
        (cu.Array(cu.F32, 4), "slice", np.zeros((4, 2), np.float32), r"ends in \(4,\)"),
        (cu.VOID, "pointer", np.zeros(1, object), "objects"),
    ],
)
def test_refused_arrays(type, passing, given, complaint):
    with pytest.raises(LaunchError, match=f"parameter `a` of `k`.*{complaint}"):
        pack([array("a", type, passing=passing)], given)


@pytest.mark.parametrize(
    ("type", "given", "length"),
    [
        (cu.F32, np.zeros((2, 3, 4), np.float32), 24),
        (cu.Array(cu.F32, 4), np.zeros((2, 3, 4), np.float32), 6),
        (cu.U8, b"abc", 3),
        (cu.I32, stdlib_array.array("i", [1, 2]), 2),
        (cu.BF16, np.zeros(5, ml_dtypes.bfloat16), 5),
        (cu.BF16, np.zeros(5, np.uint16), 5),
        (cu.CudaType.struct("AtomicU32", {"v": cu.U32}), np.zeros(3, np.uint32), 3),
        (cu.F64, np.zeros((0, 3)), 0),
    ],
)
def test_a_slice_is_a_pointer_that_is_never_null_and_a_length(type, given, length):
    address, count = pack([array("a", type, passing="slice", written=False)], given)
    assert address and address % type.align == 0 and count == length


def test_the_count_is_checked():
    with pytest.raises(LaunchError, match=r"`k\(n: i32\)` takes 1 argument, but was given 2"):
        pack([value("n", cu.I32)], 1, 2)


@pytest.mark.parametrize(
    ("first", "second", "allowed"),
    [
        ({"written": False}, {"written": False}, True),
        ({"may_alias": True}, {"may_alias": True}, True),
        ({"written": False}, {}, False),
        ({"may_alias": True}, {"written": False}, False),
    ],
)
def test_overlap(first, second, allowed):
    params, whole = [array("a", cu.U8, **first), array("b", cu.U8, **second)], np.zeros(8, np.uint8)
    assert len(pack(params, whole[:4], whole[4:])) == len(pack(params, whole, whole[2:2])) == 2
    if allowed:
        assert len(pack(params, whole[:5], whole[4:])) == 2
    else:
        with pytest.raises(LaunchError, match=r"`[ab]` and `[ab]`.*overlap"):
            pack(params, whole[:5], whole[4:])


@pytest.mark.parametrize(
    ("grid", "block", "shared", "complaint"),
    [
        ((-1,), (1,), 0, "grid.x is -1"),
        ((2**31,), (1,), 0, "2147483647"),
        ((1, 65536), (1,), 0, "grid.y.*65535"),
        ((1.0,), (1,), 0, "grid takes integers"),
        ((), (1,), 0, "1, 2 or 3"),
        ((1,), (0,), 0, "block.x is 0"),
        ((1,), (1, 1, 65), 0, "block.z.*64"),
        ((1,), (32, 9), 0, "288 threads.*256"),
        ((1,), (1,), -1, "shared_mem"),
        ((1,), (1,), 1 << 20, "shared_mem"),
    ],
)
def test_refused_geometry_changes_nothing(device, grid, block, shared, complaint):
    run = launcher(device, "int* a", "*a = 1;", [array("a", cu.I32)], max_threads=256)
    a = np.zeros(1, np.int32)
    with pytest.raises(LaunchError, match=complaint):
        run(grid, block, (a,), shared)
    run((3, 0), np.int64(4), (a,))
    assert a[0] == 0


def test_covering_a_number_of_threads():
    assert geometry.cover(257, None, 1024) == ((2, 1, 1), (256, 1, 1))
    assert geometry.cover(257, None, 64) == ((5, 1, 1), (64, 1, 1))
    assert geometry.cover((17, 16), (8, 8), 1024) == ((3, 2, 1), (8, 8, 1))
    assert geometry.cover(0, None, 1024)[0] == (0, 1, 1)


def test_every_kind_of_argument_arrives(device):
    before = """
    struct Pair { bool on; double x; };
    struct alignas(256) Wide { unsigned long long x; };
    struct Three { short at[3]; };
    """
    declared = (
        "signed char a, Pair p, int flag, Three three, const Pair* r, Wide* w, "
        "double* out, unsigned long long n"
    )
    params = [
        value("a", cu.I8),
        value("p", PAIR),
        value("flag", cu.BOOL),
        value("three", cu.Array(cu.I16, 3)),
        array("r", PAIR, passing="reference", written=False),
        array("w", WIDE),
        array("out", cu.F64, passing="slice"),
    ]
    body = """
    double got[] = {double(a), p.x, double(flag), double(three.at[2]), r->x, double(n)};
    for (int i = 0; i < 6; i++) out[i] = got[i];
    volatile unsigned long long address = (unsigned long long)w;
    w[1].x += 1 + address % 256;
    """
    out, room = np.zeros(6), np.zeros(1024, np.uint8)
    wide = room[(16 - room.ctypes.data) % 256 :][:512].view(WIDE.dtype)
    wide["x"] = 40
    run = launcher(device, declared, body, params, before=before)
    run(1, 1, (-3, pair(), True, (1, 2, -9), (False, 7), wide, out))
    assert (out.tolist(), wide["x"].tolist()) == ([-3, 2.5, 1, -9, 7, 6], [40, 41])
