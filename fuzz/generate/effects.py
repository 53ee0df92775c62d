"""Rules that record how often, and in what order, guards and the library run the user's code."""

from __future__ import annotations

import re

from fuzz.generate.builder import Builder, Rules
from fuzz.generate.types import USIZE

RULES = Rules()

_ALTERNATIVES = (
    ("(a, b)", "(x, _) | (_, x)"),
    ("[a, b, a ^ b]", "[x, ..] | [.., x] | [_, x, _]"),
    ("((a, b), a > b)", "((x, _) | (_, x), true | _)"),
    ("(a.checked_sub(b), b)", "(Some(x), _) | (None, x) | (_, x @ 0..=99)"),
    ("(a, (b, a))", "(x, (0..=9 | 5.., _)) | (_, (x, _) | (_, x))"),
)

_SOURCES = (
    "input[..#].iter().copied()",
    "(0..# as u64)",
    "(1..=# as u64)",
    "[3u64, 8, 5].into_iter()",
)
_REVERSIBLE = (
    *(".map(|x| seen(x) ^ 1)", ".inspect(|&x| { seen(x); })", ".filter(|&x| seen(x) & 1 == 0)"),
    *(".filter_map(|x| seen(x).checked_sub(2))", ".flat_map(|x| [seen(x), 1])", ".fuse()"),
    *(".chain([2, 9].into_iter().map(seen))", ".rev()", ".peekable()"),
)
_FORWARD = (
    *(".skip(#)", ".take(#)", ".step_by(# + 1)", ".enumerate().map(|(i, x)| x ^ i as u64)"),
    *(".take_while(|&x| seen(x) != 2)", ".skip_while(|&x| seen(x) & 1 == 1)"),
    *(".map_while(|x| seen(x).checked_sub(1))", ".scan(0, |s, x| { *s ^= seen(x); Some(*s) })"),
)
_STEPS = ("next()", "nth(#)", "find(|&x| x > 3)", "position(|x| x & 3 == 0)", "any(|x| x == 2)")
_CONSUMERS = ("count()", "last()", "max()", "fold(0, mix)", "min_by_key(|&x| seen(x) & 3)")
_SEEN = (
    "let calls = &Cell::new(0);\nlet seen = |x: u64| {\ncalls.set(mix(calls.get(), x));\nx\n};\n"
)


@RULES.add("effects", 1, "statement")
def guarded_alternatives(b: Builder, depth: int) -> str | None:
    """The guard runs once for each alternative that matches, until it holds."""
    if not b.scope.has_output:
        return None
    scrutinee, pattern = b.pick(_ALTERNATIVES)
    text = f"let (a, b) = ({b.expr(USIZE, 0)} as u64, {b.expr(USIZE, 0)} as u64);\n"
    guard = f"seen(x) % {b.rng.randint(2, 5)} == 1"
    text += b.note(f"match {scrutinee} {{\n{pattern} if {guard} => x,\n_ => 0,\n}}")
    return f"{{\n{_SEEN}{text}{b.note('calls.get()')}}}\n"


@RULES.add("effects", 1, "statement")
def observed_chain(b: Builder, depth: int) -> str | None:
    """Size hints, and the calls of closures. `zip` is left out: core varies its calls by type."""
    if not b.scope.has_output:
        return None

    def counted(text: str) -> str:
        return re.sub("#", lambda _: f"({b.expr(USIZE, 0)} % 5)", text)

    adapters = [b.pick(each) for each in (_REVERSIBLE, _REVERSIBLE + _FORWARD)]
    text = counted(f"let mut it = {b.pick(_SOURCES)}.map(seen){''.join(adapters)};\n")
    for call in (b.pick(_STEPS), "size_hint()", b.pick(_CONSUMERS))[b.rng.randrange(2) :]:
        text += b.note(counted(f"it.{call}"))
    return f"{{\n{_SEEN}{text}{b.note('calls.get()')}}}\n"
