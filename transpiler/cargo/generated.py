"""Rust source that stands in for what the build scripts of typenum and crunchy write.

It offers the same names and macro syntax as theirs, and is written to be quick to parse.
"""

from __future__ import annotations

from collections.abc import Collection

_TYPENUM_OPERATORS = (
    {"==": "Eq", "!=": "NotEq", "<=": "LeEq", ">=": "GrEq", "<": "Le", ">": "Gr"},
    {"|": "Or"},
    {"^": "Xor"},
    {"&": "And"},
    {"<<": "Shleft", ">>": "Shright"},
    {"+": "Sum", "-": "Diff"},
    {"*": "Prod", "/": "Quot", "%": "Mod"},
)
"""The operators of `op!` and their type aliases, from the lowest precedence to the highest."""

_TYPENUM_FUNCTIONS = {
    **{"cmp": "Compare", "pow": "Exp", "min": "Minimum", "max": "Maximum", "gcd": "Gcf"},
    **{"sqr": "Square", "sqrt": "Sqrt", "abs": "AbsVal", "cube": "Cube", "log2": "Log2"},
}
_TYPENUM_NUMBERS = sorted({*range(1025), *(2**n for n in range(64)), *(10**n for n in range(20))})

_OP_RULES = """
    (@operand $stack:tt ($($inner:tt)*) $($rest:tt)*) => {
        $crate::op!(@operator $stack ($crate::op!($($inner)*)) $($rest)*)
    };
    (@operand $stack:tt $name:ident $($rest:tt)*) => {
        $crate::op!(@operator $stack ($name) $($rest)*)
    };
    (@operator [] ($value:ty)) => { $value };
    (@operator [($level:tt $alias:ident $left:ty) $($below:tt)*] ($right:ty)) => {
        $crate::op!(@operator [$($below)*] ($crate::$alias<$left, $right>))
    };
    (@call $alias:ident [$($first:tt)*]) => { $crate::$alias<$crate::op!($($first)*)> };
    (@call $alias:ident [$($first:tt)*] , $($second:tt)*) => {
        $crate::$alias<$crate::op!($($first)*), $crate::op!($($second)*)>
    };
    (@call $alias:ident [$($first:tt)*] $next:tt $($rest:tt)*) => {
        $crate::op!(@call $alias [$($first)* $next] $($rest)*)
    };
    (@ $($rest:tt)*) => { compile_error!("`op!` takes an expression of type-level numbers") };
    ($($expression:tt)*) => { $crate::op!(@operand [] $($expression)*) };
"""

_UNROLL_RULES = """
    (for $i:ident in 0..0 $body:block) => {};
    (for $i:ident in 0..$to:tt {$($body:tt)*}) => {
        { $crate::unroll!(@repeat $to (0) $i {$($body)*}); }
    };
    (for $i:ident in $from:tt..$to:tt {$($body:tt)*}) => {
        { $crate::unroll!(@repeat $to (0) $i { if $i >= $from {$($body)*} }); }
    };
    (for $i:ident in ($from:tt..$to:tt) $body:tt) => {
        $crate::unroll!(for $i in $from..$to $body)
    };
    (for $i:ident in ($from:tt..$to:tt).step_by($stride:expr) $body:tt) => {
        $crate::unroll!(for $i < $to in ($from..$to).step_by($stride) $body)
    };
    (for $i:ident < $limit:tt in ($from:tt..$to:tt).step_by($stride:expr) {$($body:tt)*}) => {{
        let (stride, from): (usize, usize) = ($stride, $from);
        let to = from + ($to - from) / stride;
        $crate::unroll!(for counter < $limit in from..to {
            let $i: usize = from + (counter - from) * stride;
            $($body)*
        });
    }};
    (for $i:ident < $limit:tt in $from:tt..$to:tt $body:block) => {{
        let (from, to): (usize, usize) = ($from, $to);
        assert!(to <= $limit, "the range of `unroll!` ends above its limit");
        $crate::unroll!(@repeat $limit (0) $i { if from <= $i && $i < to { $body } });
    }};
    (@each $base:tt $i:ident $body:block $($offset:tt)*) => {
        $({ const $i: usize = $base + $offset; $body })*
    };
"""
_UNROLL_RUN = 32


def typenum_files(features: Collection[str]) -> dict[str, str]:
    aliases = ["pub type True = B1; pub type False = B0; pub type U0 = UTerm;"]
    known = {*_TYPENUM_NUMBERS}

    def unsigned(number: int) -> str:
        half = number // 2
        return f"UInt<{f'U{half}' if half in known else unsigned(half)}, B{number % 2}>"

    for n in _TYPENUM_NUMBERS[1:]:
        aliases.append(f"pub type U{n} = {unsigned(n)};")
        if n < 2**63:
            aliases += [f"pub type P{n} = PInt<U{n}>;", f"pub type N{n} = NInt<U{n}>;"]
    imports = "use crate::int::{NInt, PInt}; use crate::uint::{UInt, UTerm};"
    imports += "pub use crate::bit::{B0, B1}; pub use crate::int::Z0;"
    mappings = [
        "pub type U<const N: usize> = <Const<N> as ToUInt>::Output;",
        "pub struct Const<const N: usize>; pub trait ToUInt { type Output; }",
        *(f"impl ToUInt for Const<{n}> {{ type Output = crate::U{n}; }}" for n in _TYPENUM_NUMBERS),
    ]
    return {
        "consts.rs": '#[path = "numbers.rs"] pub mod consts;',
        "numbers.rs": "\n".join([imports, *aliases]),
        "generic_const_mappings.rs": '#[path = "mappings.rs"] pub mod generic_const_mappings;',
        "mappings.rs": "\n".join(mappings),
        "op.rs": _op_macro(),
    }


def _op_macro() -> str:
    """Write an operator-precedence parser, whose stack holds each pending left operand."""
    rules = [
        f"(@operand $stack:tt {name}($($arguments:tt)*) $($rest:tt)*) => {{ $crate::op!("
        f"@operator $stack ($crate::op!(@call {alias} [] $($arguments)*)) $($rest)*) }};"
        for name, alias in _TYPENUM_FUNCTIONS.items()
    ]
    for level, operators in enumerate(_TYPENUM_OPERATORS):
        for sign, alias in operators.items():
            rules += [
                f"(@operator [({tighter} $alias:ident $left:ty) $($below:tt)*] ($right:ty) {sign} "
                "$($rest:tt)*) => { $crate::op!(@operator [$($below)*] "
                f"($crate::$alias<$left, $right>) {sign} $($rest)*) }};"
                for tighter in range(level, len(_TYPENUM_OPERATORS))
            ]
            rules.append(
                f"(@operator [$($below:tt)*] ($left:ty) {sign} $($rest:tt)*) => "
                f"{{ $crate::op!(@operand [({level} {alias} $left) $($below)*] $($rest)*) }};"
            )
    return _exported("op", [*rules, _OP_RULES])


def crunchy_files(features: Collection[str]) -> dict[str, str]:
    limits = [int(name[6:]) for name in features if name[6:].isdigit() and name[:6] == "limit_"]
    rules = [_UNROLL_RULES]
    for count in range(max([64, *limits]) + 1):
        offsets = " ".join(map(str, range(min(count, _UNROLL_RUN))))
        calls = f"$crate::unroll!(@each $base $i $body {offsets});"
        if count > _UNROLL_RUN:
            rest = f"{count - _UNROLL_RUN} ($base + {_UNROLL_RUN})"
            calls = f"$crate::unroll!(@repeat {_UNROLL_RUN} $base $i $body);"
            calls += f" $crate::unroll!(@repeat {rest} $i $body);"
        rules.append(f"(@repeat {count} $base:tt $i:ident $body:block) => {{ {calls} }};")
    return {"lib.rs": _exported("unroll", rules)}


def _exported(name: str, rules: list[str]) -> str:
    return "\n".join(["#[macro_export]", f"macro_rules! {name} {{", *rules, "}"])
