"""Rules for statements. Each returns whole lines."""

from __future__ import annotations

from dataclasses import replace

from fuzz.generate import iterators, patterns, types
from fuzz.generate.builder import Builder, Function, Label, Rules, Variable
from fuzz.generate.marks import mark
from fuzz.generate.types import BOOL, U8, USIZE, Type

RULES = Rules()

# Names that mean something in C++ or CUDA, or that a code generator might choose for itself.
_AWKWARD_NAMES = ("int", "float", "this", "threadIdx", "t", "tmp", "i", "v1_1", "input_len", "min")


def _name(b: Builder) -> str:
    """A new name, or one that shadows."""
    if b.scope.variables and b.chance(0.2):
        name = b.pick(b.scope.variables).name
        if name.islower():
            return name
    return b.pick(_AWKWARD_NAMES) if b.chance(0.1) else b.fresh()


@RULES.add("operators", 10, "statement")
def let(b: Builder, depth: int) -> str:
    variable = Variable(_name(b), b.any_type(), mutable=b.chance(0.7))
    start, ty = f"let {'mut ' * variable.mutable}{variable.name}", variable.type
    if b.chance(0.5):
        text = f"{start}: {ty} = {b.operand(ty, depth)};\n"
    else:
        text = f"{start} = {b.expr(ty, depth)};\n"
    b.declare(variable)
    return text


@RULES.add("control", 1, "statement")
def late_let(b: Builder, depth: int) -> str:
    name, ty = b.fresh(), b.any_type()
    text = b.fill(f"let {name};\nif $B {{ {name} = $T; }} else {{ {name} = $t; }}\n", ty, depth - 1)
    b.declare(Variable(name, ty))
    return text


@RULES.add("inference", 2, "statement")
def inferred_later(b: Builder, depth: int) -> str:
    """Literals get their type from a later statement, or fall back to `i32` and `f64`."""
    name, ty = b.fresh(), b.number()
    first, second = (types.literal(b.rng, ty, inferred=True) for _ in range(2))
    text = f"let mut {name} = {first} {b.pick('+-*')} {second};\n"
    if ty.name not in ("i32", "f64") or not b.scope.has_output:
        use = b.pick((f"{name} += $T;\n", f"if $T < {name} {{ {name} = {second}; }}\n"))
        text += b.fill(use, ty, depth - 1)
        b.declare(Variable(name, ty, mutable=True))
        return text
    return text + b.note(name)


@RULES.add("patterns", 3, "statement")
def let_pattern(b: Builder, depth: int) -> str:
    ty, bound = b.any_type(), list[Variable]()
    value = b.expr(ty, depth)
    if b.chance(0.5) and (leave := _jump(b, 0)):
        text = f"let ({patterns.refutable(b, ty, bound)}) = {value} else {{ {leave} }};\n"
    else:
        text = f"let {patterns.irrefutable(b, ty, bound)} = {value};\n"
    b.declare(*bound)
    return text


@RULES.add("operators", 6, "statement")
def observe(b: Builder, depth: int) -> str | None:
    return b.note(b.expr(b.any_type(), depth)) if b.scope.has_output else None


def _target(b: Builder, depth: int) -> tuple[Variable, str, Type] | None:
    root = b.variable(mutable=True)
    if root is None:
        return None
    with b.within(variables=b.frozen(root.name)):
        return root, *b.place(root, depth - 1)


@RULES.add("operators", 12, "statement")
def assign(b: Builder, depth: int) -> str | None:
    if not (target := _target(b, depth)):
        return None
    _, place, ty = target
    forms = ["= $t"] * 2
    if ty.kind in ("int", "float"):
        forms += ["+= $t", "-= $t", "*= $t"]
    if ty.kind in ("int", "bool"):
        forms += ["^= $t", "|= $t", "&= $t"]
    if ty.kind == "int":
        forms += ["<<= $I", ">>= $I", f"{b.pick('/%')}= {'$T' if b.risks(0.5) else '($T & 7) + 1'}"]
    return f"{place} {b.fill(b.pick(forms), ty, depth)};\n"


@RULES.add("effects", 2, "statement")
def assign_together(b: Builder, depth: int) -> str | None:
    first, second = b.variable(mutable=True), b.variable(mutable=True)
    if first is None or second is None or first.name == second.name:
        return None
    if first.type == second.type and b.chance(0.5):
        return f"core::mem::swap(&mut {first}, &mut {second});\n"
    values = f"{b.operand(first.type, depth - 1)}, {b.operand(second.type, depth - 1)}"
    return f"({first}, {second}) = ({values});\n"


@RULES.add("references", 3, "statement")
def through_reference(b: Builder, depth: int) -> str | None:
    if not (target := _target(b, depth)):
        return None
    root, place, ty = target
    borrowed, value = [root.name], f"&mut {place}"
    others = [v for v in b.hiding(borrowed) if v.mutable and v.type == ty]
    if others and b.chance(0.6):
        other = b.pick(others)
        value = f"if {b.expr(BOOL, 1)} {{ {value} }} else {{ &mut {other} }}"
        borrowed.append(other.name)
    reference = Variable(b.fresh("r"), ty, mutable=True, indirect=True)
    with b.within(reference, variables=b.hiding(borrowed)):
        body = b.fill(f"{reference} = $t;\n", ty, depth) if b.chance(0.7) else ""
        body = mark(body) + b.block(depth - 1)
    return f"{{\nlet {reference.name} = {value};\n{body}}}\n"


@RULES.add("references", 3, "statement")
def through_pattern(b: Builder, depth: int) -> str | None:
    """Matching on `&mut` binds references to the parts."""
    root = b.variable("option", "result", "shape", "tuple", "pair", mutable=True)
    if root is None:
        return None
    path, body, parts = b.pick([v for v in types.variants(root.type) if v[2]])
    bound = [Variable(b.fresh("r"), part, mutable=True, indirect=True) for part in parts]
    with b.within(*bound, variables=b.hiding([root.name])):
        inside = mark(b.fill(f"{bound[-1]} = $t;\n", parts[-1], depth)) + b.block(depth - 1)
    return f"if let {path}{body.format(*(v.name for v in bound))} = &mut {root} {{\n{inside}}}\n"


@RULES.add("slices", 5, "statement")
def change_slice(b: Builder, depth: int) -> str | None:
    root = b.variable("array", mutable=True)
    if root is None:
        return None
    element, length = root.type.parts[0], root.type.size
    with b.within(variables=b.hiding([root.name])):
        part = f"{root}[{iterators.subrange(b, length, 0)}]"
        match b.pick(("fill", "reverse", "swap", "rotate", "copy", "each", "each")):
            case "fill":
                return f"{part}.fill({b.operand(element, depth)});\n"
            case "reverse":
                return f"{part}.reverse();\n"
            case "swap":
                return f"{root}.swap({b.index(length, 1)}, {b.index(length, 1)});\n"
            case "rotate":
                return (
                    f"{root}.rotate_{b.pick(('left', 'right'))}({b.expr(USIZE, 1)} % {length});\n"
                )
            case "copy":
                return f"{root}.copy_from_slice(&{b.expr(root.type, depth - 1)});\n"
        item = Variable(b.fresh("r"), element, mutable=True, indirect=True)
        index = Variable(b.fresh(), USIZE)
        label = Label(b.fresh("'l"), is_loop=True)
        with b.within(item, index, labels=(*b.scope.labels, label)):
            body = mark(b.fill(f"{item} = $t;\n", element, depth)) + b.statements(1, depth - 1)
    return (
        f"{label.name}: for ({index}, {item.name}) in {part}.iter_mut().enumerate() {{\n{body}}}\n"
    )


@RULES.add("control", 4, "statement")
def branch(b: Builder, depth: int) -> str:
    text = f"if {b.expr(BOOL, depth)} {{\n{b.block(depth)}}}"
    while b.budget > 0 and b.chance(0.25):
        text += f" else if {b.expr(BOOL, depth)} {{\n{b.block(depth)}}}"
    return text + (f" else {{\n{b.block(depth)}}}\n" if b.chance(0.5) else "\n")


@RULES.add("patterns", 3, "statement")
def match_statement(b: Builder, depth: int) -> str:
    ty, bound = b.any_type(), list[Variable]()
    value = b.expr(ty, depth - 1)
    if b.chance(0.4):
        return (
            f"if let {patterns.refutable(b, ty, bound)} = {value} {{\n{b.block(depth, *bound)}}}\n"
        )
    arms = patterns.arms(b, ty, depth - 1)
    text = "".join(f"{pattern} => {{\n{b.block(depth - 1, *bound)}}}\n" for pattern, bound in arms)
    return f"match {value} {{\n{text}}}\n"


def _loop_body(b: Builder, depth: int, *variables: Variable) -> tuple[str, str]:
    label = Label(b.fresh("'l"), is_loop=True)
    return label.name, b.block(depth, *variables, labels=(*b.scope.labels, label))


@RULES.add("control", 3, "statement")
def for_range(b: Builder, depth: int) -> str:
    chain, bound = iterators.any_range(b, depth - 1), list[Variable]()
    step = f".step_by({b.expr(USIZE, 0)} % 3 + 1)" if b.chance(0.5) else ".step_by(2)"
    forms = ["", "", "", ".rev()", step, ".rev()" + step] + [step + ".rev()"] * chain.exact
    pattern = patterns.irrefutable(b, chain.item, bound)
    label, body = _loop_body(b, depth, *bound)
    return f"{label}: for {pattern} in {chain.text}{b.pick(forms)} {{\n{body}}}\n"


@RULES.add("iterators", 2, "statement")
def for_chain(b: Builder, depth: int) -> str:
    # The body may change this one, which the chain does not see.
    changed, bound = b.variable(mutable=True), list[Variable]()
    kept = [changed] if changed else []
    with b.within(variables=b.hiding([v.name for v in kept])), b.within(variables=b.frozen()):
        chain = iterators.any_chain(b, depth - 1)
        b.declare(*kept)
        pattern = patterns.irrefutable(b, chain.item, bound)
        label, body = _loop_body(b, depth, *bound)
    if b.chance(0.7):
        return f"{label}: for {pattern} in {chain.text} {{\n{body}}}\n"
    name = b.fresh("it")
    loop = f"{label}: while let Some({pattern}) = {name}.next() {{\n{body}}}\n"
    return f"{{\nlet mut {name} = {chain.text};\n{loop}}}\n"


@RULES.add("control", 2, "statement")
def while_loop(b: Builder, depth: int) -> str:
    count = Variable(b.fresh(), U8)
    with b.within(count, labels=()):
        test = f"{count} < {b.rng.randint(1, 5)} && {b.expr(BOOL, depth - 1)}"
    label, body = _loop_body(b, depth, count)
    return f"let mut {count} = 0u8;\n{label}: while {test} {{\n{count} += 1;\n{body}}}\n"


def _jump(b: Builder, depth: int) -> str | None:
    labels, returns = b.scope.labels, b.scope.returns
    if returns and (not labels or b.chance(0.3)):
        return f"return {b.operand(returns, depth)};"
    if not labels:
        return "return;" if b.scope.has_output and b.chance(0.1) else None
    label = b.pick(labels)
    name = "" if label is labels[-1] and label.is_loop and b.chance(0.6) else f" {label.name}"
    if label.is_loop and b.chance(0.5):
        return f"continue{name};"
    return f"break{name} {b.expr(label.value, depth)};" if label.value else f"break{name};"


@RULES.add("control", 6, "statement")
def jump(b: Builder, depth: int) -> str | None:
    leave = _jump(b, depth - 1)
    return leave and f"if {b.expr(BOOL, depth)} {{ {leave} }}\n"


@RULES.add("closures", 2, "statement")
def moved_closure(b: Builder, depth: int) -> str:
    """It keeps the values that its captures had, whatever happens to them afterwards."""
    param, result, name = Variable(b.fresh(), b.any_type()), b.scalar(), b.fresh("f")
    values = tuple(variable for variable in b.scope.variables if not variable.indirect)
    with b.within(variables=values), b.closure(param), b.within(returns=result):
        body = b.statements(b.rng.randint(0, 1), depth - 1) + b.operand(result, depth)
    b.scope = replace(
        b.scope, functions=(*b.scope.functions, Function(name, (param.type,), result))
    )
    text = f"let {name} = move |{param}: {param.type}| -> {result} {{\n{body}\n}};\n"
    return text + (b.note(f"{name}({b.operand(param.type, 0)})") if b.scope.has_output else "")


@RULES.add("closures", 2, "statement")
def mutating_closure(b: Builder, depth: int) -> str | None:
    target = b.variable(mutable=True)
    if target is None:
        return None
    ty, name = target.type, b.fresh("f")
    param = Variable(b.fresh(), ty)
    with b.closure(param), b.within(target):
        body = b.fill(f"{target} = $t;\n$T", ty, depth)
    with b.within(variables=b.hiding([target.name])), b.within(variables=b.frozen()):
        use = b.fill(
            b.pick((f"{name}($t)", f"twice($t, &mut {name})", f"twice($t, {name})")), ty, 0
        )
    use = b.note(use) if b.scope.has_output else f"{use};\n"
    return f"{{\nlet mut {name} = |{param}: {ty}| {{\n{body}\n}};\n{use}}}\n"


@RULES.add("panics", 5, "statement")
def assertion(b: Builder, depth: int) -> str:
    templates = (
        'assert!($B || $B, "{} is out of range", $I);\n',
        'if $B && $B { panic!("{:#x} and {}", $I, $B); }\n',
        "if $B && $B { unreachable!(); }\n",
        "assert_ne!($T & 3, 1);\n",
    )
    with b.within(variables=b.frozen(), labels=(), returns=None, has_output=False):
        return b.fill(b.pick(templates), b.number("int"), depth - 1)
