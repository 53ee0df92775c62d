"""The options `overflow_checks` and `debug_assertions`, against rustc with the same flags."""

import itertools
import pickle

import numpy as np
import pytest

import rs2cu
from fuzz.oracle import Call, run_kernel
from rs2cu.cli import main
from support.oracle import assert_matches_rustc, needs_rustc

PRELUDE = """#![allow(arithmetic_overflow)]
use core::num::{NonZero, Saturating, Wrapping};
use core::ops::{Add, Mul, Neg, Shl};
fn sum<T: Add<Output = T>>(a: T, b: T) -> T { a + b }
fn minus<T: Neg<Output = T>>(a: T) -> T { -a }
fn shifted<T: Shl<i8, Output = T>>(a: T, n: i8) -> T { a << n }
#[track_caller] fn tracked(a: u8, b: u8) -> u8 { a + b }
const LOW: i8 = -128;
"""
OPERATORS = [
    *(f"a as {ty} {op} b as {ty}" for ty in ("i8", "u32", "i64", "u64") for op in "+-*"),
    *(f"((a as {ty}) << 64) * b as {ty} >> 64" for ty in ("i128", "u128")),
    *("(a as u8) << b", "(a as i64) >> b as i8", "(a as u128) << b as u8", "(a as u32) << 32"),
    *("-(a as i8)", "-(a as i64)", "-128i8", "-LOW", "LOW + 1", "LOW - 1"),
    *(f"{{ let mut x = [a as i8]; x[0] {op}= b as i8; x[0] }}" for op in ("+", "*", "<<")),
    *("sum(a as u8, b as u8)", "minus(a as i8)", "shifted(a as u8, b as i8)"),
    *("&(a as u8) - &(b as u8)", "-&(a as i8)", "&(a as u8) >> &b", "tracked(a as u8, b as u8)"),
    *("{ let mut x = a as u8; x *= &(b as u8); x }", "(|x: u8| x + 1)(a as u8)"),
]
INHERITING = [
    *("(a as i8).abs()", "(a as i8).pow(b as u32 % 9)", "(a as u8).next_power_of_two()"),
    *("(a as u8).next_multiple_of(b as u8)", "[a as i8].map(i8::abs)[0]"),
    *("NonZero::new(a as i8).map_or(0, |n| (-n).get())", "(i8::abs as fn(i8) -> i8)(a as i8)"),
    *("[a as u8, b as u8].iter().sum::<u8>()", "[a as i8, b as i8].into_iter().product::<i8>()"),
    "[Some(a as u8), Some(b as u8)].into_iter().sum::<Option<u8>>().unwrap()",
    "[a as u8, b as u8].into_iter().fold(1, Mul::mul)",
    *("(a as u8..).next().unwrap()", "(a as i8..).nth(b as usize).unwrap()"),
    *("(a as u8..).take(b as usize % 5).count()", "(a as u8..).zip([1, 2]).count()"),
    "(a as u8..).step_by(b as usize % 200 + 1).take(2).last().unwrap()",
    "(a as u8..).step_by(64).nth(b as usize % 4).unwrap()",
    *("(0u128..).enumerate().nth(a as usize).unwrap().0", "(0..a).chain(0..b).count()"),
]
NEVER_PANICKING = [
    *(f"(a as i8).{name}_abs()" for name in ("wrapping", "unsigned", "saturating")),
    *("(a as i8).checked_abs().unwrap_or(1)", "(a as i8).wrapping_pow(b as u32)"),
    *("(a as u8).checked_next_power_of_two().unwrap_or(3)", "(a as i8).abs_diff(b as i8)"),
    *("NonZero::new(a as i8).map_or(0, |n| n.wrapping_abs().get())", "a.rotate_left(b as u32)"),
    *("(-Wrapping(a) * Wrapping(b) << 70).0", "(Saturating(a) + Saturating(b)).0"),
    *("[Wrapping(a), Wrapping(b)].iter().sum::<Wrapping<u64>>().0", "a.midpoint(b)"),
    *("(a as u8..=255).step_by(100).count()", "(a as i8..b as i8).rev().len()"),
]
EDGES = [0, 1, 2, 8, 127, 128, 254, 2**32 - 1, 2**63, 2**64 - 1]


def choosing(expressions):
    arms = "".join(f"{n} => ({text}) as u64,\n" for n, text in enumerate(expressions))
    return f"""{PRELUDE}#[kernel]
pub fn run(input: &[u64], output: &mut [u64]) {{
let (a, b) = (input[1], input[2]);
output[0] = match input[0] {{\n{arms}_ => 0 }};\n}}"""


@needs_rustc
@pytest.mark.parametrize(
    ("expressions", "exempt"),
    [(OPERATORS, {"-128i8", "LOW + 1"}), (INHERITING + NEVER_PANICKING, set(NEVER_PANICKING))],
    ids=["operators", "library"],
)
def test_overflow_panics_as_under_rustc(expressions, exempt):
    inputs = list(itertools.product(range(len(expressions)), EDGES, EDGES))
    source = choosing(expressions)
    outcomes = assert_matches_rustc(source, *inputs, output_len=1, overflow_checks=True)
    runs = zip(inputs, outcomes, strict=True)
    panicked = {expressions[given[0]] for given, outcome in runs if outcome.panic_message}
    assert set(expressions) - panicked == exempt


CHECKED = """#[kernel]
pub fn run(input: &[u64], output: &mut [u64]) {
    output[0] = cfg!(debug_assertions) as u64;
    output[1] = (input[0] as i8).abs() as u64;
    debug_assert_eq!(input[0], 1, "not {}", "one");
}
"""


def panic_lines(module):
    return [run_kernel(module, Call([given], 2)).panic_line for given in (128, 2)]


@needs_rustc
def test_debug_assertions_agree_with_rustc():
    outcomes = assert_matches_rustc(CHECKED, [1], [2], [128], output_len=2, debug_assertions=True)
    assert [outcome.panic_line for outcome in outcomes] == [None, 5, 0]


@pytest.mark.parametrize(
    ("options", "overflows", "asserts"),
    [
        ({}, False, False),
        ({"overflow_checks": True}, True, False),
        ({"debug_assertions": True}, True, True),
        ({"debug_assertions": True, "overflow_checks": False}, False, True),
        ({"cfg": "debug_assertions"}, False, True),
    ],
)
def test_overflow_checks_follow_debug_assertions(options, overflows, asserts):
    cuda = rs2cu.transpile_source(CHECKED, **options).cuda
    assert ("negate with overflow" in cuda, "left == right" in cuda) == (overflows, asserts)


def test_a_pickle_keeps_the_options_and_panics_are_at_the_callers_line():
    module = rs2cu.load_source(CHECKED, device="cpu", debug_assertions=True)
    assert panic_lines(pickle.loads(pickle.dumps(module))) == [4, 5]


def test_the_flags_reach_the_compiler(tmp_path, capsys):
    (tmp_path / "k.rs").write_text(CHECKED)
    flags = ["--debug-assertions", "--no-overflow-checks"]
    assert main(["transpile", str(tmp_path / "k.rs"), *flags]) == 0
    cuda = capsys.readouterr().out
    assert "left == right" in cuda
    assert "negate with overflow" not in cuda


def test_an_option_must_be_a_bool():
    with pytest.raises(ValueError, match="overflow_checks must be True or False"):
        rs2cu.load_source(CHECKED, overflow_checks="on")


def test_overflow_in_a_const_fn_is_an_error_only_with_checks():
    source = """const fn next(x: u8) -> u8 { x + 1 }
const K: u8 = next(255);
#[kernel] pub fn run(out: &mut [u8]) { out[0] = K; }"""
    assert rs2cu.transpile_source(source).cuda
    with pytest.raises(rs2cu.CompileError, match="attempt to add with overflow"):
        rs2cu.transpile_source(source, overflow_checks=True)


def test_a_launch_proof_keeps_a_check_that_can_fail(device):
    source = """#[kernel] pub fn run(out: &mut [u32], base: u32) {
        use core::arch::nvptx::*;
        let i = unsafe { _block_idx_x() * _block_dim_x() + _thread_idx_x() } as u32;
        out[(base + i - base) as usize] = 1;
    }"""
    kernel = rs2cu.load_source(source, device=device, overflow_checks=True)["run"]
    out = np.zeros(64, np.uint32)
    kernel(2, 32, (out, 2**32 - 64))
    assert out.all()
    with pytest.raises(rs2cu.KernelPanic, match="attempt to add with overflow"):
        kernel(2, 32, (out, 2**32 - 63))


def test_the_look_alike_of_glam_checks_integer_vectors():
    source = """#[kernel] pub fn run(input: &[u64], output: &mut [u64]) {
        let v = glam::UVec2::splat(input[0] as u32);
        output[0] = v.wrapping_mul(v).x as u64;
        output[1] = v.dot(v) as u64;
    }"""
    module = rs2cu.load_source(source, device="cpu", overflow_checks=True)
    assert run_kernel(module, Call([3], 2)).output == [9, 18]
    assert run_kernel(module, Call([1 << 16], 2)).panic_line == 4


ON = "[profile.release]\noverflow-checks = true\n"


@pytest.mark.parametrize(
    ("profile", "config", "options", "expected"),
    [
        ("", "", {}, ""),
        (ON, "", {}, "add subtract multiply"),
        (ON, "", {"overflow_checks": False}, ""),
        (f"{ON}package.dep.overflow-checks = false", "", {}, "add multiply"),
        ("[profile.release.package.dep]\noverflow-checks = true", "", {}, "subtract multiply"),
        ("[profile.release.package.dep]\ndebug-assertions = true", "", {}, "debug"),
        ("", 'build.rustflags = ["-C", "overflow-checks"]', {}, "add subtract multiply"),
        (ON, 'build.rustflags = "-Coverflow_checks=off"', {}, ""),
        ("", "", {"debug_assertions": True}, "add subtract multiply debug"),
    ],
)
def test_each_package_follows_its_profile(tmp_path, profile, config, options, expected):
    files = {
        "Cargo.toml": f'package.name = "app"\ndependencies.dep.path = "dep"\n{profile}',
        ".cargo/config.toml": config,
        "src/lib.rs": """#[kernel] pub fn run(x: &mut [u8; 3]) {
            *x = [x[0] + 1, dep::less(x[1]), dep::square(x[2])];
        }""",
        "dep/Cargo.toml": 'package.name = "dep"',
        "dep/src/lib.rs": """pub fn less(x: u8) -> u8 { debug_assert!(x != 7, "debug to"); x - 1 }
            pub fn square<T: Copy + std::ops::Mul<Output = T>>(x: T) -> T { x * x }""",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    cuda = rs2cu.transpile(tmp_path, **options).cuda
    messages = {"add": "to add", "subtract": "to subtract", "multiply": "to multiply"}
    found = [name for name, text in (messages | {"debug": "debug to"}).items() if text in cuda]
    assert found == expected.split()
