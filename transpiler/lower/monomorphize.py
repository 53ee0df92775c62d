"""The functions, constants and statics that kernels reach, each lowered once for its generics.

Calls do not recurse into their callees: they put them on a worklist.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

from rs2cu.transpiler.base.diagnostics import Diagnostic, SourceError, Unsupported
from rs2cu.transpiler.base.source import Span
from rs2cu.transpiler.check import tree
from rs2cu.transpiler.check import types as rs
from rs2cu.transpiler.check.query_cache import QueryCache
from rs2cu.transpiler.check.types import Args, Ty, show
from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.lower import functions
from rs2cu.transpiler.lower import values as v
from rs2cu.transpiler.lower.builder import Builder
from rs2cu.transpiler.lower.builtins import BUILTINS
from rs2cu.transpiler.lower.exprs import HANDLERS
from rs2cu.transpiler.lower.layouts import Layouts
from rs2cu.transpiler.lower.mono_types import MonoTypes
from rs2cu.transpiler.lower.statics import SpaceOf, key_of, placement
from rs2cu.transpiler.resolve.defs import ConstDef, FnDef, ImplDef, StaticDef, TraitDef
from rs2cu.typemap import types as cu
from rs2cu.typemap.layout import size_of

MAX_INSTANCES = 50_000
LARGEST_INLINE_CONSTANT = 64


@dataclass(slots=True, eq=False)
class Instance:
    """`caller` first reached it, at `site`. `lower` fills in the function, and is then None."""

    function: ir.Function
    args: Args
    edition: int
    caller: Instance | None
    site: Span
    lower: Callable[[Builder], None] | None
    callees: dict[Instance, None] = field(default_factory=dict)
    is_constant: bool = False


def _has_address(item: FnDef) -> bool:
    is_direct = item.node.body is not None and not isinstance(item.owner, TraitDef)
    return is_direct and not item.module.crate.is_library


class CodegenUnit:
    """One translation's worth. Passes change functions in place, so none is used twice."""

    def __init__(
        self,
        mono: MonoTypes,
        layouts: Layouts,
        bounds_checks: bool,
        space_of: SpaceOf = lambda static: None,
    ) -> None:
        self._space_of = space_of
        self.mono = mono
        self.layouts = layouts
        self.bounds_checks: bool = bounds_checks
        self.builtins = BUILTINS
        self._dynamic_shared = ir.Global(cu.U8, "dynamic_shared", None, True, "dynamic_shared", 16)
        self._bodies = mono.bodies
        self._instances: dict[Hashable, Instance] = {}
        self._complete: set[Instance] = set()
        self._statics: dict[StaticDef, ir.Global] = {}
        self._constants = QueryCache()
        self._texts: dict[bytes, ir.Global] = {}
        self._type_ids: dict[Ty, int] = {}

    @property
    def reached(self) -> list[FnDef]:
        return [
            key[0]
            for key in self._instances
            if isinstance(key, tuple) and isinstance(key[0], FnDef)
        ]

    def complete(self, root: Instance) -> None:
        """Lowers an instance and all that it reaches."""
        work = [root]
        while work:
            instance = work.pop()
            if instance not in self._complete:
                self._complete.add(instance)
                self._lower(instance)
                work += reversed(instance.callees)

    def _lower(self, instance: Instance) -> None:
        lower, instance.lower = instance.lower, None
        if lower is None:
            return
        function = instance.function
        # A constant that this body needs may in turn call it, and then meets this.
        cycle = ("cycle detected: this function is needed to evaluate a constant that it uses",)
        function.body = [ir.Report(function.span, "panic", cycle, [])]
        builder = Builder(self, instance, instance.args, HANDLERS)
        try:
            lower(builder)
        except rs.TypeTooLarge as error:
            raise error.at(instance.site) from None
        except Diagnostic as error:
            self._explain(error, instance)
            raise
        function.body = builder.stmts

    def _explain(self, error: Diagnostic, instance: Instance) -> None:
        if not error.has_chain:
            error.has_chain = True
            while instance.caller is not None:
                error.reached_from(instance.site)
                instance = instance.caller

    def _instance(
        self, key: Hashable, caller: Instance, create: Callable[[], Instance]
    ) -> ir.Function:
        found = self._instances.get(key)
        if found is None:
            found = create()
            if len(self._instances) > MAX_INSTANCES:
                message = f"the kernel reaches more than the limit of {MAX_INSTANCES} functions"
                raise Unsupported(message, found.site)
            self._instances[key] = found
        caller.callees[found] = None
        return found.function

    # Functions

    def function(self, item: FnDef, args: Args, caller: Instance, site: Span) -> ir.Function:
        def lower(b: Builder) -> None:
            body = self._bodies.of(item)
            functions.lower_function(b, body.params, body.value)

        def create() -> Instance:
            function = self.header(item, args)
            return Instance(function, args, item.module.crate.edition, caller, site, lower)

        return self._instance((item, args), caller, create)

    def header(self, item: FnDef, args: Args) -> ir.Function:
        node, owner, name = item.node, item.owner, item.name
        function = ir.Function(name, [], cu.VOID, [], node.span)
        is_derived = isinstance(owner, ImplDef) and owner.derived
        if item.module.crate.is_library or is_derived:
            is_helper = node.attribute("helper") or (
                is_derived and name not in ("clone", "default")
            )
            function.inline = "helper" if is_helper else "always"
        else:
            function.doc = node.doc
            if node.attribute("track_caller") is not None:
                function.inline, function.track_caller = "always", True
            if (inline := node.attribute("inline")) is not None and inline.args:
                function.hint = "never" if inline.args[0].span.text == "never" else "always"
        if function.inline != "always" or function.track_caller:
            if isinstance(owner, ImplDef):
                this = self.mono.items.self_type(owner)
                function.name = (
                    f"{this.definition.name}_{name}" if isinstance(this, rs.Adt) else name
                )
            function.arguments = tuple(map(show, args))
        return function

    def closure(self, ty: tree.ClosureType, caller: Instance, site: Span) -> ir.Function:
        def create() -> Instance:
            span = ty.definition.span
            function = ir.Function("closure", [], cu.VOID, [], span)
            function.inline = "always" if span.file.is_library else "closure"
            return Instance(
                function,
                ty.args,
                ty.definition.edition,
                caller,
                site,
                lambda b: functions.lower_closure(b, ty),
            )

        return self._instance(ty, caller, create)

    def function_pointer(
        self, ty: rs.FnItem | tree.ClosureType, caller: Instance, site: Span
    ) -> ir.Expr:
        """A pointer to a function item, or to a closure that captures nothing."""
        if isinstance(ty, tree.ClosureType):
            function, declared = self.closure(ty, caller, site), ty.definition.signature
        else:
            declared = self.mono.items.signature(item := ty.definition)
            if isinstance(item, FnDef) and _has_address(item):
                function = self.function(item, ty.args, caller, site)
            else:
                function = self._forwarder(ty, caller, site)
        pointer = self.mono.instantiate(rs.FnPtr(*declared), ty.args, site)
        return ir.FunctionRef(self.layouts.type(pointer, site), function)

    def _forwarder(self, ty: rs.FnItem, caller: Instance, site: Span) -> ir.Function:
        def create() -> Instance:
            function = ir.Function(ty.definition.name, [], cu.VOID, [], site)
            return Instance(
                function,
                (),
                caller.edition,
                caller,
                site,
                lambda b: functions.lower_forwarder(b, ty, site),
            )

        return self._instance(("pointer", ty), caller, create)

    # Constants and statics

    def evaluate(
        self, body: Callable[[], tree.Body], args: Args, caller: Instance | None, site: Span
    ) -> ir.Expr:
        """Runs a constant's body at compile time."""
        function = ir.Function("constant", [], cu.VOID, [], site)
        instance = Instance(
            function,
            args,
            2021,
            caller,
            site,
            lambda b: functions.lower_function(b, [], body().value),
        )
        instance.is_constant = True
        self.complete(instance)
        if caller is not None:
            caller.callees[instance] = None
        match function.body:
            case [ir.Return(value=ir.Expr() as value)] if (known := v.constant(value)) is not None:
                return known
        from rs2cu.transpiler.ir.interpret import evaluate

        try:
            result = evaluate(function)
        except Diagnostic as error:
            self._explain(error, instance)
            raise
        return v.NOTHING if function.result is cu.VOID else result

    def constant(self, item: ConstDef, args: Args, caller: Instance | None, site: Span) -> ir.Expr:
        found = self.mono.implementation(item, args, site)
        if found is None:
            raise SourceError(f"`{item.name}` has no value for `{show(args[0])}`", site)
        item, args = found

        def compute() -> ir.Expr:
            value = self.evaluate(lambda: self._bodies.of(item), args, caller, site)
            is_users = not item.module.crate.is_library
            doc = item.node.doc if is_users else ""
            if isinstance(value, ir.Const):
                if is_users and not args and not isinstance(value.type, cu.Pointer):
                    named = ir.NamedConstant(item.name, doc)
                    return ir.Const(value.type, value.value, named, value.hexadecimal)
            elif value.type is not cu.VOID and not isinstance(value, ir.Undefined | ir.Zeroed):
                is_table = isinstance(value, ir.Aggregate) and isinstance(value.type, cu.Array)
                if is_table or size_of(value.type) > LARGEST_INLINE_CONSTANT:
                    return v.load(ir.Global(value.type, item.name, value, doc=doc))
            return value

        return self._constants.get((item, args), item.node.span, compute)

    def static(self, item: StaticDef, caller: Instance | None, site: Span) -> ir.Global | None:
        if item not in self._statics:
            ty = self.mono.normalize(self.mono.items.value_type(item), site)
            machine = self.layouts.sized(ty, site)
            if machine is cu.VOID:
                return None
            mutable = item.node.mutable or self.mono.has_cell(ty, site)
            static = ir.Global(machine, item.name, None, mutable, doc=item.node.doc)
            static.space, static.align = placement(self.mono, ty, item.node.span)
            static.space = self._space_of(item) or static.space
            self._statics[item] = static
            if static.space == "shared":
                # Each block has its own, which nothing initialises.
                static.mutable = True
                return static
            # The host may set constant memory, whatever the static's type.
            static.mutable = mutable or static.space == "constant"
            if static.mutable:
                static.key = key_of(self.mono.items, item)
            static.value = self.evaluate(lambda: self._bodies.of(item), (), caller, site)
        return self._statics[item]

    def text(self, data: bytes, pointer: cu.CudaType) -> ir.Expr:
        """A reference to a string or byte string."""
        if data not in self._texts:
            # An empty string still needs an address.
            parts: list[ir.Expr] = [ir.Const(cu.U8, byte) for byte in data or b"\0"]
            array = cu.Array(cu.U8, len(parts))
            self._texts[data] = ir.Global(array, "text", ir.Aggregate(array, parts))
        if isinstance(pointer, cu.Pointer):
            return v.address_of(self._texts[data], pointer)
        start = ir.AddressOf(
            cu.Pointer(cu.U8, True), ir.Element(cu.U8, self._texts[data], v.usize(0))
        )
        return ir.Aggregate(pointer, [start, v.usize(len(data))])

    def dynamic_shared(self, align: int) -> ir.Expr:
        """The address of dynamic shared memory, which gets at least this alignment."""
        self._dynamic_shared.align = max(self._dynamic_shared.align, align)
        return ir.AddressOf(cu.Pointer(cu.U8), self._dynamic_shared)

    def type_id(self, ty: Ty) -> int:
        return self._type_ids.setdefault(ty, len(self._type_ids) + 1)
