"""The traits that hold by rule rather than by an impl."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rs2cu.transpiler.base.source import Span
from rs2cu.transpiler.check.types import (
    NUMBER_CLASSES,
    PRIMITIVES,
    REFERENCES,
    UNSIZED,
    Args,
    Ty,
    is_number_trait,
    make,
    number_class,
    resolve,
    shallow,
    substitute,
    tuple_of,
)
from rs2cu.transpiler.resolve.defs import TraitDef

if TYPE_CHECKING:
    from rs2cu.transpiler.check.traits import Solver

FN_TRAITS = ("Fn", "FnMut", "FnOnce")
_ALWAYS = ("Send", "Sync", "Unpin", "Debug", "Display", "LowerHex", "UpperHex", "Binary")
_CALLABLE = ("closure", "fndef", "fnptr")
_COPY = ("int", "float", "var", "bool", "char", "never", "ref", "ptr", "ptrmut", "registered")

HOLDS: Args = ()
WAIT: Args = (make("wait"),)
FAILS: Args = (make("fails"),)


def core_name(trait: TraitDef) -> str:
    """The trait's name if `core` defines it, and otherwise ""."""
    crate = trait.module.crate
    return trait.name if crate.is_library and crate.name == "core" else ""


def always_holds(trait: TraitDef) -> bool:
    """A library trait marked `#[always]` is one that a procedural macro would derive. It holds for
    every type, and its methods are its defaults."""
    return trait.module.crate.is_library and trait.node.attribute("always") is not None


def builtin_rule(solver: Solver, goal: Ty, span: Span) -> Args | None:
    """The predicates that `goal` comes down to, `WAIT` or `FAILS`; None if no rule is about it."""
    name, this = core_name(goal.head), goal.args[0]
    if not name:
        return HOLDS if always_holds(goal.head) else None
    if name in _ALWAYS:
        return HOLDS
    if name == "Sized":
        return FAILS if this.kind in UNSIZED else HOLDS
    if is_number_trait(goal.head):
        known = number_class(this)
        if known in NUMBER_CLASSES[name]:
            return HOLDS
        return WAIT if this.kind == "var" and name in NUMBER_CLASSES[known] else FAILS
    if name in FN_TRAITS:
        if this.kind in REFERENCES:
            return (make("trait", goal.head, (this.args[0], goal.args[1])),)
        if this.kind not in _CALLABLE:
            return None
        params = call_signature(solver, this, span)[:-1]
        return HOLDS if solver.unify(tuple_of(params), goal.args[1]) else FAILS
    if name == "Clone" and this.kind in (*_CALLABLE, "never", "registered"):
        return HOLDS
    if name in ("PartialEq", "Eq") and this.kind == "fnptr":
        return HOLDS if solver.unify(this, goal.args[-1]) else FAILS
    if name == "Copy":
        return _copy_rule(goal, this)
    return None


def _copy_rule(goal: Ty, this: Ty) -> Args | None:
    if this.kind in _COPY or this.kind in ("fndef", "fnptr") or number_class(this):
        return HOLDS
    if this.kind == "closure":
        # Captures are known only after inference, and until then the benefit of the doubt is safe.
        needed = [substitute(resolve(c.value.type), this.args) for c in this.head.captures]
    elif this.kind in ("tuple", "array"):
        needed = list(this.args if this.kind == "tuple" else this.args[:1])
    else:
        return None
    return tuple(make("trait", goal.head, (part,)) for part in needed)


def call_signature(solver: Solver, callee: Ty, span: Span) -> Args:
    """The parameters and result of a closure, function item or function pointer."""
    if callee.kind == "fnptr":
        return callee.args
    if callee.kind == "closure":
        declared = [resolve(ty) for ty in callee.head.signature]
    else:
        declared = list(solver.items.signature(callee.head))
    return tuple([solver.normalize(substitute(ty, callee.args), span) for ty in declared])


def builtin_projection(solver: Solver, projection: Ty, span: Span) -> Ty | None:
    """The associated type of a trait that held by rule, or None while it has to wait."""
    this, name = shallow(projection.args[0]), projection.head.name
    if name == "Output":
        if this.kind in REFERENCES:
            inner = make("projection", projection.head, (this.args[0], projection.args[1]))
            return solver.normalize(inner, span)
        return call_signature(solver, this, span)[-1]
    if this.kind == "var":
        return None
    if this.kind == "int":
        return PRIMITIVES[("u" if name == "Unsigned" else "i") + this.head[1:]]
    if this.kind == "float":
        return PRIMITIVES["u" + this.head.lstrip("bf")]
    return this if number_class(this) == name else projection
