"""The host formats a kernel's values as Rust would have."""

import json
import re
import subprocess

import numpy as np
import pytest

from rs2cu import KernelPanic
from rs2cu.runtime.args.values import encode
from rs2cu.runtime.reporting.decoding import Elements, Value
from rs2cu.runtime.reporting.formatting import render
from rs2cu.typemap import types as cu
from rs2cu.typemap.abi.signature import Placeholder, Site
from support.handmade import array, launcher

SPEC = re.compile(r"(?:(.)?([<^>]))?(\+)?(#)?(0)?(\d+)?(?:\.(\d+))?(.*)")
PLAIN = ["", "9", "<9", "*^10", "+", "+09", "?", "12?"]
INTEGER = [*PLAIN, "x", "#X", "#012b", "+#o", "<#08x", "x?", "#X?", "e", ".2E", ".0e", "+012.9e"]
FLOAT = [*PLAIN, ".0", ".1", "+010.3", ".30", ".2?", "e", "E", ".0e", "+014.3e"]
TEXT = ["", "6", ">6", "-^7.2", "06", "?"]
DEBUG = ["?", "#?", "5?", "+.1?", "#06x?"]
ITEMS = """
#[derive(Debug)] struct Point { x: f32, tags: [u8; 2] }
#[derive(Debug)] struct Meters(i16);
#[derive(Debug)] enum Shape { Empty, Dot(Point, bool), Line { length: Meters } }
"""


def fields(**types):
    return [cu.Field(name.lstrip("_"), type) for name, type in types.items()]


def wide(element, kind):
    return cu.Struct(kind, fields(ptr=cu.Pointer(element, True), len=cu.U64), kind)


POINT = cu.Struct("Point", fields(x=cu.F32, tags=cu.Array(cu.U8, 2)))
METERS = cu.Struct("Meters", fields(_0=cu.I16))
SHAPE = cu.Enum("Shape", cu.U8)
SHAPE.variants = [
    cu.Variant("Empty", 0),
    cu.Variant("Dot", 1, fields(_0=POINT, _1=cu.BOOL)),
    cu.Variant("Line", 2, fields(length=METERS)),
]
STR, INTS = wide(cu.U8, "str"), wide(cu.I32, "slice")


def placeholder(spec):
    fill, align, plus, alternate, zero, width, precision, style = SPEC.fullmatch(spec).groups()
    width, precision = (text and int(text) for text in (width, precision))
    flags = (bool(plus), bool(alternate), bool(zero))
    return Placeholder(0, style, fill or " ", align or "", *flags, width, precision)


def of(type, python):
    return Value(type, encode(type, python))


def floats(type, unsigned):
    dtype, rng = type.dtype, np.random.default_rng(1)
    info = np.finfo(dtype)
    edges = [0, -0.0, 0.5, 1.5, 2.5, 0.1, -1, 1e-4, 9.9e-5, 1e15, 1e16, 1e23, 2**24, 2.0**-44]
    edges += [np.nan, -np.inf, info.max, info.tiny, info.smallest_subnormal, 2**21 + 0.25, 9.995]
    anywhere = np.frombuffer(rng.bytes(40 * dtype.itemsize), dtype)
    ties = 2.0 ** (info.nmant - 2) + np.arange(8) / 4
    numbers = np.concatenate([np.array(edges, dtype), anywhere, ties.astype(dtype)])
    return [
        (f"{type.name}::from_bits({bits})", Value(type, bits.tobytes()))
        for bits in numbers.view(unsigned)
    ]


def groups():
    """Specs, and values of one Rust type as source text and as a kernel would record them."""
    for type in (cu.I8, cu.U32, cu.I64, cu.U128):
        numbers = [0, 7, 100, 125, 115, 95, 25, type.min, type.max, type.max // 9]
        yield INTEGER, [(f"{n}{type.name}", of(type, n)) for n in numbers]
    yield FLOAT, floats(cu.F32, np.uint32)
    yield FLOAT, floats(cu.F64, np.uint64)
    yield TEXT, [("true", of(cu.BOOL, True)), ("false", of(cu.BOOL, False))]
    yield TEXT, [(f"'\\u{{{ord(c):x}}}'", of(cu.CHAR, c)) for c in "aé'\"\\\n\0\x7f\u0301\xa0🦀"]
    texts = ["", "héllo", 'it\'s "so"\t\\']
    encoded = [(json.dumps(text, ensure_ascii=False), text.encode()) for text in texts]
    yield TEXT, [(rust, Elements(STR, data, cu.U8, len(data), False)) for rust, data in encoded]
    lists = [np.array(items, np.int32) for items in ([], [1, -20])]
    yield (
        DEBUG,
        [
            (f"&{a.tolist()} as &[i32]", Elements(INTS, a.tobytes(), cu.I32, a.size, False))
            for a in lists
        ],
    )
    yield DEBUG, [("(3u8,)", of(cu.Struct("", fields(_0=cu.U8), "tuple"), (3,)))]
    yield (
        DEBUG,
        [("(1u8, 'x')", of(cu.Struct("", fields(_0=cu.U8, _1=cu.CHAR), "tuple"), (1, "x")))],
    )
    shapes = {
        "Shape::Empty": "Empty",
        "Shape::Dot(Point { x: 2.0, tags: [1, 200] }, true)": {"Dot": ((2, [1, 200]), True)},
        "Shape::Line { length: Meters(-4) }": {"Line": {"length": -4}},
    }
    yield DEBUG, [(rust, of(SHAPE, python)) for rust, python in shapes.items()]


def test_formats_match_rustc(rustc, tmp_path):
    loops, ours = "", []
    for specs, values in groups():
        prints = "".join(f'print!("{{:{spec}}}\\u{{1}}", v);' for spec in specs)
        loops += f"for v in [{', '.join(rust for rust, _ in values)}] {{ {prints} }}\n"
        for rust, value in values:
            ours += [(rust, spec, render((placeholder(spec),), [value])) for spec in specs]
    (tmp_path / "show.rs").write_text(f"{ITEMS} fn main() {{ {loops} }}", encoding="utf-8")
    subprocess.run([rustc, "-Awarnings", "show.rs"], cwd=tmp_path, check=True)
    theirs = subprocess.check_output([tmp_path / "show"]).decode().split("\1")[:-1]
    wrong = [(*row, text) for row, text in zip(ours, theirs, strict=True) if row[2] != text]
    assert wrong == []


def test_16_bit_floats_and_counts_given_at_run_time():
    assert (
        render((Placeholder(0), " ", Placeholder(1)), [of(cu.F16, 0.1), of(cu.BF16, 3.14)])
        == "0.1 3.14"
    )
    dynamic = Placeholder(0, width_argument=1, precision_argument=2)
    assert render((dynamic,), [of(cu.F64, 1.25), of(cu.U64, 6), of(cu.U64, 3)]) == " 1.250"


def test_values_travel_from_a_kernel(device, capsys):
    before = "struct Point { float x; unsigned char tags[2]; };"
    body = """
    rs2cu_print(0, (signed char)-3, rs2cu_elements(a, 3), Point{0.1f, {1, 2}});
    rs2cu_print(1);
    rs2cu_panic(2, rs2cu_elements(a, 5000), rs2cu_elements((const unsigned char*)"why", 3));
    """
    debug = [Placeholder(number, "?") for number in range(3)]
    sites = [
        Site("k.rs", 1, (debug[0], " ", debug[1], " ", debug[2]), (cu.I8, INTS, POINT)),
        Site("k.rs", 2, (" 100%\n",), ()),
        Site("k.rs", 3, (Placeholder(1), ": ", debug[0]), (INTS, STR)),
    ]
    run = launcher(device, "int* a", body, [array("a", cu.I32)], before=before, sites=sites)
    with pytest.raises(KernelPanic) as caught:
        run(1, 1, (np.arange(5000, dtype=np.int32),))
    assert capsys.readouterr().out == "-3 [0, 1, 2] Point { x: 0.1, tags: [1, 2] } 100%\n"
    assert caught.value.message == f"why: {list(range(1024))}".replace("]", ", ...]")


def test_too_much_output_is_cut_with_a_warning(device, capsys):
    sites = [Site("k.rs", 1, (Placeholder(0, precision=1),), (STR,))]
    body = "rs2cu_print(0, rs2cu_elements(a, 1 << 20));"
    run = launcher(device, "unsigned char* a", body, [array("a", cu.U8)], sites=sites)
    with pytest.warns(RuntimeWarning, match="output was lost"):
        run(1, 40, (np.full(1 << 20, ord("x"), np.uint8),))
    assert capsys.readouterr().out == "x" * 31
