"""If-conversion: turn a branch that only chooses a value into a select.

if c { x = a } else { x = b }        becomes        x = c ? a : b
"""

from __future__ import annotations

from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir import walk
from rs2cu.transpiler.ir.simplify import both, either, literal, negate, simplify
from rs2cu.transpiler.ir.type_queries import is_scalar
from rs2cu.transpiler.ir.walk import Body
from rs2cu.transpiler.passes.analysis.use_def import UseCounts, loaded_local
from rs2cu.typemap import types as cu

_MAX_SELECT_NODES = 24


def convert_ifs(body: Body, usage: UseCounts, keep_tags: bool) -> Body:
    """With `keep_tags`, leave the branches that test or set an enum's tag for jump threading."""

    def is_tag(expr: ir.Expr) -> bool:
        local = loaded_local(expr)
        return local is not None and not local.is_user and usage.writes[local] > 1

    def is_kept(stmt: ir.If) -> bool:
        match stmt.condition, stmt.then:
            case ir.Binary(op="==" | "!=", left=left, right=ir.Const()), _ if is_tag(left):
                return True
            case _, [ir.Assign(place=ir.Local(type=cu.Int(bits=8), is_user=False), value=value)]:
                if literal(value) is not None:
                    return True
        return any(type(node) is ir.Discriminant for node in walk.subnodes(stmt.condition))

    def block(stmts: Body) -> Body:
        out: Body = []
        for stmt in stmts:
            stmt = walk.map_blocks(stmt, block)
            if type(stmt) is ir.If and len(stmt.then) == 1 and not (keep_tags and is_kept(stmt)):
                stmt = _as_select(stmt)
            out.append(stmt)
        return out

    return block(body)


def _as_select(stmt: ir.If) -> ir.Stmt:
    match stmt.then, stmt.otherwise:
        case [ir.Assign(place=ir.Local() as local, value=a)], [ir.Assign(place=other, value=b)]:
            if other is local and is_scalar(local.type) and ir.Undefined not in (type(a), type(b)):
                value = simplify(ir.Select(local.type, stmt.condition, a, b))
                if local.type is cu.BOOL or _is_short(value):
                    return ir.Assign(stmt.span, local, value)
        case [ir.Assign(place=ir.Local() as local, value=right)], []:
            # `if t { t = b }` is how `a && b` is lowered when `b` needs statements.
            for join, tested in ((both, stmt.condition), (either, negate(stmt.condition))):
                if loaded_local(tested) is local:
                    return ir.Assign(stmt.span, local, join(tested, right))
    return stmt


def _is_short(value: ir.Expr) -> bool:
    nodes = list(walk.subnodes(value))
    return len(nodes) <= _MAX_SELECT_NODES and sum(type(node) is ir.Select for node in nodes) <= 2
