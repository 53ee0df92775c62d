"""Rules for aggregates, control flow as a value, side effects within expressions, and calls."""

from __future__ import annotations

from fuzz.generate import patterns, types
from fuzz.generate.builder import Builder, Label, Rules, Variable
from fuzz.generate.types import BOOL, PARAM, U8, USIZE, Type

RULES = Rules()


@RULES.add("aggregates", 14, "tuple", "array", "pair", "option", "result", "shape", "level")
def built(b: Builder, ty: Type, depth: int) -> str:
    return b.build(ty, depth)


@RULES.add("aggregates", 5, "array")
def array(b: Builder, ty: Type, depth: int) -> str:
    element = ty.parts[0]
    match b.rng.randrange(3):
        case 0:
            return f"[{b.expr(element, depth)}; {ty.size}]"
        case 1:
            function = closure(b, (USIZE,), element, depth)
            return f"core::array::from_fn::<_, {ty.size}, _>({function})"
    source = b.scalar()
    before = b.expr(types.array_of(source, ty.size), depth)
    return f"{before}.map({closure(b, (source,), element, depth)})"


@RULES.add("aggregates", 5, "pair")
def pair(b: Builder, ty: Type, depth: int) -> str:
    if all(part.kind in ("int", "float") for part in ty.parts) and b.chance(0.6):
        return b.fill("($T + $t)", ty, depth)
    return f"(Pair {{ a: {b.expr(ty.parts[0], depth)}, ..{b.expr(ty, depth)} }})"


@RULES.add("aggregates", 6)
def part_of_variable(b: Builder, ty: Type, depth: int) -> str | None:
    holders = [variable for variable in b.scope.variables if ty in variable.type.parts]
    if not holders:
        return None
    holder = b.pick(holders)
    return _part(b, str(holder), holder.type, ty, depth)


@RULES.add("aggregates", 1)
def part_of_temporary(b: Builder, ty: Type, depth: int) -> str | None:
    other = b.scalar()
    holders = (types.array_of(ty, 2), types.tuple_of(other, ty), types.generic("Option", ty))
    holder = b.pick((*holders, types.generic("Result", ty, other)))
    return _part(b, b.expr(holder, depth), holder, ty, depth)


def _part(b: Builder, value: str, holder: Type, ty: Type, depth: int) -> str | None:
    if holder.kind == "array":
        return f"{value}[{b.index(holder.size, depth)}]"
    if names := [name for name, part in types.fields(holder) if part == ty]:
        return f"{value}.{b.pick(names)}"
    if holder.kind == "shape" or holder.parts[0] != ty:
        return None
    if holder.kind == "option" and b.risks(0.4):
        return value + b.pick((".unwrap()", '.expect("no value")'))
    return f"{value}.unwrap_or({b.operand(ty, depth)})"


@RULES.add("methods", 8, "option")
def option_method(b: Builder, ty: Type, depth: int) -> str:
    inner, source = ty.parts[0], b.scalar()
    match b.rng.randrange(5):
        case 0:
            return b.fill(f"$T.{b.pick(('or', 'xor'))}($t)", ty, depth)
        case 1:
            return b.fill("$B.then_some($T)", inner, depth)
        case 2:
            return f"{b.expr(BOOL, depth)}.then({closure(b, (), inner, depth)})"
    method, result = b.pick((("map", inner), ("and_then", ty)))
    before = b.expr(types.generic("Option", source), depth)
    return f"{before}.{method}({closure(b, (source,), result, depth)})"


@RULES.add("control", 3)
def if_value(b: Builder, ty: Type, depth: int) -> str:
    return b.fill("(if $B { $T } else { $t })", ty, depth)


@RULES.add("patterns", 2)
def match_value(b: Builder, ty: Type, depth: int) -> str:
    subject = b.any_type()
    text = f"(match {b.expr(subject, depth)} {{\n"
    for pattern, bound in patterns.arms(b, subject, depth):
        with b.within(*bound):
            text += f"{pattern} => {b.expr(ty, depth)},\n"
    return text + "})"


@RULES.add("patterns", 2, "bool")
def matches(b: Builder, ty: Type, depth: int) -> str:
    subject = b.any_type()
    return f"matches!({b.expr(subject, depth)}, {patterns.refutable(b, subject, [])})"


@RULES.add("control", 1)
def labelled_block(b: Builder, ty: Type, depth: int) -> str:
    label = Label(b.fresh("'b"), is_loop=False, value=ty)
    with b.within(labels=(*b.scope.labels, label)):
        text = b.statements(1, depth)
        text += b.fill(f"if $B {{ break {label.name} $T; }}\n$T", ty, depth)
    return f"({label.name}: {{\n{text}\n}})"


@RULES.add("control", 1)
def loop_value(b: Builder, ty: Type, depth: int) -> str | None:
    if b.budget <= 0:
        return None
    label, count = Label(b.fresh("'l"), is_loop=True, value=ty), Variable(b.fresh(), U8)
    with b.within(count):
        leave = f"if {count} > {b.rng.randrange(4)} {{ break {label.name} $T; }}\n"
        with b.within(labels=(*b.scope.labels, Label(label.name, is_loop=False, value=ty))):
            leave = b.fill(leave, ty, depth)
        body = b.block(depth, labels=(*b.scope.labels, label))
    return (
        f"({{\nlet mut {count} = 0u8;\n{label.name}: loop {{\n{count} += 1;\n{leave}{body}}}\n}})"
    )


@RULES.add("effects", 1)
def block_value(b: Builder, ty: Type, depth: int) -> str:
    with b.within():
        return f"({{\n{b.statements(b.rng.randint(1, 2), depth)}{b.expr(ty, depth)}\n}})"


@RULES.add("effects", 4)
def changed_midway(b: Builder, ty: Type, depth: int) -> str | None:
    """Changes a variable that the expression around it is likely to read too."""
    targets = [v for v in b.scope.variables if v.mutable and v.type == ty]
    if not targets:
        return None
    target = b.pick(targets)
    if b.chance(0.5):
        return b.fill(f"({{ {target} = $t; $T }})", ty, depth)
    functions = ["core::mem::replace"] + ["bump"] * (ty.kind in ("int", "float", "param"))
    with b.within(variables=b.hiding([target.name])):
        return b.fill(f"{b.pick(functions)}(&mut {target}, $t)", ty, depth)


@RULES.add("functions", 8)
def call(b: Builder, ty: Type, depth: int) -> str | None:
    is_number = ty.kind in ("int", "float", "param")
    fitting = [f for f in b.scope.functions if f.result == ty or (f.result is PARAM and is_number)]
    if not fitting:
        return None
    function = b.pick(fitting)
    if function.result is PARAM:
        return b.fill(
            b.pick((f"{function.name}($T, $t)", f"{function.name}::<@>($t, $t)")), ty, depth
        )
    return f"{function.name}({', '.join(b.operand(param, depth) for param in function.params)})"


@RULES.add("traits", 2, "int", "float", "param")
def trait_method(b: Builder, ty: Type, depth: int) -> str:
    templates = ("$T.blend($t)", "<@ as Num>::blend($t, $t)", "@::of($I as u8)", "total([$T, $t])")
    return b.fill(b.pick(templates), ty, depth)


@RULES.add("closures", 1)
def passed_closure(b: Builder, ty: Type, depth: int) -> str:
    return f"twice({b.expr(ty, depth)}, {closure(b, (ty,), ty, depth)})"


@RULES.add("control", 2)
def question_mark(b: Builder, ty: Type, depth: int) -> str | None:
    if b.scope.returns is None or b.scope.returns.kind != "option":
        return None
    return f"({b.expr(types.generic('Option', ty), depth)}?)"


def closure(
    b: Builder, params: tuple[Type, ...], result: Type, depth: int, prefix: str = ""
) -> str:
    """A closure whose parameters get their types from the callee. `prefix` may be `&`."""
    variables = [Variable(b.fresh(), param) for param in params]
    with b.closure(*variables):
        return f"|{', '.join(prefix + v.name for v in variables)}| {b.expr(result, max(depth, 1))}"
