"""Jumps, declarations, recursion, messages and very long code."""

from rs2cu.transpiler.ir import nodes as ir
from rs2cu.typemap.abi.signature import Placeholder
from rs2cu.typemap.types import (
    BOOL,
    CHAR,
    F16,
    F32,
    I8,
    I32,
    I128,
    U8,
    U32,
    U64,
    Array,
    Field,
    Pointer,
    Struct,
)
from support.emitting import (
    SPAN,
    Probe,
    address,
    binary,
    build_for_gpu,
    const,
    kernel,
    load,
    translate,
)

STR = Struct("str", [Field("ptr", Pointer(U8, const=True)), Field("len", U64)], "str")


def text(value):
    data = value.encode()
    type = Array(U8, len(data))
    place = ir.Global(type, "text", ir.Aggregate(type, [const(U8, byte) for byte in data]))
    pointer = ir.Cast(STR.fields[0].type, address(place, const=True))
    return ir.Aggregate(STR, [pointer, const(U64, len(data))])


def counted(label, variable, end, body, **details):
    step = binary(load(variable), "+", const(I32, 1), exact=True)
    test = binary(load(variable), "<", const(I32, end))
    return ir.For(SPAN, label, variable, const(I32, 0), test, step, body, **details)


def when(variable, value, *body):
    return ir.If(SPAN, binary(load(variable), "==", const(I32, value)), list(body), [])


def add(variable, amount):
    return ir.Assign(SPAN, variable, binary(load(variable), "+", amount))


def test_jumps_pass_no_declaration(tmp_path):
    probe = Probe()
    total = probe.let("total", const(I32, 0))
    outer, inner, block, simple = ir.Label("'rows"), ir.Label(), ir.Label(), ir.Label()
    i, j, late, later = (ir.Local(I32, name, True) for name in ("i", "j", "late", "later"))
    in_block = [
        when(j, 0, ir.Continue(SPAN, inner)),
        when(j, 1, ir.Break(SPAN, block)),
        ir.Let(SPAN, later, const(I32, 10)),
        add(total, load(later)),
    ]
    columns = [
        ir.Block(SPAN, block, in_block),
        when(i, 1, ir.Continue(SPAN, outer)),
        when(i, 3, ir.Break(SPAN, outer)),
        ir.Block(SPAN, simple, [when(j, 2, ir.Break(SPAN, simple)), add(total, const(I32, 1))]),
    ]
    rows = [counted(inner, j, 3, columns), ir.Let(SPAN, late, const(I32, 100))]
    probe.body.append(counted(outer, i, 5, [*rows, add(total, load(late))], unroll=2))
    probe.expect(load(total), 222)
    cuda = probe.check(tmp_path)[0].cuda
    for piece in "goto rows_next;", "goto rows_done;", "} while (false);", "#pragma unroll 2":
        assert piece in cuda


def test_mutual_recursion(tmp_path):
    even, odd = (
        ir.Function(name, [ir.Local(I32, "n", True)], BOOL, [], SPAN, hint="always")
        for name in ("even", "odd")
    )
    for function, other in (even, odd), (odd, even):
        (n,) = function.params
        rest = ir.Apply(BOOL, other, [binary(load(n), "-", const(I32, 1))])
        stop = ir.Return(SPAN, const(BOOL, function is even))
        function.body = [when(n, 0, stop), ir.Return(SPAN, rest)]
    probe = Probe()
    probe.expect(ir.Apply(BOOL, even, [const(I32, 10)]), 1)
    probe.expect(ir.Apply(BOOL, odd, [const(I32, 10)]), 0)
    probe.check(tmp_path)


def test_an_endless_loop_stays():
    flag = ir.Local(I32, "flag")
    body = [when(flag, 1, ir.Loop(SPAN, ir.Label(), []))]
    assert "bra" in build_for_gpu(translate(kernel("k", [flag], body)), "sm_120").ptx


def test_printing_without_the_launcher(tmp_path):
    probe = Probe()
    name = probe.let("name", text("né"))
    values = [
        (const(I8, -5), {}),
        (const(U64, 255), {"style": "x", "alternate": True}),
        (const(F32, 1.25), {"precision": 1, "width": 6}),
        (const(F16, 0.5), {}),
        (const(BOOL, True), {}),
        (const(CHAR, ord("€")), {}),
        (const(I128, I128.min), {}),
        (const(U32, 5), {"style": "b"}),
        (load(name), {}),
        (text('a"%n'), {"style": "?"}),
    ]
    template = [
        piece for i, (_, spec) in enumerate(values) for piece in (Placeholder(i, **spec), "|")
    ]
    template += [Placeholder(0), "100%\n"]
    probe.body.append(ir.Report(SPAN, "print", tuple(template), [value for value, _ in values]))
    translation, printed = probe.check(tmp_path)
    assert printed == [f'-5|0xff|   1.2|0.5|true|€|{I128.min}|101|né|"a\\"%n"|-5100%']
    (site,) = translation.sites
    assert site.types == (I8, U64, F32, F16, BOOL, CHAR, I128, U32, STR, I8)
    assert translation.cuda.count("const unsigned char text") == 1


def test_a_constant_message_costs_nothing():
    index, length = ir.Local(U32, "i", True), ir.Local(U64, "len", True)
    body = [
        ir.CheckIndex(SPAN, ir.Cast(U64, load(index)), load(length)),
        ir.Report(SPAN, "panic", (Placeholder(0), "!"), [text("no */ luck")]),
    ]
    translation = translate(kernel("k", [index, length], body))
    build_for_gpu(translation)
    assert 'rs::check_index(i, len, 0, "lib.rs:1");' in translation.cuda
    assert 'rs::panic(1, "lib.rs:1: no */ luck!\\n");' in translation.cuda
    assert "someone" not in translation.cuda
    assert "show_str" not in translation.cuda
    site = translation.sites[1]
    assert (site.path, site.template, site.types) == (SPAN.file.path, ("no */ luck!",), ())


def test_long_code(tmp_path):
    probe = Probe()
    x = probe.let("x", const(I32, 1 << 30))
    probe.assign(x, const(I32, 1 << 29))
    total = load(x)
    for _ in range(1500):
        total = binary(total, "+", load(x))
    probe.expect(total, I32.wrap(1501 << 29))
    chain = [ir.Assign(SPAN, x, const(I32, -1))]
    for case in range(400):
        test = binary(load(x), "==", const(I32, case))
        chain = [ir.If(SPAN, test, [ir.Assign(SPAN, x, const(I32, 0))], chain)]
    probe.body += chain
    probe.expect(load(x), -1)
    cuda = probe.check(tmp_path)[0].cuda
    assert max(map(len, cuda.splitlines())) <= 100
    assert cuda.count("} else if") == 399
