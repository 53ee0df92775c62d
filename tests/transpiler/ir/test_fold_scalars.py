"""The folder and the interpreter, against rustc and against NumPy's 16-bit floats."""

import math
import random
import subprocess

import numpy as np
import pytest

from rs2cu.transpiler.base.source import SourceFile, Span
from rs2cu.transpiler.ir import floats
from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir.const_eval.interpret import evaluate
from rs2cu.transpiler.ir.fold import float_literal, fold
from rs2cu.typemap.types import BF16, BOOL, F16, F32, F64, I32, SCALARS, U8, U32, U64, Float

AT = Span(SourceFile("scalars.rs", b""), 0, 0)
INTEGERS = [SCALARS[f"{sign}{bits}"] for sign in "iu" for bits in (8, 16, 32, 64, 128)]
NUMBERS = [*INTEGERS, F32, F64]
COMPARISONS = ["==", "!=", "<", "<=", ">", ">="]


def sample(rng, type):
    if isinstance(type, Float):
        edges = [0.0, math.inf, math.nan, 0.5, 255.5, 2.0**31, 2.0**63, 2.0**127, 2.0**-149, 1e308]
        anything = floats.from_bits(rng.getrandbits(type.bits), type)
        value = rng.choice([rng.choice(edges), rng.uniform(0, 300), anything])
        return floats.round_to(rng.choice([-1, 1]) * value, type)
    # Just past a tie, where rounding through a double first would go wrong.
    tie = (1 << type.bits - 2) + (1 << max(type.bits - 26, 0)) + 1
    edges = [0, 1, -1, type.min, type.max, tie]
    return type.wrap(rng.choice([*edges, rng.randint(-70, 70), *[rng.getrandbits(128)] * 4]))


def in_rust(value, type):
    if isinstance(type, Float):
        return f"{type.name}::from_bits({floats.to_bits(value, type)})"
    return f"({value}{type.name})"


def operations(type):
    """Each is Rust text on `a` and `b`, and a function that makes the same in IR."""
    is_float = isinstance(type, Float)
    for op in [*"+-*/%", *COMPARISONS, *([] if is_float else [*"&|^", "<<", ">>"])]:
        result = BOOL if op in COMPARISONS else type
        yield f"a {op} b", lambda a, b, op=op, result=result: ir.Binary(result, op, a, b)
    yield f"{'-0.0' if is_float else '0'} - a", lambda a, _: ir.Unary(type, "-", a)
    if not is_float:
        yield "!a", lambda a, _: ir.Unary(type, "!", a)
    for target in NUMBERS:
        yield f"a as {target.name}", lambda a, _, target=target: ir.Cast(target, a)


def interpreted(expr):
    return evaluate(ir.Function("X", [], expr.type, [ir.Return(AT, expr)], AT))


def test_agrees_with_rustc(rustc, tmp_path):
    rng = random.Random(0)
    program, exprs = [], []
    for type in NUMBERS:
        pairs = [(sample(rng, type), sample(rng, type)) for _ in range(40)]
        rows = ", ".join(f"({in_rust(a, type)}, {in_rust(b, type)})" for a, b in pairs)
        program.append(f"let pairs = [{rows}];")
        for text, make in operations(type):
            made = [make(ir.Const(type, a), ir.Const(type, b)) for a, b in pairs]
            widen = "f64::from" if isinstance(made[0].type, Float) else ""
            program.append(f"each(&pairs, |a, b| {widen}({text}));")
            exprs += made
    source = tmp_path / "scalars.rs"
    source.write_text(
        "fn each<T: Copy, R: std::fmt::Debug>(pairs: &[(T, T)], f: fn(T, T) -> R) {"
        " for &(a, b) in pairs {"
        "  match std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| f(a, b))) {"
        '   Ok(x) => println!("{x:?}"), Err(_) => println!("panic") } } }'
        f"fn main() {{ std::panic::set_hook(Box::new(|_| ())); {' '.join(program)} }}"
    )
    flags = ["-Awarnings", "-Coverflow-checks=off", "--edition=2021"]
    subprocess.run([rustc, *flags, source, "-o", tmp_path / "scalars"], check=True)
    lines = subprocess.check_output([tmp_path / "scalars"], text=True).split()
    for index, (expr, line) in enumerate(zip(exprs, lines, strict=True)):
        folded = fold(expr)
        if line in ("panic", "NaN"):
            assert folded is expr
        else:
            expected = repr(float(line)) if isinstance(expr.type, Float) else line
            assert repr(folded.value).lower() == expected, expr
        if line != "panic" and index % 5 == 0:
            value = interpreted(ir.Cast(F64, expr) if line == "NaN" else expr).value
            assert repr(value).lower() == ("nan" if line == "NaN" else expected), expr


@pytest.mark.parametrize("type", [F16, BF16], ids=lambda type: type.name)
def test_16_bit_floats(type):
    if type is BF16:
        pytest.importorskip("ml_dtypes")
    with np.errstate(all="ignore"):
        values = np.arange(1 << 16, dtype=np.uint16).view(type.dtype).astype(np.float64).tolist()
        for bits in range(0, 1 << 16, 3):
            value = floats.from_bits(bits, type)
            assert repr(value) == repr(values[bits])
            assert floats.to_bits(value, type) == bits
        rng = random.Random(1)
        for _ in range(5000):
            a, b = rng.choices(values, k=2)
            for exact in (a * b, a + b):
                single = np.float32(exact)
                expected = float(single.astype(type.dtype))
                assert repr(floats.round_to(float(single), type)) == repr(expected)


@pytest.mark.parametrize(
    ("digits", "type", "expected"),
    [
        ("1.00000005960464477539062500001", F32, 1 + 2**-23),
        ("1.000000059604644775390625", F32, 1.0),
        ("3.4028235677973366e38", F32, (2 - 2**-23) * 2**127),
        ("3.4028235677973367e38", F32, math.inf),
        ("7.1e-46", F32, 2**-149),
        ("65519.999999999999999999", F16, 65504.0),
        ("1_0.", BF16, 10.0),
        ("1e999999999", F32, math.inf),
        ("1e-999999999", F16, 0.0),
        ("0.1", F64, 0.1),
    ],
)
def test_a_literal_is_rounded_once(digits, type, expected):
    assert float_literal(digits, type) == expected


def test_bitcasts_fold_unless_a_nan_would_lose_bits():
    assert fold(ir.Bitcast(I32, ir.Const(F32, -0.0))).value == I32.min
    assert fold(ir.Bitcast(U64, ir.Const(F64, math.nan))).value == 0x7FF8 << 48
    assert math.isnan(fold(ir.Bitcast(F32, ir.Const(U32, 0x7FC00000))).value)
    for kept in ir.Bitcast(F32, ir.Const(U32, 0xFFC00000)), ir.Bitcast(BOOL, ir.Const(U8, 2)):
        assert fold(kept) is kept


def test_a_constant_condition_picks_a_side():
    unknown, true = ir.Load(BOOL, ir.Local(BOOL, "x")), ir.Const(BOOL, True)
    assert fold(ir.Binary(BOOL, "&&", true, unknown)) is unknown
    assert fold(ir.Binary(BOOL, "||", true, unknown)) is true
    assert fold(ir.Select(BOOL, ir.Const(BOOL, False), true, unknown)) is unknown
