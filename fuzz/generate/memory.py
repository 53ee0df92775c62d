"""Rules for statements about memory: indexing in loops, raw pointers, methods and drops."""

from __future__ import annotations

from fuzz.generate.builder import INPUT_LEN, OUTPUT_LEN, Builder, Label, Rules, Variable
from fuzz.generate.types import U64, USIZE

RULES = Rules()


@RULES.add("slices", 3, "statement")
def affine_loop(b: Builder, depth: int) -> str | None:
    """The loop that an optimiser wants to take checks out of. It may run off either slice."""
    if not b.scope.has_output:
        return None
    source, base, index = b.fresh("s"), Variable(b.fresh(), USIZE), Variable(b.fresh(), USIZE)
    cut, count = (3, 6) if b.risks(0.6) else (1, 3)
    text = f"let {source} = &input[..{INPUT_LEN} - {b.expr(USIZE, 0)} % {cut}];\n"
    text += f"let {base} = {b.expr(USIZE, 0)}" + (";\n" if b.risks(0.1) else " % 4;\n")
    bounds = f"(0{b.pick(('..', '..='))}{b.expr(USIZE, 0)} % {count})"
    label = Label(b.fresh("'l"), is_loop=True)
    offset = OUTPUT_LEN - (8 if b.risks(0.3) else 12)
    read = b.pick((f"{base} + {index}", f"{index} * 2 + {base}", f"{base} + 2 - {index}"))
    with b.within(base, index, labels=(*b.scope.labels, label)):
        body = b.statements(b.rng.randint(0, 1), depth - 1)
    store = f"output[{offset} + {index} * 2] += {source}[{read}]"
    if b.chance(0.5):
        store += f" ^ {b.operand(U64, 0)}"
    order = b.pick(("", "", ".rev()", ".step_by(2)"))
    return f"{text}{label.name}: for {index} in {bounds}{order} {{\n{store};\n{body}}}\n"


@RULES.add("references", 1, "statement")
def through_pointers(b: Builder, depth: int) -> str | None:
    """Two pointers that may be the same, so a store through one must be seen through the other."""
    root = b.variable("array", mutable=True)
    if root is None or not b.scope.has_output:
        return None
    start, first, second = (b.fresh("p") for _ in range(3))
    with b.within(variables=b.hiding([root.name])):
        text = f"let {start} = {root}.as_mut_ptr();\n"
        for name in (first, second):
            text += f"let {name} = {start}.add({b.expr(USIZE, 0)} % {root.type.size});\n"
        store = b.pick((f"*{second} = $t;\n", f"{second}.write($t);\n"))
        text += b.note(
            f"(*{first}, {{\n{b.fill(store, root.type.parts[0], depth - 1)}*{first}\n}})"
        )
    return f"unsafe {{\n{text}}}\n"


@RULES.add("traits", 2, "statement")
def method_on_place(b: Builder, depth: int) -> str | None:
    """The receiver is borrowed in two phases, so the argument may still read it."""
    root = b.variable(mutable=True)
    if root is None:
        return None
    with b.within(variables=b.frozen()):
        place, ty = b.place(root, 0)
        if ty.kind not in ("int", "float", "param"):
            return None
        return f"{place}.absorb({b.operand(ty, depth)});\n"


@RULES.add("drops", 3, "statement")
def guard(b: Builder, depth: int) -> str | None:
    """Each adds its number to `log` when it is dropped, by whatever way its scope ends."""
    if not b.scope.has_output:
        return None
    name, made = b.fresh("g"), f"Guard(log, {b.rng.randrange(1000)})"
    forms = (
        *[f"let {name} = {made};\n"] * 3,
        f"let _ = {made};\n",
        f"let {name} = ({made}, Guard(log, 1));\n",
        f"let mut {name} = {made};\n{name} = Guard(log, 2);\n",
        f"let {name} = {made};\ndrop({name});\n",
        f"let {name} = if $B {{ Some({made}) }} else {{ None }};\n",
    )
    return b.fill(b.pick(forms), U64, depth - 1) + b.note("log.get()")
