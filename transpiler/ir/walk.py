"""Generic traversals of the IR. Nothing here mutates a node: the `map_` functions make new ones."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from typing import Any, TypeAlias

from rs2cu.transpiler.ir import nodes as ir

Node: TypeAlias = ir.Expr | ir.Place
Body: TypeAlias = list[ir.Stmt]
Item: TypeAlias = ir.Function | ir.Global

_EXITS = {ir.Break, ir.Continue, ir.Return, ir.Unreachable}

_OPERANDS: dict[type, Callable[[Any], Sequence[Node]]] = {
    ir.Deref: lambda n: (n.pointer,),
    ir.Member: lambda n: (n.base,),
    ir.Element: lambda n: (n.base, n.index),
    ir.Load: lambda n: (n.place,),
    ir.AddressOf: lambda n: (n.place,),
    ir.Discriminant: lambda n: (n.place,),
    ir.Unary: lambda n: (n.operand,),
    ir.Cast: lambda n: (n.operand,),
    ir.Bitcast: lambda n: (n.operand,),
    ir.Binary: lambda n: (n.left, n.right),
    ir.Select: lambda n: (n.condition, n.then, n.otherwise),
    ir.Offset: lambda n: (n.pointer, n.index),
    ir.Aggregate: lambda n: n.parts,
    ir.Repeat: lambda n: (n.value,),
    ir.Apply: lambda n: n.args,
}

_REBUILD: dict[type, Callable[[Any, Any], Node]] = {
    ir.Deref: lambda n, new: ir.Deref(n.type, new[0]),
    ir.Member: lambda n, new: ir.Member(n.type, new[0], n.index, n.variant),
    ir.Element: lambda n, new: ir.Element(n.type, new[0], new[1]),
    ir.Load: lambda n, new: ir.Load(n.type, new[0]),
    ir.AddressOf: lambda n, new: ir.AddressOf(n.type, new[0]),
    ir.Discriminant: lambda n, new: ir.Discriminant(n.type, new[0]),
    ir.Unary: lambda n, new: ir.Unary(n.type, n.op, new[0]),
    ir.Cast: lambda n, new: ir.Cast(n.type, new[0]),
    ir.Bitcast: lambda n, new: ir.Bitcast(n.type, new[0]),
    ir.Binary: lambda n, new: ir.Binary(n.type, n.op, new[0], new[1], n.exact),
    ir.Select: lambda n, new: ir.Select(n.type, new[0], new[1], new[2]),
    ir.Offset: lambda n, new: ir.Offset(n.type, new[0], new[1]),
    ir.Aggregate: lambda n, new: ir.Aggregate(n.type, new, n.variant),
    ir.Repeat: lambda n, new: ir.Repeat(n.type, new[0]),
    ir.Apply: lambda n, new: ir.Apply(n.type, n.callee, new),
}

_EVALUATED: dict[type, Callable[[Any], Sequence[Node]]] = {
    ir.Let: lambda s: () if s.value is None else (s.value,),
    ir.Assign: lambda s: (s.value, s.place),
    ir.Call: lambda s: (s.callee, *s.args) if isinstance(s.callee, ir.Expr) else s.args,
    ir.If: lambda s: (s.condition,),
    ir.Loop: lambda s: () if s.condition is None else (s.condition,),
    ir.For: lambda s: (s.start, s.condition, s.step),
    ir.Return: lambda s: () if s.value is None else (s.value,),
    ir.CheckIndex: lambda s: (s.index, s.length),
    ir.Report: lambda s: s.args,
}


def operands(node: Node) -> Sequence[Node]:
    """Return the expressions and places directly inside `node`, but not a global's initialiser."""
    get = _OPERANDS.get(type(node))
    return () if get is None else get(node)


def map_operands(node: Any, change: Callable[[Any], Any]) -> Any:
    """Apply `change` to each operand. Return `node` itself if no operand changes."""
    get = _OPERANDS.get(type(node))
    if get is None:
        return node
    old = get(node)
    new = [change(operand) for operand in old]
    for before, after in zip(old, new, strict=True):
        if before is not after:
            return _REBUILD[type(node)](node, new)
    return node


def subnodes(*roots: Node) -> Iterator[Node]:
    """Yield each root and everything inside it, in preorder."""
    stack = list(reversed(roots))
    while stack:
        node = stack.pop()
        yield node
        get = _OPERANDS.get(type(node))
        if get is not None:
            stack += reversed(get(node))


def evaluated(stmt: ir.Stmt) -> Sequence[Node]:
    """Return the expressions of `stmt` itself, and the place of an `Assign`.

    This leaves out nested statements, and the local that a `Let`, `For` or `Call` defines.
    """
    get = _EVALUATED.get(type(stmt))
    return () if get is None else get(stmt)


def own_nodes(stmt: ir.Stmt) -> Iterator[Node]:
    """Yield the nodes of `evaluated(stmt)`, and everything inside them."""
    return subnodes(*evaluated(stmt))


def map_evaluated(stmt: ir.Stmt, change: Callable[[Any], Any]) -> ir.Stmt:
    """Apply `change` to each node of `evaluated(stmt)`."""
    span = stmt.span
    match stmt:
        case ir.Let() if stmt.value is not None:
            return ir.Let(span, stmt.local, change(stmt.value))
        case ir.Assign():
            value = change(stmt.value)
            return ir.Assign(span, change(stmt.place), value)
        case ir.If():
            return ir.If(span, change(stmt.condition), stmt.then, stmt.otherwise)
        case ir.Call():
            callee = change(stmt.callee) if isinstance(stmt.callee, ir.Expr) else stmt.callee
            return ir.Call(span, stmt.target, callee, [change(arg) for arg in stmt.args])
        case ir.CheckIndex():
            return ir.CheckIndex(span, change(stmt.index), change(stmt.length))
        case ir.Return() if stmt.value is not None:
            return ir.Return(span, change(stmt.value))
        case ir.Loop() if stmt.condition is not None:
            return ir.Loop(span, stmt.label, stmt.body, change(stmt.condition), stmt.unroll)
        case ir.For():
            start, condition, step = change(stmt.start), change(stmt.condition), change(stmt.step)
            return ir.For(
                span, stmt.label, stmt.variable, start, condition, step, stmt.body, stmt.unroll
            )
        case ir.Report():
            return ir.Report(span, stmt.action, stmt.template, [change(arg) for arg in stmt.args])
    return stmt


def blocks(stmt: Any) -> Sequence[Body]:
    """Return the statement lists directly inside `stmt`."""
    kind = type(stmt)
    if kind is ir.If:
        return stmt.then, stmt.otherwise
    if kind is ir.Block or kind is ir.Loop or kind is ir.For:
        return (stmt.body,)
    return ()


def map_blocks(stmt: ir.Stmt, change: Callable[[Body], Body]) -> ir.Stmt:
    """Apply `change` to each list of `blocks(stmt)`."""
    if type(stmt) is ir.If:
        return ir.If(stmt.span, stmt.condition, change(stmt.then), change(stmt.otherwise))
    if type(stmt) is ir.Block:
        return ir.Block(stmt.span, stmt.label, change(stmt.body))
    if type(stmt) is ir.Loop:
        return ir.Loop(stmt.span, stmt.label, change(stmt.body), stmt.condition, stmt.unroll)
    if type(stmt) is ir.For:
        header = stmt.variable, stmt.start, stmt.condition, stmt.step
        return ir.For(stmt.span, stmt.label, *header, change(stmt.body), stmt.unroll)
    return stmt


def map_statement(
    stmt: ir.Stmt, change: Callable[[Any], Any], change_block: Callable[[Body], Body]
) -> ir.Stmt:
    """Apply `change` to the nodes that `stmt` evaluates, then `change_block` to its blocks."""
    return map_blocks(map_evaluated(stmt, change), change_block)


def map_body(body: Body, change: Callable[[Any], Any]) -> Body:
    """Apply `change` to each node that a statement evaluates, at any depth."""
    return [map_statement(stmt, change, lambda inner: map_body(inner, change)) for stmt in body]


def without(body: Body, dropped: Container[ir.Stmt]) -> Body:
    """Remove these statements, at any depth."""
    kept = (stmt for stmt in body if stmt not in dropped)
    return [map_blocks(stmt, lambda inner: without(inner, dropped)) for stmt in kept]


def statements(body: Sequence[ir.Stmt]) -> Iterator[ir.Stmt]:
    """Yield every statement at any depth, in source order."""
    stack: list[Any] = list(reversed(body))
    while stack:
        stmt = stack.pop()
        yield stmt
        kind = type(stmt)
        if kind is ir.If:
            stack += reversed(stmt.otherwise)
            stack += reversed(stmt.then)
        elif kind is ir.Block or kind is ir.Loop or kind is ir.For:
            stack += reversed(stmt.body)


def all_nodes(body: Sequence[ir.Stmt]) -> Iterator[Node]:
    """Yield every expression and place that any statement evaluates."""
    for stmt in statements(body):
        yield from own_nodes(stmt)


def loops(body: Sequence[ir.Stmt]) -> Iterator[ir.AnyLoop]:
    """Yield every loop at any depth."""
    return (stmt for stmt in statements(body) if isinstance(stmt, ir.AnyLoop))


def calls(body: Sequence[ir.Stmt]) -> list[ir.Call | ir.Apply]:
    """Return every call, whether it is a statement or part of an expression."""
    return [x for x in (*statements(body), *all_nodes(body)) if isinstance(x, ir.Call | ir.Apply)]


def root(place: ir.Place) -> ir.Place:
    """Return the `Local`, `Global` or `Deref` that `place` is a part of."""
    while type(place) is ir.Member or type(place) is ir.Element:
        place = place.base
    return place


def references(owner: Item) -> list[Item]:
    """Return the functions and globals that `owner` refers to, in order and each once."""
    found: dict[Item, None] = {}
    for node in contents(owner):
        if type(node) is ir.Global:
            found[node] = None
        elif type(node) is ir.FunctionRef:
            found[node.function] = None
        elif isinstance(node, (ir.Apply, ir.Call)) and type(node.callee) is ir.Function:
            found[node.callee] = None
    return list(found)


def contents(owner: Item) -> Iterator[Node | ir.Stmt]:
    """Yield the nodes of an initialiser, or each statement of a body after its own nodes."""
    if isinstance(owner, ir.Function):
        for stmt in statements(owner.body):
            yield from own_nodes(stmt)
            yield stmt
    elif owner.value is not None:
        yield from subnodes(owner.value)


def reachable(
    roots: Iterable[ir.Function], named_by: Callable[[Item], list[Item]] = references
) -> list[Item]:
    """Return the roots and everything that they refer to, in postorder."""
    order: list[Item] = []
    seen: set[Item] = set()
    for start in roots:
        if start in seen:
            continue
        seen.add(start)
        stack: list[tuple[Item, Iterator[Item]]] = [(start, iter(named_by(start)))]
        while stack:
            for item in stack[-1][1]:
                if item not in seen:
                    seen.add(item)
                    stack.append((item, iter(named_by(item))))
                    break
            else:
                order.append(stack.pop()[0])
    return order


def reachable_functions(roots: Iterable[ir.Function]) -> list[ir.Function]:
    """Return the functions of `reachable(roots)`. Callees come first, except in a cycle."""
    return [item for item in reachable(roots) if isinstance(item, ir.Function)]


def is_exit(stmt: ir.Stmt) -> bool:
    """Whether `stmt` is a jump, a panic or `Unreachable`."""
    return type(stmt) in _EXITS or reports(stmt, "panic")


def reports(stmt: ir.Stmt | None, action: str) -> bool:
    """Whether `stmt` is a `Report` with this action."""
    return type(stmt) is ir.Report and stmt.action == action


def breaks_to(body: Sequence[ir.Stmt], label: ir.Label) -> bool:
    return any(type(stmt) is ir.Break and stmt.label is label for stmt in statements(body))


def falls_through(body: Sequence[ir.Stmt]) -> bool:
    """Whether control may reach the end of `body`. Only its last statement is considered."""
    if not body:
        return True
    last = body[-1]
    if type(last) is ir.If:
        return falls_through(last.then) or falls_through(last.otherwise)
    if type(last) is ir.Block:
        return falls_through(last.body) or breaks_to(last.body, last.label)
    if type(last) is ir.Loop:
        return last.condition is not None or breaks_to(last.body, last.label)
    return not is_exit(last)
