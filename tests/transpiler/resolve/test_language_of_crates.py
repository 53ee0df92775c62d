"""Corners of the language that popular crates depend on, and crates that are only named."""

import pickle

import pytest

import rs2cu
from support.cargo import app, launched, package, stored
from support.oracle import assert_matches_rustc, needs_rustc
from support.resolving import write_tree

CORNERS = """
mod macros {
    #![macro_use]
    mod deeper { #![cfg_attr(all(), macro_use)] macro_rules! seven { () => { 7 }; } }
}

trait Holds {}
impl<T: ?Sized> Holds for T {}
macro_rules! unit { () => { () }; }

// If an impl for the value were lost, the one for a reference would be called.
trait Value { fn value(self) -> u64; }
struct S<const N: u8>;
impl<const N: u8> Value for &S<N> { fn value(self) -> u64 { 0 } }
macro_rules! by_value {
    ($n:literal $($clause:tt)*) => {
        impl Value for S<$n> where $($clause)* { fn value(self) -> u64 { $n } }
    };
}
impl Value for S<1> where (): Holds { fn value(self) -> u64 { 1 } }
impl Value for S<2> where u8: Holds, fn(u8, u8) -> (): Holds, { fn value(self) -> u64 { 2 } }
by_value!(3 unit!(): Holds, ((), ()): Holds);
by_value!(4 for<'a> unsafe extern "C" fn(&'a u8): Holds + Copy);
struct Tagged(u64) where (): Holds;
fn bounded<T>(x: T) -> T where (T): Copy, (): Sized { x }

trait Inner { type Output; fn inner(self) -> Self::Output; }
trait Outer { type Output; fn outer(self) -> Self::Output; }
impl Inner for u64 { type Output = u8; fn inner(self) -> u8 { self as u8 } }
impl<A: Inner> Outer for A {
    type Output = (A::Output, u64);
    fn outer(self) -> Self::Output { (self.inner(), 5) }
}

trait Group { type Scalar; }
trait Ext<T>: Group { fn ext() -> u64 { size_of::<T>() as u64 } }
trait Comb: Group { fn comb() -> u64; }
impl<P: Ext<(P, Self::Scalar)>> Comb for P { fn comb() -> u64 { P::ext() } }
impl Group for u8 { type Scalar = u8; }
impl Ext<(u8, u8)> for u8 {}

trait Family { type Of<T>; }
impl Family for u8 { type Of<T> = [T; 2]; }
fn second<F: Family<Of<u64> = [u64; 2]> + Family<Of<u8>: Copy>>(x: F::Of<u64>) -> u64 { x[1] }

struct Sum(u64);
impl core::hash::Hasher for Sum {
    fn finish(&self) -> u64 { self.0 }
    fn write(&mut self, bytes: &[u8]) { self.0 = self.0 * 3 + bytes[0] as u64 }
}

#[kernel]
pub fn run(input: &[u64], o: &mut [u64]) {
    o[0] = seven!() + bounded(Tagged(input[0]).0);
    o[1] = S::<1>.value() + S::<2>.value() * 10 + S::<3>.value() * 100 + S::<4>.value() * 1000;
    o[2] = input[0].outer().0 as u64 + input[0].outer().1;
    o[3] = u8::comb() + second::<u8>([1, 20]);
    let mut sum = Sum(0);
    core::hash::Hash::hash(&(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, input[0]), &mut sum);
    o[4] = sum.0;
    o[5] = option_env!("RS2CU_NEVER_SET").map_or(9, str::len) as u64;
}
"""


def loose(expression, items, is_const=True):
    source = app(expression, items, is_const=is_const)["app/src/lib.rs"]
    return rs2cu.load_source(source, device="cpu")


@needs_rustc
def test_corners_match_rustc(device):
    assert_matches_rustc(CORNERS, [300], device=device)


def test_a_file_may_start_with_macro_use(tmp_path):
    files = app("seven!()", "mod macros;")
    files["app/src/macros.rs"] = "//! Macros.\n#![macro_use]\nmacro_rules! seven { () => { 7 } }"
    assert stored(write_tree(tmp_path, files) / "app") == 7


EDITIONS = """
pub struct Noisy<'a>(pub &'a core::cell::Cell<u64>, pub u64);
impl Drop for Noisy<'_> { fn drop(&mut self) { self.0.set(self.0.get() * 10 + self.1) } }
#[macro_export] macro_rules! is_one { ($p:pat) => { 1 }; ($p:pat_param | $q:pat) => { 2 }; }
#[macro_export] macro_rules! item_size { () => { size_of_val(&[1u8].into_iter().next()) }; }
#[macro_export] macro_rules! captured { () => {{
    let pair = (1u8, 2u64);
    size_of_val(&move || pair.0)
}}; }
#[macro_export] macro_rules! drop_order { () => {{
    let log = core::cell::Cell::new(0);
    let _ = { let _local = $crate::Noisy(&log, 1); $crate::Noisy(&log, 2).1 };
    log.get()
}}; }
"""


@pytest.mark.parametrize(
    ("theirs", "ours", "expected"), [("2018", "2024", 2_8_16_12), ("2024", "2018", 1_2_01_21)]
)
def test_an_expansion_has_the_edition_of_its_macro(tmp_path, theirs, ours, expected):
    expression = (
        "m::is_one!(1 | 2) * 100000 + m::item_size!() * 10000 + m::captured!() * 100"
        " + m::drop_order!() as usize"
    )
    dependencies = {"m": {"path": "../m"}}
    files = app(expression, is_const=False, package={"edition": ours}, dependencies=dependencies)
    files |= package("m", "m", code=EDITIONS, package={"edition": theirs})
    assert launched(write_tree(tmp_path, files) / "app") == expected


def test_included_files_are_those_of_the_load(tmp_path, monkeypatch):
    source = app('include_bytes!("n.bin")[0] + include!(concat!("m", ".rs"))')["app/src/lib.rs"]
    modules = []
    for name, number in (("a", 1), ("b", 2)):
        files = {"k.rs": source, "n.bin": str(number), "m.rs": str(number * 10)}
        monkeypatch.chdir(write_tree(tmp_path / name, files))
        modules.append(rs2cu.load("k.rs", device="cpu"))
        (tmp_path / name / "n.bin").unlink()
    monkeypatch.chdir(tmp_path)
    assert [stored(module) for module in modules] == [ord("1") + 10, ord("2") + 20]
    assert stored(pickle.loads(pickle.dumps(modules[0]))) == ord("1") + 10


def test_variables_of_the_process_are_read_and_pickled(monkeypatch):
    expression = 'match option_env!("RS2CU_LANES") { Some(text) => text.len() + 1, None => 9 }'
    monkeypatch.setenv("RS2CU_LANES", "")
    assert stored(loose(expression, "")) == 1
    monkeypatch.setenv("RS2CU_LANES", 'a"b')
    data = pickle.dumps(loose(expression + ' + env!("RS2CU_LANES").len()', ""))
    monkeypatch.delenv("RS2CU_LANES")
    assert stored(loose(expression, "")) == 9
    assert stored(pickle.loads(data)) == 7


NAMED = """
use serde::{Deserialize, Serialize};
trait Source: Copy + Serialize + for<'de> Deserialize<'de> { type Word; const N: u64; }
trait Plain: Copy + serde::Serialize {}
impl<T: Copy + Serialize> Plain for T {}
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Counter<T>(T);
impl<T: Copy + Serialize> Source for Counter<T> { type Word = T; const N: u64 = 5; }
const fn size<S: Source + Plain>() -> u64 where S::Word: Serialize {
    S::N + size_of::<S::Word>() as u64
}
fn save<S: Source>(source: S) -> u64 { source.serialize() }
"""
SERDE = """
pub use serde_derive::{Deserialize, Serialize};
pub trait Serialize { fn serialize(&self) -> u64 { 0 } }
pub trait Deserialize<'de> {}
impl Serialize for u16 {}
"""


@pytest.mark.parametrize("has_source", [False, True])
def test_a_crate_that_is_only_named_blocks_nothing(tmp_path, has_source):
    def load(folder, expression):
        serde = {"path": "../serde"} if has_source else "1"
        files = app(expression, NAMED, is_const=False, dependencies={"serde": serde})
        files |= package("serde", "serde", code=SERDE, dependencies={"serde_derive": "1"})
        return write_tree(tmp_path / folder, files) / "app"

    assert stored(load("named", "size::<Counter<u16>>()")) == 7
    with pytest.raises(rs2cu.CompileError, match=r"procedural macro|crate `serde`") as raised:
        stored(load("called", "save(Counter(1u16))"))
    assert raised.value.status == "unsupported"


VALUE = """
trait Value { fn value(self) -> u64; }
struct S;
impl Value for &S { fn value(self) -> u64 { 1 } }
"""
UNREAD = {
    "syntax": "impl\nValue\nfor S\nwhere ? { fn value(self) -> u64 { 7 } }",
    "nightly syntax": "impl const Value for S { fn value(self) -> u64 { 7 } }",
    "blanket": "impl<T: Sized> Value for T where ? { fn value(self) -> u64 { 7 } }",
    "inherent": "impl\nS where ? {\nfn value(self) -> u64 { 7 } }",
    "macro": "other::wrap! { impl Value for S { fn value(self) -> u64 { 7 } } }",
    "member macro": "impl S { other::wrap! { fn value(self) -> u64 { 7 } } }",
    "unknown bound": "impl<T: other::Trait> Value for T { fn value(self) -> u64 { 7 } }",
}


@pytest.mark.parametrize("item", UNREAD.values(), ids=UNREAD)
def test_an_unread_impl_is_never_passed_over(item):
    with pytest.raises(rs2cu.CompileError) as raised:
        stored(loose("S.value()", VALUE + item, is_const=False))
    assert 5 <= raised.value.line <= 5 + item.count("\n")


def test_an_unread_impl_for_another_type_or_trait_is_harmless(tmp_path):
    host = "struct Host; impl Value for Host where ? {} other::wrap! { impl Send for S {} }"
    files = app("S.value()", VALUE + host, is_const=False)
    assert launched(write_tree(tmp_path, files) / "app") == 1


def test_a_faulty_import_still_shadows_a_glob():
    items = (
        "mod a { pub const N: u8 = 1; } mod b { pub const N: u8 = 2; }\nuse a::*;\nuse b::{N,,};"
    )
    with pytest.raises(rs2cu.CompileError) as raised:
        stored(loose("N", items))
    assert raised.value.line == 3
