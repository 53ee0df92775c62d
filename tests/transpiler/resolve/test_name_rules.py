"""Each program's RESULT shows which definitions its names chose. rustc confirms every answer."""

import subprocess

import pytest

from support.resolving import resolver_for, value

PROGRAMS = {
    "renames and groups": (
        """mod a { pub mod b { pub const X: u32 = 1; pub const Y: u32 = 20; } }
        use a::{b::{self as c, X as Y}}; const RESULT: u32 = Y + c::Y;""",
        21,
    ),
    "self, super and crate": (
        """const X: u32 = 1;
        mod a { const X: u32 = 20;
            pub mod b { const X: u32 = 300;
                pub const R: u32 = self::X + super::X + super::super::X + crate::X; } }
        const RESULT: u32 = a::b::R;""",
        322,
    ),
    "one name in three namespaces": (
        """mod a { pub mod x { pub const V: u32 = 1; } pub const fn x() -> u32 { 20 }
            macro_rules! x_ { () => { 300 } } pub(crate) use x_ as x; }
        use a::x; const RESULT: u32 = x::V + x() + x!();""",
        321,
    ),
    "an import fills only the namespaces of its target": (
        """mod a { pub mod x {} } mod b { pub const fn x() -> u32 { 2 } }
        use a::x; use b::*; const RESULT: u32 = x();""",
        2,
    ),
    "an explicit name beats a glob": (
        """mod a { pub const X: u32 = 1; pub const Y: u32 = 10; } mod b { pub const Y: u32 = 20; }
        use a::*; use b::Y; const X: u32 = 2; const RESULT: u32 = X + Y;""",
        22,
    ),
    "a glob skips what is private": (
        """mod a { const X: u32 = 1; } mod b { pub const X: u32 = 2; }
        mod c { use crate::d::*; } mod d { pub const X: u32 = 3; }
        use a::*; use b::*; use c::*; const RESULT: u32 = X;""",
        2,
    ),
    "a glob of the parent takes private names and imports": (
        """mod a { pub const X: u32 = 1; } use a::*; const Y: u32 = 20;
        mod b { use super::*; pub const R: u32 = X + Y; } const RESULT: u32 = b::R;""",
        21,
    ),
    "restricted visibility": (
        """mod a { pub mod b { pub(super) const X: u32 = 1; pub(in crate::a) const Y: u32 = 10;
                pub(crate) const Z: u32 = 100; }
            pub use self::b::*; pub const R: u32 = X + Y; }
        mod c { pub const X: u32 = 2000; pub const Y: u32 = 20000; }
        use a::*; use c::*; const RESULT: u32 = R + X + Y + Z;""",
        22111,
    ),
    "a private name hides a glob from importers": (
        """mod a { pub use crate::b::*; const X: u32 = 1; } mod b { pub const X: u32 = 2; }
        mod c { pub const X: u32 = 3; } use a::*; use c::*; const RESULT: u32 = X;""",
        3,
    ),
    "globs in a cycle": (
        """mod a { pub use crate::b::*; pub const X: u32 = 1; }
        mod b { pub use crate::a::*; pub const Y: u32 = 20; }
        use a::*; use b::*; const RESULT: u32 = X + Y + a::Y + b::X;""",
        42,
    ),
    "a glob whose module comes from a later glob": (
        """use c::*; use b::*; use a::*;
        mod a { pub mod b { pub mod c { pub const X: u32 = 7; } } } const RESULT: u32 = X;""",
        7,
    ),
    "an import named like its own module": (
        "mod f { pub const fn f() -> u32 { 4 } } use f::f; const RESULT: u32 = f();",
        4,
    ),
    "variants": (
        """enum E { A = 1, B = 20, C = 300 } use E::*; use E::C as D;
        const RESULT: u32 = A as u32 + E::B as u32 + D as u32;""",
        321,
    ),
    "the user's names shadow the prelude": (
        """enum E { None = 5 } use E::*; const fn drop() -> u32 { 10 }
        const RESULT: u32 = None as u32 + drop();""",
        15,
    ),
    "a module shadows a crate of the library": (
        """mod outer { pub mod half { pub const X: u32 = 3; } } use outer::*; use half::X;
        const RESULT: u32 = X;""",
        3,
    ),
    "a block sees outwards and an inner glob wins": (
        """const X: u32 = 1; const Y: u32 = 10; mod a { pub const Y: u32 = 20; }
        const RESULT: u32 = { const Z: u32 = 300; { use a::*; X + Y + Z + self::Y } };""",
        331,
    ),
    "a module in a block": (
        """const X: u32 = 1;
        const RESULT: u32 = { const X: u32 = 20; mod m { pub const R: u32 = super::X; } m::R + X };
        """,
        21,
    ),
    "extern crate self": (
        """extern crate self as me; const X: u32 = 6;
        mod a { pub const R: u32 = me::X + ::me::X; } const RESULT: u32 = a::R;""",
        12,
    ),
    "macros shadow in textual order": (
        """macro_rules! m { () => { 1 } } const A: u32 = m!();
        mod inner { pub const B: u32 = m!(); macro_rules! m { () => { 9 } } }
        const C: u32 = m!();
        macro_rules! m { () => { 2 } }
        const RESULT: u32 = A + inner::B * 10 + C * 100 + m!() * 1000;
        """,
        2111,
    ),
    "macros shadow within a block": (
        """macro_rules! m { () => { 1 } }
        const RESULT: u32 = { const A: u32 = m!(); macro_rules! m { () => { 20 } }
            const fn b() -> u32 { { 0 + m!() } } macro_rules! m { () => { 300 } } A + b() + m!() };
        macro_rules! m { () => { 4000 } }""",
        321,
    ),
    "a macro's body finds macros at the call": (
        """macro_rules! outer { () => { 0 + inner!() } } macro_rules! inner { () => { 1 } }
        const A: u32 = outer!(); macro_rules! inner { () => { 20 } }
        const B: u32 = { outer!() }; macro_rules! inner { () => { 300 } }
        const RESULT: u32 = A + B;""",
        21,
    ),
    "one argument between two definitions": (
        """macro_rules! both { ($e:expr) => { { macro_rules! op { () => { 1 } } const A: u32 = $e;
            macro_rules! op { () => { 20 } } A + $e } } }
        const RESULT: u32 = both!(op!());""",
        21,
    ),
    "a later definition does not hide a standard macro": (
        """const RESULT: u32 = line!(); macro_rules! line { () => { 50 } }""",
        1,
    ),
    "macro_use on modules": (
        """macro_rules! m { () => { 1 } } const A: u32 = m!();
        #[macro_use] mod a { #[macro_use] mod b { macro_rules! m { () => { 20 } } } }
        mod c { pub const R: u32 = m!(); } const RESULT: u32 = A + c::R;""",
        21,
    ),
    "macro_export": (
        """const RESULT: u32 = m!() + a::R;
        mod a { use crate::m as n; pub const R: u32 = n!() + crate::m!(); }
        mod b { pub const X: u32 = 5;
            #[macro_export] macro_rules! m { () => { $crate::b::X } } }""",
        15,
    ),
    "a macro by path takes the definition at its use": (
        """mod a { macro_rules! m { () => { 1 } } pub(crate) use m as first;
            macro_rules! m { () => { 20 } } pub(crate) use m; }
        use a::*; const RESULT: u32 = a::first!() + m!();""",
        21,
    ),
    "item macros make items, modules and macros": (
        """macro_rules! make { ($m:ident, $v:expr) => { macro_rules! $m { () => {
            pub mod made { pub const X: u32 = $v; } } } } }
        make!(again, 8); again!(); use made::*; const RESULT: u32 = X;""",
        8,
    ),
    "an item macro that a later one provides": (
        """inner::first!();
        macro_rules! second { () => { mod inner {
            macro_rules! first { () => { const RESULT: u32 = 3; } } pub(crate) use first; } } }
        second!();""",
        3,
    ),
    "modules whose item macros come from each other": (
        """mod a { macro_rules! x { () => { pub const X: u32 = 1; } } pub(crate) use x;
            crate::b::y!(); }
        mod b { macro_rules! y { () => { pub const Y: u32 = 20; } } pub(crate) use y;
            use crate::a::*; x!(); }
        const RESULT: u32 = a::Y + b::X;""",
        21,
    ),
    "a statement macro declares items for the whole block": (
        """macro_rules! declare { ($n:ident) => { const $n: u32 = 2; } } const X: u32 = 1;
        const RESULT: u32 = { const Y: u32 = X; declare!(X); Y };""",
        2,
    ),
    "cfg": (
        """#[cfg(test)] const RESULT: u32 = 1; #[cfg(debug_assertions)] const RESULT: u32 = 2;
        #[cfg(all(target_pointer_width = "64", target_endian = "little"))]
        const RESULT: u32 = 3;""",
        3,
    ),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_result(name):
    source, expected = PROGRAMS[name]
    assert value(resolver_for(source)) == expected


@pytest.mark.parametrize("name", PROGRAMS)
def test_result_after_listing_the_items(name):
    source, expected = PROGRAMS[name]
    resolver = resolver_for(source)
    assert "RESULT" in [item.name for item in resolver.user_items()]
    assert resolver.problems() == []
    assert value(resolver) == expected


@pytest.mark.parametrize("name", PROGRAMS)
def test_rustc_agrees(name, rustc, tmp_path):
    source, expected = PROGRAMS[name]
    (tmp_path / "case.rs").write_text(f"{source}\nconst _: () = assert!(RESULT == {expected});")
    command = [rustc, "-O", "--edition=2021", "--crate-type=lib", "--emit=metadata", "case.rs"]
    done = subprocess.run([*command, "-Awarnings"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
