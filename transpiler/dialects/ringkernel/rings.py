"""A ring kernel: an entry function, written here in Rust, that hands the handler to the library.

    fn price(ctx: &RingContext, msg: &Parcel, rates: &[u32]) -> Quote

becomes, with `rates` read from behind `shared_state`,

    fn ring_kernel_price(control: .., input_buffer: .., .., rates: &[u32]) {
        serve(Setup { .. }, |message| price(&mut RingContext, &mut *message, rates))
    }
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from rs2cu.transpiler.base.diagnostics import SourceError, Unsupported
from rs2cu.transpiler.base.source import SourceFile, Span
from rs2cu.transpiler.check import types as rs
from rs2cu.transpiler.check.types import Ty, show
from rs2cu.transpiler.dialects.ringkernel.handlers import Role, is_slice, parameter_name, roles_of
from rs2cu.transpiler.dialects.ringkernel.lanes import verify_whole_warps
from rs2cu.transpiler.dialects.ringkernel.settings import Job, Settings
from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir import walk
from rs2cu.transpiler.lower import values as v
from rs2cu.transpiler.lower.entry import Entry, lower_kernel
from rs2cu.transpiler.lower.monomorphize import Instance
from rs2cu.transpiler.resolve.defs import FnDef
from rs2cu.transpiler.syntax import ast
from rs2cu.transpiler.syntax.parser import tokenize
from rs2cu.transpiler.syntax.tokens import expand_from
from rs2cu.typemap import types as cu
from rs2cu.typemap.abi.signature import HEADER_BYTES, Parameter, RingLayout
from rs2cu.typemap.layout import align_of, size_of

DEFAULT_PAYLOAD = 64
MAX_MESSAGE = 1 << 14
"""A message is copied to shared memory, and a reply is in every thread's own."""

_BARRIERS = {
    "__syncthreads()": "rs::meet(true)",
    "__syncthreads_count({0})": "rs::count_votes({0})",
    "__syncthreads_or({0})": "rs::count_votes({0}) != 0",
    "__syncthreads_and({0})": "rs::count_votes(!{0}) == 0",
}
_STATELESS = re.compile(r"(global_|thread_|block_|lane_|warp_|sync|shuffle|atomic_).*")
_CLOCK = re.compile(r"hlc_.*|now|timestamp|tick")


def lower(job: Job, settings: Settings) -> ir.Kernel:
    handler = job.found.function
    if handler.node.is_async:
        hint = "write a plain `fn`, which takes fixed-size types in place of `Vec`"
        raise Unsupported("an `async` handler cannot run on a GPU", handler.node.span, help=hint)
    if settings.get("grid_size", 1) != 1:
        message = "a ring kernel is one block, so `grid_size` must be 1"
        raise Unsupported(message, settings.where("grid_size"), help="start several actors")
    if settings.is_written("scheduling"):
        raise Unsupported(
            "work-stealing schedulers are not supported", settings.where("scheduling")
        )
    roles = roles_of(handler.node.params, settings.get("bind", ()))
    job.unit.takes_untyped_memory = True
    function = _lower_handler(job)
    layout = job.signature.ring = _layout(job, settings, roles, function)
    name = re.sub(r"\W", "_", f"ring_kernel_{settings.get('id', job.found.id)}", flags=re.ASCII)
    entry = _entry_function(job, name, _entry_text(handler.node, roles, layout), roles)
    state = _State(job, layout, roles)
    job.signature.symbol, job.signature.max_threads = name, layout.block_size
    kernel = lower_kernel(job.unit, entry, job.args, job.signature, state.receive, job.with_lengths)
    for param in layout.bindings:
        param.written |= param.may_alias and param.passing != "pointer"  # It holds atomics.
    kernel.function.doc = _describe(handler.name, layout)
    verify_whole_warps(function)
    _share_barriers(function)
    state.restore_names(kernel.function)
    if not job.with_lengths:
        function.inline = "closure"  # A slice that is passed to a function needs its length.
    return kernel


def verify_no_ring_calls(kernel: ir.Kernel) -> None:
    for name, span in _ring_calls(kernel.function):
        message = f"`{name}` works only in a ring kernel's handler"
        raise SourceError(message, span, help="give the function a `&RingContext` parameter")


def _lower_handler(job: Job) -> ir.Function:
    """Lowers the handler first, because the entry function depends on what it calls."""
    handler, span = job.found.function, job.found.function.node.span
    root = Instance(ir.Function("", [], cu.VOID, [], span), None, (), 2021, None, span)
    function = job.unit.function(handler, job.args, root, span)
    job.unit.complete(root)
    return function


def _calls(function: ir.Function) -> Iterator[ir.Call]:
    for each in walk.reachable_functions([function]):
        yield from (stmt for stmt in walk.statements(each.body) if isinstance(stmt, ir.Call))


def _ring_function(call: ir.Call) -> ir.Function | None:
    """The callee, if user code calls a function here that works only in a ring kernel."""
    callee = call.callee
    if not isinstance(callee, ir.Function) or call.span.outermost().file.is_library:
        return None
    is_ours = callee.span.file.is_library and callee.span.file.path.endswith("actor.rs")
    return callee if is_ours and not _STATELESS.fullmatch(callee.name) else None


def _ring_calls(function: ir.Function) -> list[tuple[str, Span]]:
    return [(f.name, call.span) for call in _calls(function) if (f := _ring_function(call))]


def _share_barriers(function: ir.Function) -> None:
    """Replaces barriers by ones that tolerate threads which have left the handler. They are valid
    in any kernel, so a function that other kernels call may keep them."""
    for call in _calls(function):
        if isinstance(call.callee, ir.Intrinsic):
            if call.callee.name == "sync_grid":
                raise Unsupported("a ring kernel's handler cannot wait for the grid", function.span)
            spelling = _BARRIERS.get(call.callee.spelling, call.callee.spelling)
            call.callee = replace(call.callee, spelling=spelling)


def _layout(job: Job, settings: Settings, roles: list[Role], function: ir.Function) -> RingLayout:
    calls = _ring_calls(function)
    uses_k2k = [(name, span) for name, span in calls if name.startswith("k2k_")]
    uses_k2k += [("K2KRoutingTable", settings.span)] * (Role.ROUTES in roles)
    uses_clock = [(name, span) for name, span in calls if _CLOCK.fullmatch(name)]
    k2k, hlc = settings.get("k2k", bool(uses_k2k)), settings.get("hlc", True)
    for setting, is_on, uses in (("k2k", k2k, uses_k2k), ("hlc", hlc, uses_clock)):
        if uses and not is_on:
            raise SourceError(f"`{uses[0][0]}` needs `{setting}`, which is turned off", uses[0][1])
    message, reply = _payload_types(job, roles, function)
    envelope = settings.get("envelope", True)
    is_marked = job.found.function.node.attribute("ring_kernel") is not None
    return RingLayout(
        message=message,
        reply=reply,
        returns_reply=function.result is not cu.VOID,
        message_size=_payload_size(settings, "message_size", message, envelope or k2k),
        response_size=_payload_size(settings, "response_size", reply, envelope),
        block_size=settings.get("block_size", 256 if is_marked else 128),
        queue_capacity=settings.get("queue_capacity", 1024),
        hlc=hlc,
        k2k=k2k,
        delivers_inbox=k2k and not any(name in ("k2k_try_recv", "k2k_peek") for name, _ in calls),
        envelope=envelope,
        idle_sleep_ns=settings.get("idle_sleep_ns", 1000),
        kernel_id=settings.get("kernel_id", 0),
        node_id=settings.get("node_id", 0),
    )


def _payload_types(
    job: Job, roles: list[Role], function: ir.Function
) -> tuple[cu.CudaType | None, cu.CudaType | None]:
    mono, handler = job.unit.mono, job.found.function
    span = handler.node.span
    *params, result = mono.items.signature(handler)

    def plain(ty: Ty, where: Span) -> cu.CudaType | None:
        if (part := mono.reference_in(ty, where)) is not None:
            raise Unsupported(f"a message cannot hold `{show(part)}`", where)
        job.unit.layouts.export(ty, where)
        machine = job.unit.layouts.sized(ty, where)
        return None if machine is cu.VOID else machine

    message = None
    if Role.MESSAGE in roles:
        number = roles.index(Role.MESSAGE)
        ty = mono.instantiate(params[number], job.args, span)
        message = plain(
            ty.pointee if isinstance(ty, rs.Pointer) else ty, handler.node.params[number].span
        )
    reply = plain(
        mono.instantiate(result, job.args, span), (handler.node.result or handler.node).span
    )
    for call in _calls(function):
        if (callee := _ring_function(call)) and callee.name == "enqueue_response":
            pointer = call.args[-1].type
            assert isinstance(pointer, cu.Pointer)
            reply = reply or pointer.inner
            if pointer.inner != reply or reply is cu.VOID:
                raise SourceError("all of a handler's replies must have one type", call.span)
    return message, reply


def _payload_size(settings: Settings, name: str, ty: cu.CudaType | None, is_aligned: bool) -> int:
    needed = 0 if ty is None else size_of(ty)
    if needed > MAX_MESSAGE:
        message = f"a message or a reply has at most {MAX_MESSAGE} bytes, but this one has {needed}"
        raise Unsupported(message, settings.span, help="bind a buffer, and send an index into it")
    size: int = settings.get(name, max(DEFAULT_PAYLOAD, -(-needed // 16) * 16))
    if size < needed:
        message = f"`{name}` is {size}, but the payload has {needed} bytes"
        raise SourceError(message, settings.where(name))
    if is_aligned and size % 8:
        message = f"`{name}` must be a multiple of 8, with the envelope or K2K"
        raise SourceError(message, settings.where(name))
    return size


def _entry_text(handler: ast.Fn, roles: list[Role], layout: RingLayout) -> str:
    """The entry function's source. Bound parameters are added after parsing, as `p0`, `p1`, ..."""
    header = HEADER_BYTES * layout.envelope

    def queue(name: str, size: int, param: ast.Param) -> str:
        length = layout.queue_capacity * (header + size)
        whole = f"&mut *::core::ptr::slice_from_raw_parts_mut({name}, {length})"
        return whole if is_slice(param.type) else name

    args = []
    for number, (param, role) in enumerate(zip(handler.params, roles, strict=True)):
        borrow = "&mut " * isinstance(param.type, ast.RefType)
        args.append(
            {
                Role.CONTEXT: f"{borrow}ringkernel::dsl::RingContext",
                Role.MESSAGE: "ringkernel::ring::borrow(message)"
                if borrow
                else "::core::ptr::read(message)",
                Role.CONTROL: "&mut *control",
                Role.ROUTES: "&mut *k2k_routes",
                Role.INPUT: queue("input_buffer", layout.message_size, param),
                Role.OUTPUT: queue("output_buffer", layout.response_size, param),
            }.get(role, f"p{number}" if borrow else f"::core::ptr::read(&p{number})")
        )
    k2k = "k2k_routes: *mut ringkernel::dsl::K2KRoutingTable, "
    k2k += "k2k_inbox: *mut u8, k2k_outbox: *mut u8,"
    null = "::core::ptr::null_mut()"
    message = "_" if Role.MESSAGE in roles else "()"
    generics = ", ".join(param.name for param in handler.generics.params)
    return f"""
        fn entry(
            control: *mut ringkernel::dsl::ControlBlock,
            input_buffer: *mut u8,
            output_buffer: *mut u8,
            {k2k * layout.k2k}
            shared_state: *mut ::core::ffi::c_void,
        ) {{
            let setup = ringkernel::ring::Setup {{
                control,
                input: input_buffer,
                output: output_buffer,
                routes: {"k2k_routes" if layout.k2k else null},
                inbox: {"k2k_inbox as *mut _" if layout.k2k else null},
                kernel_id: {layout.kernel_id},
                node_id: {layout.node_id},
                capacity: {layout.queue_capacity},
                message_size: {layout.message_size},
                reply_size: {layout.response_size},
                idle_sleep: {layout.idle_sleep_ns},
                has_envelope: {str(layout.envelope).lower()},
                has_clock: {str(layout.hlc).lower()},
                delivers_inbox: {str(layout.delivers_inbox).lower()},
            }};
            unsafe {{
                ringkernel::ring::serve::<{message}, _, {layout.block_size}>(setup, |message| {{
                    handler::<{generics}>({", ".join(args)})
                }})
            }}
        }}"""


def _entry_function(job: Job, name: str, text: str, roles: list[Role]) -> FnDef:
    """Parses the entry function as an expansion of the handler, so its panics have the user's
    line."""
    resolver, handler = job.unit.mono.items.resolver, job.found.function
    node, span = handler.node, handler.node.span
    tokens = tokenize(SourceFile("<ring kernel>", text.encode(), is_library=True))
    expand_from(tokens, span)
    [entry] = resolver.parser.items(tokens, span)
    assert isinstance(entry, ast.Fn)
    params = list(entry.params)
    for number, (param, role) in enumerate(zip(node.params, roles, strict=True)):
        if role in (Role.BOUND, Role.STATE):
            pattern = ast.IdentPattern(param.span, ast.Ident(param.span, f"p{number}"))
            params.append(ast.Param(param.span, pattern, param.type))
    names = {"handler": handler, "ringkernel": resolver.library("ringkernel")}
    scope = resolver.new_scope(handler.module, names)
    return FnDef(name, scope, replace(entry, span=span, generics=node.generics, params=params))


@dataclass(slots=True)
class _Fields(Entry):
    """Takes parameters from behind a pointer, laid out as the fields of a C struct."""

    base: ir.Expr
    is_direct: bool
    offsets: list[int] = field(default_factory=list)
    end: int = 0

    def add(self, machine: cu.CudaType, name: str) -> ir.Expr:
        if isinstance(machine, cu.Pointer):
            machine = replace(machine, restrict=False)
        if self.is_direct:
            return ir.Cast(machine, self.base)
        self.offsets.append(self.end + -self.end % align_of(machine))
        self.end = self.offsets[-1] + size_of(machine)
        address = v.offset(v.cast(self.base, cu.Pointer(cu.U8, True)), v.usize(self.offsets[-1]))
        return v.load(v.deref(v.cast(address, cu.Pointer(machine, True))))


class _State:
    """Receives the entry function's parameters, and notes the bound ones in the layout."""

    def __init__(self, job: Job, layout: RingLayout, roles: list[Role]) -> None:
        self._layout = layout
        params = job.found.function.node.params
        self._names = {f"p{n}": parameter_name(param, n) for n, param in enumerate(params)}
        self._fields: _Fields | None = None
        behind = [role for role in roles if role in (Role.BOUND, Role.STATE)]
        layout.state_is_direct = behind == [Role.STATE]
        layout.zeroed = [
            name
            for name, role in zip(self._names.values(), roles, strict=True)
            if role is Role.STATE
        ]

    def restore_names(self, entry: ir.Function) -> None:
        """Gives the bound parameters their own names again, in place of `p0`, `p1`, ..."""
        for stmt in entry.body:
            if isinstance(stmt, ir.Let):
                stmt.local.name = self._names.get(stmt.local.name, stmt.local.name)

    def receive(self, entry: Entry, name: str, ty: Ty, span: Span) -> ir.Expr:
        layout = self._layout
        if self._fields is not None:
            return self._fields.receive(self._names[name], ty, span)
        if name != "shared_state":
            return entry.receive(name, ty, span)
        entry.signature.params.append(Parameter(name, show(ty), "pointer", cu.VOID, True, True))
        base = entry.add(cu.Pointer(cu.VOID), name)
        bound = replace(entry.signature, params=layout.bindings)
        self._fields = _Fields(
            entry.builder, bound, entry.with_lengths, base, layout.state_is_direct, layout.offsets
        )
        return v.cast(base, entry.builder.layouts.type(ty, span))


def _describe(handler: str, layout: RingLayout) -> str:
    header = HEADER_BYTES * layout.envelope
    lines = [
        f"Runs `{handler}` for each message. Launch one block of {layout.block_size} threads.",
        f"Each queue has {layout.queue_capacity} slots, of {header + layout.message_size} bytes "
        f"for input and {header + layout.response_size} for output.",
    ]
    offsets = iter(layout.offsets)
    for param in layout.bindings:
        if layout.state_is_direct:
            lines.append(f"`shared_state` is `{param.name}: {param.rust_type}`.")
        else:
            lines.append(f"`shared_state` + {next(offsets)}: `{param.name}: {param.rust_type}`")
            lines[-1] += f", with its length at {next(offsets)}" if param.slots > 1 else ""
    return "\n".join(lines)
