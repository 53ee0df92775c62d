"""A module: the kernels and statics of one source. Its device is opened when first needed."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, Literal, cast

from rs2cu import forking, tracing
from rs2cu.actor import Actor
from rs2cu.errors import CompileError, LaunchError, located
from rs2cu.kernel import Extents, Kernel
from rs2cu.runtime.executor import open_executor
from rs2cu.runtime.protocols import Executor
from rs2cu.session import Session, generic_arguments
from rs2cu.stencil import Stencil
from rs2cu.tile_kernel import TileKernel
from rs2cu.typemap.abi.request import CompileRequest
from rs2cu.typemap.abi.settings import checked_settings
from rs2cu.typemap.abi.signature import KernelInfo
from rs2cu.typemap.types import Enum

if TYPE_CHECKING:
    import numpy as np


class Module:
    """The kernels of one file or crate, as `rs2cu.load` returns them.

    `module[name]` is a `Kernel`, and iteration gives the names. The kernels share the module's
    mutable statics. Threads may share a module, and it can be pickled.
    """

    def __init__(self, session: Session, device: str) -> None:
        self._session = session
        self._device = device
        self._lock = forking.Lock()
        self._opened: Executor | None = None
        self._instances: dict[object, Kernel] = {}
        self._by_name: dict[str, Kernel] = {}
        self._given_statics: dict[str, bytes] = {}

    @property
    def device(self) -> str:
        """Where kernels run: `cpu`, `cuda` or `cuda:N`. Reading this opens the device."""
        return self._executor().name

    @property
    def kernels(self) -> list[str]:
        """The kernels' names, in source order."""
        return [info.name for info in self._session.kernels()]

    def __getitem__(self, name: str) -> Kernel:
        """Return a kernel by name. An unknown name raises a `CompileError` that is a `KeyError`."""
        if tracing.DYNAMO in sys.modules and tracing.is_tracing():
            return cast(Kernel, tracing.call_now(self, "__getitem__", name))
        kernel = self._by_name.get(name)
        if kernel is None:
            info = self._session.kernel(name)
            kernel = self._by_name[name] = self._instance(info, CompileRequest(info.name))
        return kernel

    def __iter__(self) -> Iterator[str]:
        return iter(self.kernels)

    def __contains__(self, name: object) -> bool:
        with contextlib.suppress(KeyError):
            return isinstance(name, str) and self[name] is not None
        return False

    def stencil(
        self,
        name: str,
        *,
        tile: Extents | None = None,
        halo: int | None = None,
        edges: Literal["clamp", "wrap", "constant"] | None = None,
        edge_value: float | None = None,
    ) -> Stencil:
        """Return a function that takes a `GridPos` as a stencil kernel.

        A setting that is not given here comes from the source.

        Args:
            name: The function's name.
            tile: The 1, 2 or 3 extents of a tile, from x on.
            halo: The width of the border round a tile, where a buffer is one tile.
            edges: What lies beyond the grid. With this, a buffer is a whole array of any size.
            edge_value: The value beyond a `constant` edge.
        """
        given = {"tile": tile, "halo": halo, "edges": edges, "edge_value": edge_value}
        if tracing.DYNAMO in sys.modules and tracing.is_tracing():
            return cast(Stencil, tracing.call_now(self, "stencil", name, **given))
        info, settings = self._session.kernel(name), checked_settings("stencil", given)
        stencil = self._instance(info, CompileRequest(info.name, {}, "stencil", settings))
        assert isinstance(stencil, Stencil)
        if not info.generics:
            stencil._translation()
        return stencil

    @forking.no_fork()
    def ring(
        self,
        name: str,
        *,
        bind: Mapping[str, Any] | None = None,
        generics: Mapping[str, object] | None = None,
        start: bool = True,
        **settings: Any,
    ) -> Actor:
        """Return an actor, which runs a handler for each message that it is sent.

        Args:
            name: The handler's name.
            bind: The values of the handler's other parameters, by name.
            generics: The handler's generic arguments, by name.
            start: If False, the actor waits for `Actor.start`.
            **settings: Overrides of the source's settings, such as `block_size`,
                `queue_capacity`, `k2k` and `kernel_id`.
        """
        if not isinstance(bind, Mapping | None):
            raise LaunchError(f"bind must be a dict of parameters' values, not {bind!r}")
        info = self._session.kernel(name)
        settings = checked_settings("ring", {**settings, "bind": bind or None})
        given = generic_arguments([info], generics or {})
        kernel = self._instance(info, CompileRequest(info.name, given, "ring", settings))
        with located(info.path, info.line):
            actor = Actor(kernel._translation(), self.device, bind or {})
        if start:
            actor.start()
        return actor

    @forking.no_fork()
    def dtype(self, rust_type: str) -> np.dtype[Any]:
        """Return the NumPy dtype with the layout of a Rust type, such as one of the module's."""
        return self._session.type_named(rust_type).dtype

    @forking.no_fork()
    def variants(self, rust_type: str) -> dict[str, int]:
        """Return the discriminant of each variant of an enum, by name and in source order."""
        enum = self._session.type_named(rust_type)
        if not isinstance(enum, Enum):
            message = f"`{rust_type}` is not an enum, or is zero-sized"
            raise CompileError(message, path=self._session.path)
        return {variant.name: variant.discriminant for variant in enum.variants}

    @forking.no_fork()
    def get_const(self, name: str) -> Any:
        """Return the value of the `const` with this name or path.

        A scalar is a Python number, `bool` or character. Any other value is as from `get_static`.
        """
        from rs2cu.runtime.args.values import decode

        return decode(*self._session.constant_named(name))

    def set_static(self, name: str, value: Any) -> None:
        """Set a mutable static, or one in constant memory, for later launches.

        Args:
            name: The static's name or path.
            value: Whatever a parameter of the static's type takes by value.

        Raises:
            LaunchError: The value does not suit the type.
        """
        with forking.no_fork():
            from rs2cu.runtime.args.arrays import Mismatch
            from rs2cu.runtime.args.values import encode

        static, _ = self._session.static_named(name)
        try:
            data = encode(static.type, value)
        except Mismatch as mismatch:
            raise LaunchError(f"static `{name}`: {mismatch}") from None
        self._executor().write_static(static.key, data)
        self._given_statics[static.key] = data

    def get_static(self, name: str) -> Any:
        """Wait for this module's launches, and return a NumPy copy of a static's value."""
        import numpy as np

        static, initial = self._session.static_named(name)
        self.synchronize()
        data = self._executor().read_static(static.key) or initial
        return np.frombuffer(bytearray(data), static.type.dtype)[0]

    def synchronize(self) -> None:
        """Wait for this module's launches, and raise a pending `KernelPanic`."""
        if self._opened is not None:
            self._opened.synchronize()

    def __repr__(self) -> str:
        return f"<rs2cu.Module {self._session.path!r}>"

    def _executor(self) -> Executor:
        with self._lock:
            if self._opened is None:
                self._opened = open_executor(self._device)
                for key, data in self._given_statics.items():  # from a pickle
                    self._opened.write_static(key, data)
            return self._opened

    def _with_options(self, options: Mapping[str, object]) -> Module:
        """Return a module with other options, which runs on this one's executor."""
        module = Module(self._session.with_options(options), self._device)
        module._opened = self._executor()
        return module

    def _isolated(self) -> Module:
        return Module(self._session, self._device)

    def _instance(self, info: KernelInfo, request: CompileRequest) -> Kernel:
        """Return the module's one `Kernel` object for this request."""
        settings = repr(sorted(request.settings.items()))
        key = info.name, frozenset(request.generics.items()), request.kind, settings
        kind = Stencil if request.kind == "stencil" else Kernel
        kernel = (TileKernel if info.dialect == "cutile" else kind)(self, info, request)
        return self._instances.setdefault(key, kernel)
