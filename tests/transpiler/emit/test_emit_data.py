"""Structs, enums, arrays, pointers and statics build without a warning and hold their values."""

import math
import re

import pytest

from rs2cu.errors import CompileError
from rs2cu.transpiler.ir import nodes as ir
from rs2cu.typemap.abi.signature import Static
from rs2cu.typemap.types import (
    BF16,
    BOOL,
    F16,
    F32,
    I8,
    I32,
    I128,
    U8,
    U16,
    U32,
    U64,
    Array,
    Enum,
    Field,
    FunctionPointer,
    Pointer,
    Struct,
    Variant,
)
from support.emitting import (
    SPAN,
    Probe,
    address,
    binary,
    build_for_gpu,
    const,
    deref,
    element,
    kernel,
    load,
    member,
    translate,
)


def struct(name, kind="struct", **fields):
    return Struct(name, [Field(field, type) for field, type in fields.items()], kind)


def ints(type, *values):
    return ir.Aggregate(Array(type, len(values)), [const(type, value) for value in values])


def is_variant(place, index):
    tag = place.type.tag
    wanted = const(tag, place.type.variants[index].discriminant)
    return binary(ir.Discriminant(tag, place), "==", wanted)


def shape(**details):
    circle = struct("Circle", radius=U32)
    variants = [
        Variant("Empty", -1),
        Variant("Circle", 4, [Field("0", circle)]),
        Variant("Assert", 5, [Field("tag", U8), Field("Assert", U64)]),
    ]
    return Enum("Shape", I8, variants, **details), circle


def test_enums(tmp_path):
    probe = Probe()
    for details in {}, {"tag_in_variants": True}, {"min_align": 32}:
        type, circle = shape(**details)
        values = [
            ir.Aggregate(type, [], 0),
            ir.Aggregate(type, [ir.Aggregate(circle, [const(U32, 7)])], 1),
            ir.Aggregate(type, [const(U8, 8), const(U64, 9)], 2),
        ]
        table = ir.Global(Array(type, 3), "SHAPES", ir.Aggregate(Array(type, 3), values))
        for array in table, probe.let("shapes", table.value):
            probe.expect(ir.Discriminant(I8, element(array, 0)), -1)
            probe.expect(is_variant(element(array, 1), 1), 1)
            probe.expect(is_variant(element(array, 1), 2), 0)
            probe.expect(load(member(member(element(array, 1), 0, 1), 0)), 7)
            probe.expect(load(member(element(array, 2), 1, 2)), 9)
        chosen = probe.let("chosen", ir.Select(type, is_variant(element(table, 0), 1), *values[:2]))
        probe.expect(ir.Discriminant(I8, chosen), 4)
    side = Enum("Side", I32, [Variant("NULL", I32.min), Variant("Right", 0)])
    local = probe.let("side", ir.Aggregate(side, [], 0))
    probe.assign(local, ir.Aggregate(side, [], 0))
    probe.expect(is_variant(local, 0), 1)
    probe.expect(ir.Discriminant(I32, local), I32.min)
    cuda = probe.check(tmp_path)[0].cuda
    assert "shapes[1].tag == Shape::Tag::Circle" in cuda
    assert "enum class Side : int { NULL_ = -2147483647 - 1, Right = 0 };" in cuda


def test_niches_and_types_that_point_to_themselves(tmp_path):
    node = Struct("Node")
    pointer = Pointer(node, const=True)
    link = Enum("Option", U8, [Variant("None", 0), Variant("Some", 1, [Field("0", pointer)])])
    link.niche, link.arguments = True, ("&'a Node",)
    node.fields = [Field("Node", U32), Field("next", link)]
    last = ir.Global(node, "LAST", ir.Aggregate(node, [const(U32, 2), ir.Aggregate(link, [], 0)]))
    some = ir.Aggregate(link, [address(last, const=True)], 1)
    first = ir.Global(node, "FIRST", ir.Aggregate(node, [const(U32, 1), some]))
    probe = Probe()
    following = deref(load(member(member(first, 1), 0, 1)))
    probe.expect(is_variant(member(first, 1), 1), 1)
    probe.expect(ir.Discriminant(U8, member(first, 1)), 1)
    probe.expect(is_variant(member(following, 1), 0), 1)
    probe.expect(load(member(following, 0)), 2)
    assert "FIRST.next.some->next.some == nullptr" in probe.check(tmp_path)[0].cuda


def test_static_that_points_to_itself_is_refused():
    node = Struct("Node")
    node.fields = [Field("next", Pointer(node, const=True))]
    ring = ir.Global(node, "RING", None)
    ring.value = ir.Aggregate(node, [address(ring, const=True)])
    with pytest.raises(CompileError, match="`RING` points back to itself"):
        translate(kernel("k", [], [ir.Let(SPAN, ir.Local(node, "copy"), load(ring))]))


def test_arrays(tmp_path):
    probe = Probe()
    row = Array(I32, 3)
    plain = probe.let("plain", ints(I32, 1, -2, 3))
    grid = probe.let("grid", ir.Repeat(Array(row, 5), ir.Repeat(row, const(I32, 6))))
    rows = probe.let("rows", ir.Aggregate(Array(row, 2), [ints(I32, 1, 2, 3), ir.Zeroed(row)]))
    copied = probe.let("copied", ir.Repeat(row, load(element(plain, 1))))
    probe.assign(element(rows, 1), load(copied))
    reverse = [load(element(element(rows, 0), index)) for index in (2, 1, 0)]
    probe.assign(element(rows, 0), ir.Aggregate(row, reverse))
    data = ir.Cast(Pointer(I32), address(plain))
    end = probe.let("end", ir.Offset(data.type, data, const(U8, 3)))
    probe.expect(load(deref(ir.Offset(end.type, load(end), load(element(plain, 1))))), -2)
    probe.expect(load(deref(ir.Offset(end.type, load(end), const(I8, -1)))), 3)
    flat = ir.Cast(Pointer(I32), address(grid))
    probe.expect(load(deref(ir.Offset(flat.type, flat, const(U64, 14)))), 6)
    probe.expect(load(element(element(rows, 0), 2)), 1)
    probe.expect(load(element(element(rows, 1), 2)), -2)
    cuda = probe.check(tmp_path)[0].cuda
    assert "int plain[3] = {1, -2, 3};" in cuda
    assert "int grid[5][3];" in cuda
    assert "Array<Array<int, 3>, 2> rows" in cuda


def test_unions_and_packed_structs(tmp_path):
    probe = Probe()
    bits = struct("Bits", "union", byte=U8, real=F32, word=U32, other=U32, halves=Array(U16, 2))
    one = ir.Aggregate(bits, [const(F32, 1.0)], 1)
    for place in probe.let("bits", one), ir.Global(bits, "ONE", one, mutable=True):
        probe.expect(load(member(place, 2)), 0x3F800000)
        probe.expect(load(element(member(place, 4), 1)), 0x3F80)
    probe.expect(load(member(probe.let("other", ir.Aggregate(bits, [const(U32, 5)], 3)), 2)), 5)
    probe.expect(load(member(probe.let("zero", ir.Zeroed(bits)), 2)), 0)
    packed = struct("Packed", flag=BOOL, words=Array(U32, 2), wide=U64)
    packed.pack = 1
    value = ir.Aggregate(packed, [const(BOOL, True), ints(U32, 1, 2), const(U64, 3)])
    local = probe.let("packed", value)
    probe.assign(element(member(local, 1), 1), const(U32, 0x0504))
    probe.expect(load(element(member(local, 1), 1)), 0x0504)
    probe.expect(load(deref(ir.Cast(Pointer(U8), address(member(local, 2))))), 3)
    probe.expect(load(element(probe.let("bytes", ir.Bitcast(Array(U8, 17), load(local))), 6)), 5)
    probe.check(tmp_path)


def test_statics_are_constant_initialised(tmp_path):
    x = ir.Local(I32, "x", True)
    double = ir.Function("double", [x], I32, [], SPAN)
    double.body = [ir.Return(SPAN, binary(load(x), "*", const(I32, 2)))]
    function = FunctionPointer((I32,), I32)
    words = ir.Global(Array(U32, 2), "WORDS", ints(U32, 0x04030201, 5))
    text = ir.Global(Array(U8, 6), "text", ints(U8, *b'"??/\n7'))
    byte = ir.Cast(Pointer(U8, const=True), address(words, const=True))
    pair = Struct("", [Field("0", F16), Field("2", BF16)], "tuple")
    parts = {
        "call": ir.FunctionRef(function, double),
        "byte": ir.Offset(byte.type, byte, const(U64, 2)),
        "word": address(element(words, 1), const=True),
        "wide": const(I128, I128.min),
        "halves": ir.Aggregate(pair, [const(F16, 1.5), const(BF16, -math.inf)]),
        "nan": ir.Bitcast(F32, const(U32, 0x7FC00123)),
        "fill": ir.Repeat(Array(F32, 3), const(F32, math.inf)),
        "dangling": const(Pointer(U32, const=True), 4),
    }
    type = struct("Everything", **{name: part.type for name, part in parts.items()})
    all = ir.Global(type, "ALL", ir.Aggregate(type, list(parts.values())), mutable=True, align=64)
    probe = Probe()
    result = probe.let("result", None, I32)
    probe.body.append(ir.Call(SPAN, result, load(member(all, 0)), [const(I32, 21)]))
    probe.expect(load(result), 42)
    probe.expect(load(deref(load(member(all, 1)))), 3)
    probe.expect(load(deref(load(member(all, 2)))), 5)
    probe.expect(binary(load(member(all, 3)), ">>", const(U32, 64)), -(1 << 63))
    probe.expect(ir.Bitcast(U32, load(member(all, 4))), 0xFF803E00)
    probe.expect(ir.Bitcast(U32, load(member(all, 5))), 0x7FC00123)
    probe.expect(ir.Bitcast(U32, load(element(member(all, 6), 2))), 0x7F800000)
    probe.expect(load(member(all, 7)), 4)
    probe.expect(load(element(text, 3)), ord("/"))
    translation = probe.check(tmp_path)[0]
    assert "const int result = " in translation.cuda
    assert translation.options == ("--device-int128",)


def test_store_through_a_shared_reference(tmp_path):
    """A `Cell` behind `&` is written through a pointer that the IR calls const."""
    probe = Probe()
    cell = probe.let("cell", ir.Aggregate(struct("Cell", value=U32), [const(U32, 1)]))
    shared = probe.let("shared", address(cell, const=True))
    probe.assign(member(deref(load(shared)), 0), const(U32, 2))
    raw = probe.let("raw", ir.Cast(Pointer(U32), address(member(deref(load(shared)), 0))))
    probe.assign(deref(load(raw)), binary(load(deref(load(raw))), "+", const(U32, 1)))
    probe.expect(load(member(cell, 0)), 3)
    assert "(*raw)++;" in probe.check(tmp_path)[0].cuda


@pytest.mark.parametrize("arch", ["sm_75", "sm_120"])
def test_the_compiler_lets_pointers_of_different_types_alias(arch):
    """Retyped pointers are printed as plain casts, which is right only while this holds."""
    a, b, out = (ir.Local(Pointer(t), n) for t, n in ((I32, "a"), (F32, "b"), (I32, "out")))
    body = [
        ir.Assign(SPAN, deref(load(a)), const(I32, 1)),
        ir.Assign(SPAN, deref(load(b)), const(F32, 2.0)),
        ir.Assign(SPAN, deref(load(out)), load(deref(load(a)))),
    ]
    assert "ld.global" in build_for_gpu(translate(kernel("k", [a, b, out], body)), arch).ptx


def test_copies_between_places_that_half_overlap(tmp_path):
    probe = Probe()
    for length in 4, 40:
        for to, source in (0, 1), (1, 0):
            buffer = probe.let("buffer", ints(U32, *range(length + 1)))
            views = [address(element(buffer, start)) for start in (to, source)]
            target, origin = (ir.Cast(Pointer(Array(U32, length)), view) for view in views)
            probe.assign(deref(target), load(deref(origin)))
            for index in 0, length - 1:
                probe.expect(load(element(buffer, to + index)), source + index)
    assert probe.check(tmp_path)[0].cuda.count("rs::assign_overlapping(") == 2


def test_mutable_statics_are_listed_for_the_launcher():
    """This kernel only reads the static, and must still see what another has stored there."""
    total = ir.Global(U32, "exp", const(U32, 5), mutable=True, key="crate::exp")
    out = ir.Local(Pointer(U32), "out")
    translation = translate(kernel("k", [out], [ir.Assign(SPAN, deref(load(out)), load(total))]))
    assert translation.statics == [Static("crate::exp", "exp_", U32, "global")]
    assert re.search(r"ld\.global\S+\s+%r\d+, \[exp_\]", build_for_gpu(translation).ptx)
