"""Slices, iterator chains, and the rules that consume them.

A chain neither changes variables nor panics: Rust leaves open how often some adapters call a
closure whose result they do not need.
"""

from __future__ import annotations

from dataclasses import dataclass

from fuzz.generate import types
from fuzz.generate.builder import INPUT_LEN, Builder, Rules
from fuzz.generate.types import BOOL, U64, USIZE, Type
from fuzz.generate.values import closure

RULES = Rules()


@dataclass(slots=True)
class Chain:
    text: str
    item: Type
    reversible: bool = True
    exact: bool = True


def subrange(b: Builder, length: int, depth: int) -> str:
    middle = b.rng.randint(0, length)
    start = f"{b.expr(USIZE, depth)} % {middle + 1 + b.risks(0.2)}"
    end = f"{middle} + {b.expr(USIZE, depth)} % {length - middle + 1 + b.risks(0.2)}"
    forms = (f"{start}..{end}", f"{start}..", f"..{end}", "..", f"..={b.rng.randrange(length)}")
    return b.pick(forms)


def any_slice(b: Builder, depth: int) -> tuple[str, Type]:
    """A place of slice or array type, and its element. The variables must be frozen."""
    array = b.variable("array")
    text, ty = (str(array), array.type) if array else ("input", types.array_of(U64, INPUT_LEN))
    return text + (f"[{subrange(b, ty.size, depth)}]" if b.chance(0.5) else ""), ty.parts[0]


def any_range(b: Builder, depth: int) -> Chain:
    """A short range, which may be empty or end at the greatest value of its type."""
    ty, dots = b.number("int"), b.pick(("..", "..="))
    templates = (
        f"(0{dots}$T % 6)",
        f"($T % 4{dots}$T % 7)",
        f"(@::MAX - ($T & 3){dots}@::MAX)",
        f"(@::MIN{dots}@::MIN + ($T & 7))",
    )
    return Chain(b.fill(b.pick(templates), ty, depth), ty, exact=ty.size <= 16)


def _source(b: Builder, depth: int) -> Chain:
    if b.chance(0.4):
        return any_range(b, depth)
    text, item = any_slice(b, depth)
    name, size = b.fresh(), b.rng.randint(1, 3)
    forms = (
        *(".iter().copied()", ".iter().cloned()", f".iter().map(|&{name}| {name})") * 2,
        f".windows({size}).map(|{name}| {name}[{size - 1}])",
        f".chunks({size}).map(|{name}| {name}[{name}.len() - 1])",
        f".chunks_exact({size}).map(|{name}| {name}[0])",
    )
    return Chain(text + b.pick(forms), item)


def _adapt(b: Builder, chain: Chain, depth: int) -> Chain:
    text, item, reversible, exact = chain.text, chain.item, chain.reversible, chain.exact
    both = reversible and exact
    match b.pick(("map", "filter", "count", "rev", "rev", "zip", "enumerate", "while", "more")):
        case "filter":
            return Chain(
                f"{text}.filter({closure(b, (item,), BOOL, depth, '&')})", item, reversible, False
            )
        case "count":
            count = b.fill(
                b.pick(("take($T % 5)", "skip($T % 3)", "step_by($T % 3 + 1)")), USIZE, 0
            )
            return Chain(f"{text}.{count}", item, both, exact)
        case "rev" if reversible:
            return Chain(f"{text}.rev()", item, True, exact)
        case "zip":
            other = _source(b, 0)
            pair = types.tuple_of(item, other.item)
            return Chain(
                f"{text}.zip({other.text})", pair, both and other.exact, exact and other.exact
            )
        case "enumerate":
            return Chain(f"{text}.enumerate()", types.tuple_of(USIZE, item), both, exact)
        case "while":
            test = closure(b, (item,), BOOL, depth, "&")
            return Chain(f"{text}.{b.pick(('take', 'skip'))}_while({test})", item, False, False)
        case "more":
            method, result = b.pick(
                (
                    ("filter_map", types.generic("Option", item)),
                    ("flat_map", types.array_of(item, 2)),
                )
            )
            if b.chance(0.4):
                more = f"chain({b.expr(result, 0)})"
            else:
                more = f"{method}({closure(b, (item,), result, depth)})"
            return Chain(f"{text}.{more}", item, reversible, False)
    return _mapped(b, chain, b.scalar(), depth)


def _mapped(b: Builder, chain: Chain, item: Type, depth: int) -> Chain:
    text = f"{chain.text}.map({closure(b, (chain.item,), item, depth)})"
    return Chain(text, item, chain.reversible, chain.exact)


def any_chain(b: Builder, depth: int) -> Chain:
    """The variables must be frozen for as long as the chain lives."""
    chain = _source(b, 0)
    with b.within(features=b.scope.features - {"panics", "iterators"}):
        for _ in range(b.rng.randint(0, 3)):
            chain = _adapt(b, chain, depth)
    return chain


@RULES.add("iterators", 2, "int", "float", "bool", "option")
def consumed(b: Builder, ty: Type, depth: int) -> str:
    with b.within(variables=b.frozen()):
        chain = any_chain(b, depth)
        with b.within(features=b.scope.features - {"panics", "iterators"}):
            return _consume(b, chain, ty, depth)


def _consume(b: Builder, chain: Chain, ty: Type, depth: int) -> str:
    if ty is BOOL:
        return f"{chain.text}.{b.pick(('any', 'all'))}({closure(b, (chain.item,), ty, depth)})"
    if b.chance(0.3):
        return f"{chain.text}.fold({b.expr(ty, 0)}, {closure(b, (ty, chain.item), ty, depth)})"
    if ty.kind == "int" and b.chance(0.25):
        position = f"position({closure(b, (chain.item,), BOOL, depth)}).unwrap_or(99)"
        return f"({chain.text}.{b.pick(('count()', position))} as {ty})"
    item = ty.parts[0] if ty.parts else ty
    text = (chain if chain.item == item else _mapped(b, chain, item, depth)).text
    if not ty.parts and b.chance(0.6):
        return f"{text}.{b.pick(('sum', 'sum', 'product'))}::<{ty}>()"
    match b.pick(("find", "reduce", "plain", "plain")):
        case "find":
            text += f".find({closure(b, (item,), BOOL, depth, '&')})"
        case "reduce":
            text += f".reduce({closure(b, (item, item), item, depth)})"
        case _:
            ordered = ("min()", "max()") if item.kind == "int" else ()
            text += "." + b.pick(("last()", "next()", "nth(2)", *ordered))
    return text if ty.parts else f"{text}.unwrap_or({b.operand(ty, 0)})"


@RULES.add("slices", 2, "int", "float")
def slice_element(b: Builder, ty: Type, depth: int) -> str | None:
    with b.within(variables=b.frozen()):
        text, item = any_slice(b, 0)
        index = f"{b.expr(USIZE, depth)} % 4"
        if item.kind not in ("int", "float") or b.chance(0.2):
            return f"({text}.len() as {ty})"
        if b.risks(0.3):
            return f"({text}[{index}] as {ty})"
        method = b.pick((f"get({index})", "first()", "last()"))
        return f"({text}.{method}.copied().unwrap_or({b.operand(item, 0)}) as {ty})"
