"""Rules for the indexing that the tuning passes rewrite: counted loops, nests and stencils.

The numbers are small, so that most indices are in bounds and both copies of a loop get their turn.
Some come from the edges of their types, where a careless test ahead of the loop would wrap.
"""

from __future__ import annotations

from fuzz.generate.builder import INPUT_LEN, OUTPUT_LEN, Builder, Label, Rules, Variable
from fuzz.generate.types import NUMBERS, U64, Type

RULES = Rules()

_COUNTERS = ("usize", "usize", "u32", "i32", "i32", "u8", "i8", "i64")


def _small(b: Builder, ty: Type, count: int) -> str:
    """A number below `count`, which is seldom known at compile time."""
    if b.chance(0.25):
        return f"{b.rng.randrange(count)}{ty}"
    return f"(((input[{b.rng.randrange(INPUT_LEN)}] >> {b.rng.randrange(3)}) % {count}) as {ty})"


def _wild(b: Builder, ty: Type, count: int) -> str:
    if not b.risks(0.15):
        return _small(b, ty, count)
    edges = (f"{ty}::MAX - ", f"{ty}::MAX / 2 + ", f"{ty}::MIN + ", f"{ty}::MAX / 4 + ")
    return f"({b.pick(edges)}{_small(b, ty, 3)})" if b.chance(0.7) else b.expr(ty, 0)


def _index(b: Builder, ty: Type, counters: list[str], before: list[str]) -> str:
    """A sum of multiples of the counters. `before` gets the variables that it needs."""

    def fixed(count: int, of: Type = ty) -> str:
        name = b.fresh()
        before.append(f"let {name} = {_wild(b, of, count)};\n")
        return name

    terms = []
    for counter in counters:
        forms = ("@", "@", f"@ * {fixed(3)}", "2 * @", "(@ << 1)", f"({fixed(2)} + 6 - @)")
        terms.append(b.pick(forms).replace("@", counter))
    if b.chance(0.3):
        return f"{fixed(3, NUMBERS['usize'])} + ({' + '.join(terms)}) as usize"
    return f"({' + '.join([*terms, fixed(3)])}) as usize"


def _access(b: Builder, ty: Type, counters: list[str], source: str, before: list[str]) -> str:
    read, written = (_index(b, ty, counters, before) for _ in range(2))
    if not b.risks(0.5):
        source = "output"
    value = f"{source}[{read}]"
    if b.chance(0.2):
        name = b.fresh("f")
        before.append(f"fn {name}(data: &[u64], at: usize) -> u64 {{\ndata[at]\n}}\n")
        value = f"{name}({source}, {read})"
    text = f"let at = {written};\noutput[at] = output[at] * 3 + {value} + 1;\n"
    return f"if {counters[-1]} != {_small(b, ty, 3)} {{\n{text}}}\n" if b.chance(0.15) else text


def _loop(b: Builder, ty: Type, name: str, label: str, body: str, before: list[str]) -> str:
    """Up to 16 turns, in which `name` is `origin` and a little more. `body` sees the difference."""
    start, end, stride, origin = (b.fresh() for _ in range(4))
    is_far, count = b.chance(0.2), b.pick((4, 4, 7, 14))
    far = b.pick((f"{ty}::MAX - {count + 1}", f"{ty}::MIN", f"{ty}::MAX / 2 - 2"))
    before += [
        f"let {origin}: {ty} = {far if is_far else 0};\n",
        f"let {start} = {origin} + {_small(b, ty, 3)};\n",
        f"let {end} = {origin} + {_small(b, ty, count + 2)};\n",
        f"let {stride} = {_small(b, ty, 3)} + 1;\n",
    ]
    i = b.fresh()
    body = f"let {name} = {i} - {origin};\n{body}"
    if b.chance(0.3) and not is_far:
        if b.chance(0.7):
            test, step = f"{i} {b.pick(('<', '<', '<='))} {end}", f"{i} += {b.pick((stride, '1'))};"
            turn = f"{body}{step}\n" if "continue" not in body else f"{step}\n{body}"
            return f"let mut {i} = {start};\n{label}: while {test} {{\n{turn}}}\n"
        return f"let mut {i} = {end};\n{label}: while {i} > {start} {{\n{i} -= 1;\n{body}}}\n"
    if not is_far:
        # A range may start at a literal, which folds its first test, or straight from memory.
        start = b.pick((start, start, start, "0", _small(b, ty, 3)))
    strided = f".step_by({stride} as usize)"
    order = b.pick(("", "", "", ".rev()", ".step_by(2)", strided, strided))
    return f"{label}: for {i} in ({start}{b.pick(('..', '..', '..='))}{end}){order} {{\n{body}}}\n"


@RULES.add("slices", 6, "statement")
def counted_nest(b: Builder, depth: int) -> str | None:
    if not b.scope.has_output:
        return None
    ty, source = NUMBERS[b.pick(_COUNTERS)], b.fresh("s")
    before = [f"let {source} = &input[..{INPUT_LEN} - {_small(b, NUMBERS['usize'], 3)}];\n"]
    names = [b.fresh() for _ in range(b.pick((1, 1, 1, 2)))]
    labels = [Label(b.fresh("'l"), is_loop=True) for _ in names]
    counters, body = list(names), ""
    if b.chance(0.2):
        counters[0] = follower = b.fresh()
        amount = b.fresh()
        before.append(f"let mut {follower} = {_wild(b, ty, 3)};\n")
        before.append(f"let {amount} = {_wild(b, ty, 3)};\n")
        body = f"{follower} {b.pick('+++-')}= {amount};\n"
    parts = [body, _access(b, ty, counters, source, before)]
    if b.chance(0.3):
        with b.within(*(Variable(name, ty) for name in names), labels=(*b.scope.labels, *labels)):
            parts.append(b.statements(1, depth - 1))
    b.rng.shuffle(parts)
    body = "".join(f"{{\n{part}}}\n" for part in parts if part)
    for name, label in zip(names, labels, strict=True):
        body = _loop(b, ty, name, label.name, body, before)
    return f"{{\n{''.join(before)}{body}}}\n"


@RULES.add("slices", 3, "statement")
def stencil(b: Builder, depth: int) -> str | None:
    """Several checks in a row, with stores between them that a panic must leave behind."""
    if not b.scope.has_output:
        return None
    centre, row, usize = b.fresh(), b.fresh(), NUMBERS["usize"]
    reach = OUTPUT_LEN if b.risks(0.5) else OUTPUT_LEN - 12
    text = f"let mut {centre} = {_wild(b, usize, reach)} + 4;\n"
    text += f"let mut {row} = {_wild(b, usize, 4)};\n"
    for _ in range(b.rng.randint(2, 4)):
        to, of = (centre + b.pick(("", " + 1", " - 1", f" + {row}", f" - {row}")) for _ in "ab")
        text += f"output[{to}] += output[{of}] ^ {b.operand(U64, 0)};\n"
        if b.chance(0.3):
            text += b.pick((f"{centre} += 1;\n", f"{row} = (output[{of}] % 4) as usize;\n"))
        if b.chance(0.2):
            with b.within():
                text += f"{{\n{b.statements(1, depth - 1)}}}\n"
    return f"{{\n{text}}}\n"
