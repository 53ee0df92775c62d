"""Constant evaluation, on IR that is built by hand."""

import math
import zlib

import pytest

from rs2cu.transpiler.base.diagnostics import SourceError, Unsupported
from rs2cu.transpiler.base.source import SourceFile, Span
from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir.const_eval.interpret import evaluate
from rs2cu.typemap import CudaType, TypeMapper
from rs2cu.typemap.abi.signature import Placeholder
from rs2cu.typemap.types import (
    BOOL,
    F32,
    F64,
    I8,
    I32,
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

FILE = SourceFile("table.rs", b"one\ntwo\nthree\n")
AT, SECOND = Span(FILE, 0, 3), Span(FILE, 4, 7)
LIBRARY = Span(SourceFile("core.rs", b"panic", is_library=True), 0, 5)
mapped = TypeMapper().map_type


def function(result, *body, params=(), **options):
    return ir.Function("TABLE", list(params), result, list(body), AT, **options)


def run(*body, **options):
    """The last argument is the result."""
    result = read(body[-1])
    return evaluate(function(result.type, *body[:-1], ir.Return(AT, result)), **options)


def plain(expr):
    match expr:
        case ir.Const():
            return expr.value
        case ir.Aggregate(variant=None):
            return [plain(part) for part in expr.parts]
        case ir.Aggregate():
            return (expr.variant, *map(plain, expr.parts))
    raise AssertionError(expr)


def read(value, type=U64):
    if isinstance(value, ir.Place):
        return ir.Load(value.type, value)
    return value if isinstance(value, ir.Expr) else ir.Const(type, value)


def op(left, symbol, right):
    left = read(left)
    type = BOOL if symbol in ir.COMPARISONS else left.type
    return ir.Binary(type, symbol, left, read(right, left.type))


def put(place, value):
    return ir.Assign(AT, place, read(value, place.type))


def let(local, value):
    return ir.Let(AT, local, read(value, local.type))


def element(place, index):
    return ir.Element(place.type.element, place, read(index))


def address(place, const=False):
    return ir.AddressOf(Pointer(place.type, const), place)


def deref(pointer, index=0):
    pointer = read(pointer)
    return ir.Deref(pointer.type.inner, ir.Offset(pointer.type, pointer, read(index, I32)))


def array(type, *values):
    return ir.Aggregate(Array(type, len(values)), [read(value, type) for value in values])


def count(variable, end, *body, label=None):
    start, step = ir.Const(variable.type, 0), op(variable, "+", 1)
    return ir.For(AT, label or ir.Label(), variable, start, op(variable, "<", end), step, [*body])


def crc_table(length):
    table, i = ir.Local(Array(U32, length), "table"), ir.Local(U64, "i")
    crc, bit = ir.Local(U32, "crc"), ir.Local(I32, "bit")
    odd = [put(crc, op(op(crc, ">>", 1), "^", 0xEDB88320))]
    shift = ir.If(AT, op(op(crc, "&", 1), "!=", 0), odd, [put(crc, op(crc, ">>", 1))])
    return run(
        let(table, ir.Repeat(table.type, ir.Const(U32, 0))),
        count(
            i,
            length,
            let(crc, ir.Cast(U32, read(i))),
            count(bit, 8, shift),
            ir.CheckIndex(AT, read(i), read(length)),
            put(element(table, i), crc),
        ),
        table,
    )


def test_a_crc_table():
    expected = [zlib.crc32(bytes([byte]), 0xFFFFFFFF) ^ 0xFFFFFFFF for byte in range(256)]
    assert plain(crc_table(256)) == expected


def test_a_large_table_is_within_the_step_limit():
    assert len(set(plain(crc_table(65536)))) == 65536


def test_labelled_jumps():
    total, i, j = (ir.Local(U64, name) for name in "tij")
    outer, block = ir.Label(), ir.Label()
    inner = count(
        j,
        10,
        ir.If(AT, op(j, "==", i), [ir.Continue(AT, outer)], []),
        ir.If(AT, op(i, "==", 5), [ir.Break(AT, block)], []),
        put(total, op(total, "+", 1)),
    )
    loops = ir.Block(AT, block, [count(i, 10, inner, label=outer), put(total, 999)])
    assert plain(run(let(total, 0), loops, total)) == 0 + 1 + 2 + 3 + 4


def test_nesting_beyond_the_limits_of_python():
    x = ir.Local(I32, "x")
    body = [put(x, op(x, "+", 1))]
    for _ in range(60):
        body = [count(ir.Local(U8, "i"), 1, ir.If(AT, op(x, "==", 0), body, []))]
    chain = []
    for value in range(2000):
        chain = [ir.If(AT, op(x, "==", value), [put(x, 10 * value)], chain)]
    total = read(x)
    for _ in range(150):
        total = op(total, "+", x)
    assert plain(run(let(x, 0), *body, *chain, total)) == 1510


def test_assignment_copies_an_array():
    a, b = ir.Local(Array(U16, 2), "a"), ir.Local(Array(U16, 2), "b")
    swap = put(a, array(U16, element(a, 1), element(a, 0)))
    result = run(let(a, array(U16, 1, 2)), let(b, a), swap, array(a.type, a, b))
    assert plain(result) == [[2, 1], [1, 2]]


def test_recursion_and_function_pointers():
    n, rest, out = (ir.Local(U64, name) for name in "nro")
    factorial = function(U64, params=[n])
    factorial.body = [
        ir.If(AT, op(n, "==", 0), [ir.Return(AT, read(1))], []),
        ir.Let(AT, rest),
        ir.Call(AT, rest, factorial, [op(n, "-", 1)]),
        ir.Return(AT, op(n, "*", rest)),
    ]
    pointer = ir.FunctionRef(FunctionPointer((U64,), U64), factorial)
    call = ir.Call(AT, out, pointer, [read(25)])
    assert plain(run(ir.Let(AT, out), call, out)) == math.factorial(25) % 2**64
    assert run(array(pointer.type, pointer)).parts[0].function is factorial


def test_a_callee_writes_through_a_slice():
    wide = mapped("(&mut [i32],)").fields[0].type
    part, i, values = ir.Local(wide, "part"), ir.Local(U64, "i"), ir.Local(Array(I32, 4), "values")
    item = deref(ir.Member(Pointer(I32), part, 0), i)
    negate = count(i, ir.Member(U64, part, 1), put(item, ir.Unary(I32, "-", read(item))))
    tail = ir.Offset(Pointer(I32), ir.Cast(Pointer(I32), address(values)), read(1))
    callee = function(mapped("()"), negate, params=[part])
    call = ir.Call(AT, None, callee, [ir.Aggregate(wide, [tail, read(2)])])
    assert plain(run(let(values, array(I32, 1, 2, 3, 4)), call, values)) == [1, -2, -3, 4]


def test_a_scalar_whose_address_is_taken_later():
    x = ir.Local(I8, "x")
    assert plain(run(let(x, 127), put(deref(address(x)), op(x, "+", 1)), x)) == -128


@pytest.mark.parametrize("tag_in_variants", [False, True])
def test_enums(tag_in_variants):
    variants = [Variant("A", -3), Variant("B", 7, [Field("0", U8), Field("1", F64)])]
    type = Enum("E", I8, variants, tag_in_variants=tag_in_variants)
    x = ir.Local(type, "x")
    start = let(x, ir.Aggregate(type, [read(1, U8), read(2.5, F64)], 1))
    tag = ir.Cast(U8, ir.Discriminant(I8, x))
    result = run(start, put(ir.Member(U8, x, 0, 1), tag), array(type, x, ir.Aggregate(type, [], 0)))
    assert plain(result) == [(1, 7, 2.5), (0,)]
    with pytest.raises(SourceError, match="tag is invalid"):
        run(ir.Bitcast(type, array(U64, 1, 1, 1) if type.size == 24 else array(U64, 1, 1)))


def test_a_niche():
    type, x = mapped("Option<&u32>"), ir.Local(U32, "x")
    some = ir.Aggregate(type, [address(x, const=True)], 1)
    none, some = run(let(x, 9), array(type, ir.Aggregate(type, [], 0), some)).parts
    assert (none.variant, some.variant) == (0, 1)
    assert plain(some.parts[0].place.value) == 9


def test_unions_keep_every_byte():
    padded = CudaType.struct("Padded", {"a": U8, "b": U16})
    type = Struct("U", [Field("byte", U8), Field("pair", padded), Field("all", F32)], "union")
    x = ir.Local(type, "x")
    start = let(x, ir.Aggregate(type, [read(1.0, F32)], 2))
    assert plain(run(start, ir.Member(padded, x, 1))) == [0, 0x3F80]
    assert plain(run(start, put(ir.Member(U8, x, 0), 1), x)) == (2, 1 + 2**-23)
    assert isinstance(run(ir.Undefined(type)), ir.Zeroed)


@pytest.mark.parametrize("bits", [0x7F800001, 0xFFC00000, 0x7FC12345])
def test_a_nan_keeps_its_bits(bits):
    (result,) = run(array(F32, ir.Bitcast(F32, read(bits, U32)))).parts
    assert isinstance(result, ir.Bitcast)
    assert plain(result.operand) == bits


def test_arithmetic_makes_the_default_nan():
    assert plain(run(ir.Bitcast(U32, op(read(0.0, F32), "/", 0.0)))) == 0x7FC00000


def test_a_long_uniform_array_stays_small():
    result = run(ir.Zeroed(Array(Array(F32, 1000), 1000)))
    assert plain(result.value.value) == 0.0


def test_pointers_to_a_local_share_one_new_global():
    x = ir.Local(Array(U32, 3), "x")
    first = ir.Cast(Pointer(U32, const=True), address(x))
    pointers = [ir.Offset(first.type, first, read(index)) for index in (0, 2, 3)]
    start, last, end = run(let(x, array(U32, 4, 5, 6)), array(first.type, *pointers)).parts
    table = start.place.base
    assert (plain(table.value), table.mutable) == ([4, 5, 6], False)
    assert (last.place.base, plain(last.place.index)) == (table, 2)
    assert plain(end.operand.index) == 12


def test_globals_are_read_and_pointed_to():
    table = ir.Global(Array(U8, 2), "TABLE", array(U8, 3, 4))
    last = address(element(table, 1), const=True)
    assert plain(run(deref(ir.Global(last.type, "LAST", last), -1))) == 3
    assert run(last).place.base is table
    with pytest.raises(SourceError, match="is written to"):
        run(put(element(table, 0), 1), table)


def test_a_promoted_temporary_outlives_its_function():
    x = ir.Local(U32, "x")
    callee = function(Pointer(U32, True), let(x, 8), ir.Return(AT, address(x, const=True)))
    assert plain(run(deref(ir.Apply(callee.result, callee, [])))) == 8


def intrinsic(name, type, *args):
    callee = ir.Intrinsic(name, "", ir.Effect.PURE, type)
    return ir.Apply(type, callee, [read(arg, type) for arg in args])


@pytest.mark.parametrize(
    ("name", "type", "args", "expected"),
    [
        ("popc", U32, [0xF0F], 8),
        ("clz", U32, [0], 32),
        ("clzll", U64, [1], 63),
        ("brev", U32, [6], 0x60000000),
        ("byte_perm", U32, [0x33221100, 0x77665544, 0x0347], 0x00334477),
        ("round", F64, [0.49999999999999994], 0.0),
        ("round", F32, [-2.5], -3.0),
        ("rint", F32, [2.5], 2.0),
        ("ceil", F32, [-0.5], -0.0),
        ("floor", F64, [-math.inf], -math.inf),
        ("fmin", F32, [math.nan, 2.0], 2.0),
        ("sqrt", F32, [2.0], 1.4142135381698608),
        ("sqrt", F64, [-1.0], math.nan),
        ("fma", F64, [0.1, 10.0, -1.0], 2**-54),
    ],
)
def test_intrinsics(name, type, args, expected):
    assert repr(plain(run(intrinsic(name, type, *args)))) == repr(expected)


def test_an_intrinsic_of_the_device_is_refused_only_if_it_runs():
    call = intrinsic("thread_idx_x", U32)
    assert plain(run(ir.Select(U32, read(False, BOOL), call, read(1, U32)))) == 1
    with pytest.raises(Unsupported, match="`thread_idx_x` runs only on the device"):
        run(call)


def test_a_panic_in_the_library_has_the_line_of_its_caller():
    text = ir.Global(Array(U8, 2), "text", array(U8, *b"no"))
    data = ir.Cast(Pointer(U8, True), address(text, const=True))
    args = [ir.Aggregate(mapped("&str"), [data, read(2)]), read(7)]
    panic = ir.Report(LIBRARY, "panic", (Placeholder(0), ": ", Placeholder(1)), args)
    with pytest.raises(SourceError, match="evaluation of constant value failed: no: 7") as caught:
        run(ir.Call(SECOND, None, function(U8, panic), []), read(0))
    assert (caught.value.path, caught.value.line) == ("table.rs", 2)


def test_faults_are_located_errors():
    x = ir.Local(Array(U8, 2), "x")
    for stmt, message in [
        (ir.CheckIndex(SECOND, read(5), read(2)), "the len is 2 but the index is 5"),
        (ir.Assign(SECOND, element(x, 2), read(0, U8)), "out of bounds"),
        (ir.Assign(SECOND, element(x, read(-1, I32)), read(0, U8)), "out of bounds"),
        (ir.Assign(SECOND, deref(read(0, Pointer(U8))), read(0, U8)), "null or dangling"),
        (ir.Unreachable(SECOND), "unreachable"),
    ]:
        with pytest.raises(SourceError, match=message) as caught:
            run(ir.Let(AT, x), stmt, x)
        assert caught.value.line == 2
    with pytest.raises(SourceError, match="made from a pointer"):
        run(ir.Let(AT, x), ir.Cast(U64, address(x)))


def test_limits_are_named():
    with pytest.raises(Unsupported, match="limit of 10,000 steps") as caught:
        run(ir.Loop(SECOND, ir.Label(), []), read(0), step_limit=10_000)
    assert caught.value.line == 2
    endless = function(U8)
    endless.body = [ir.Call(AT, None, endless, [])]
    with pytest.raises(Unsupported, match="nest too deeply"):
        evaluate(endless)
    with pytest.raises(Unsupported, match="limit of 256 MiB"):
        run(ir.Zeroed(Array(U64, 2**40)))
