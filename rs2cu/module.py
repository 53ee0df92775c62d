"""Modules and their kernels. Nothing is translated, built or opened before it is first needed."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

from rs2cu.actor import Actor
from rs2cu.errors import CompileError, LaunchError
from rs2cu.runtime.args import geometry
from rs2cu.runtime.executor import open_executor
from rs2cu.runtime.protocols import Executor, Guard, Launcher
from rs2cu.session import Compiler, generic_arguments

if TYPE_CHECKING:
    import numpy as np

    from rs2cu.runtime.cuda.nvrtc import Compiled
    from rs2cu.runtime.dispatch import Variants
    from rs2cu.stencil import Stencil
    from rs2cu.typemap.abi.signature import KernelInfo, Signature, Translation

Extents = int | Sequence[int]


class Module:
    """The kernels of one file or crate, by name. `rs2cu.load` makes one."""

    def __init__(self, compiler: Compiler, device: str) -> None:
        self._compiler = compiler
        self._device = device
        self._lock = threading.RLock()
        self._opened: Executor | None = None
        self._instances: dict[object, Kernel] = {}
        self._by_name: dict[str, Kernel] = {}
        self._given_statics: dict[str, bytes] = {}

    @property
    def device(self) -> str:
        """Where kernels run: `cpu`, `cuda` or `cuda:N`."""
        return self._executor().name

    @property
    def kernels(self) -> list[str]:
        """The kernels' names, in source order."""
        return [info.name for info in self._compiler.kernels()]

    def __getitem__(self, name: str) -> Kernel:
        kernel = self._by_name.get(name)
        if kernel is None:
            kernel = self._by_name[name] = self._instance(self._compiler.kernel(name), {})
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
        """A function that takes a `GridPos`. What is not given here is as the source says.

        `tile` has 1, 2 or 3 extents, from x on. A buffer is one tile with its halo, unless `edges`
        says what lies beyond a whole array of any size.
        """
        from rs2cu.stencil import Stencil
        from rs2cu.typemap.abi.settings import settings_request

        given = {"tile": tile, "halo": halo, "edges": edges, "edge_value": edge_value}
        info, request = self._compiler.kernel(name), settings_request("stencil", given)
        stencil = self._instance(info, request, Stencil)
        assert isinstance(stencil, Stencil)
        if not info.generics:
            stencil._translation()
        return stencil

    def ring(
        self,
        name: str,
        *,
        bind: Mapping[str, Any] | None = None,
        generics: Mapping[str, object] | None = None,
        start: bool = True,
        **settings: Any,
    ) -> Actor:
        """An actor that runs a handler for each message. `bind` gives its other parameters.

        `settings`, such as `block_size`, `queue_capacity`, `k2k` and `kernel_id`, override the
        source's.
        """
        from rs2cu.typemap.abi.settings import settings_request

        if not isinstance(bind, Mapping | None):
            raise LaunchError(f"bind must be a dict of parameters' values, not {bind!r}")
        info = self._compiler.kernel(name)
        request = settings_request("ring", {**settings, "bind": bind or None})
        kernel = self._instance(info, {**generic_arguments([info], generics or {}), **request})
        with kernel._located():
            actor = Actor(kernel._translation(), self.device, bind or {})
        if start:
            actor.start()
        return actor

    def dtype(self, rust_type: str) -> np.dtype[Any]:
        """The NumPy dtype that has the layout of a Rust type, such as a struct of this module."""
        return self._compiler.type_named(rust_type).dtype

    def set_static(self, name: str, value: Any) -> None:
        """Gives a mutable static, or one in constant memory, its value for later launches."""
        from rs2cu.runtime.args.arrays import Mismatch
        from rs2cu.runtime.args.values import encode

        static, _ = self._compiler.static_named(name)
        try:
            data = encode(static.type, value)
        except Mismatch as mismatch:
            raise LaunchError(f"static `{name}`: {mismatch}") from None
        self._executor().write_static(static.key, data)
        self._given_statics[static.key] = data

    def get_static(self, name: str) -> Any:
        """Waits for this module's launches, and returns a NumPy copy of a static's value."""
        import numpy as np

        static, initial = self._compiler.static_named(name)
        self.synchronize()
        data = self._executor().read_static(static.key) or initial
        return np.frombuffer(bytearray(data), static.type.dtype)[0]

    def synchronize(self) -> None:
        """Waits for this module's launches, and raises a pending `KernelPanic`."""
        if self._opened is not None:
            self._opened.synchronize()

    def __reduce__(self) -> tuple[Any, ...]:
        from rs2cu.pickling import reduce_module

        return reduce_module(self)

    def __repr__(self) -> str:
        return f"<rs2cu.Module {self._compiler.path!r}>"

    def _executor(self) -> Executor:
        with self._lock:
            if self._opened is None:
                self._opened = open_executor(self._device)
                for key, data in self._given_statics.items():  # from a pickle
                    self._opened.write_static(key, data)
            return self._opened

    def _instance(
        self, info: KernelInfo, generics: dict[str, str], kind: type[Kernel] | None = None
    ) -> Kernel:
        key = (info.name, frozenset(generics.items()))
        if info.dialect == "cutile":
            from rs2cu.tile_kernel import TileKernel

            return self._instances.setdefault(key, TileKernel(self, info, generics))
        return self._instances.setdefault(key, (kind or Kernel)(self, info, generics))


class Kernel:
    """One kernel of a module. A generic one must be specialized before it is used."""

    def __init__(self, module: Module, info: KernelInfo, generics: dict[str, str]) -> None:
        self._module = module
        self._info = info
        self._generics = generics
        self._translated: Translation | None = None
        self._varied: Variants | None = None
        self._launcher: Launcher | None = None

    @property
    def name(self) -> str:
        return self._info.name

    @property
    def cuda(self) -> str:
        """This kernel's self-contained `.cu` text."""
        return self._translation().cuda

    @property
    def signature(self) -> Signature:
        return self._translation().kernels[0]

    def specialize(self, /, **generics: object) -> Kernel:
        """The instance with these generic arguments. Types and closures are Rust text."""
        given = generic_arguments([self._info], generics)
        return self._module._instance(self._info, {**self._generics, **given}, type(self))

    def __call__(
        self,
        grid: Extents,
        block: Extents,
        args: Sequence[Any],
        *,
        shared_mem: int = 0,
        stream: Any = None,
    ) -> None:
        """Launches, as CuPy's `RawKernel` does, with one argument for each Rust parameter."""
        (self._launcher or self._prepare()).launch(grid, block, args, shared_mem, stream)

    def launch(
        self,
        *args: Any,
        threads: Extents | None = None,
        grid: Extents | None = None,
        block: Extents | None = None,
        shared_mem: int = 0,
        stream: Any = None,
    ) -> None:
        """Launches `grid` blocks, or enough blocks for `threads`. The surplus threads run too."""
        if threads is not None and grid is None:
            signature = (self._varied or self._for_launches()).signature
            limit = signature.max_threads or geometry.MAX_THREADS
            if block is None and signature.contract is not None:
                block = signature.contract.block
            grid, block = geometry.cover(threads, block, limit)
        elif threads is not None or grid is None or block is None:
            raise LaunchError(f"`{self.name}` needs either `threads=`, or `grid=` and `block=`")
        (self._launcher or self._prepare()).launch(grid, block, args, shared_mem, stream)

    def compile(self, arch: str = "sm_90", *, args: Sequence[Any] | None = None) -> Compiled:
        """The kernel for that architecture. It needs NVRTC, but no GPU.

        With `args` it is the variant that a launch with them would run, on a grid that fits them,
        and otherwise it is fit for any launch. NumPy arrays stand in for device arrays.
        """
        from rs2cu.runtime.cuda.build import compile_hosted

        translation = self._translation() if args is None else self._launched(1, 1, args)
        with self._located():
            return compile_hosted(translation, arch)

    def __repr__(self) -> str:
        given = [name for name in self._generics if name in self._info.generics]
        generics = ", ".join(f"{name}={self._generics[name]}" for name in given)
        return f"<rs2cu.Kernel {self.name}{f'<{generics}>' if generics else ''}>"

    def __reduce__(self) -> tuple[Any, ...]:
        from rs2cu.pickling import restore_kernel

        return restore_kernel, (self._module, self.name, self._generics, type(self))

    def _translation(self) -> Translation:
        if self._translated is None:
            self._translated = self._module._compiler.translate([(self._info, self._generics)])
        return self._translated

    def _for_launches(self) -> Variants:
        from rs2cu.runtime.dispatch import Variants

        compiler, requests = self._module._compiler, [(self._info, self._generics)]

        def translate(waived: int) -> Translation:
            if compiler.options.sanitize:
                return self._translation()
            return compiler.translate(requests, waived=waived)

        with self._module._lock:
            self._varied = self._varied or Variants(translate)
            return self._varied

    def _launched(self, grid: Extents, block: Extents, args: Sequence[Any]) -> Translation:
        """The variant that this launch would run. The arguments are checked as it checks them."""
        from rs2cu.runtime.args.flatten import flatten

        variants = self._for_launches()
        if variants.signature.arguments:
            args = flatten(variants.signature, args)
        return variants.translation(variants.choose(grid, block, args))

    def _prepare(self) -> Launcher:
        from rs2cu.runtime.dispatch import VariantLauncher

        def prepare(translation: Translation, guard: Guard | None) -> Launcher:
            with self._module._lock, self._located():
                return self._module._executor().prepare(translation, translation.kernels[0], guard)

        with self._module._lock:
            if self._launcher is None:
                signature = self._for_launches().signature
                if signature.ring is not None:
                    start = f"start it with `module.ring({self.name!r})`"
                    raise LaunchError(f"`{self.name}` is a ring kernel's handler; {start}")
                launcher: Launcher = VariantLauncher(self._for_launches(), prepare)
                if signature.contract is not None:
                    from rs2cu.runtime.args.contracts import CheckedLauncher

                    launcher = CheckedLauncher(launcher, signature, signature.contract)
                if any(each.kind != "plain" for each in signature.arguments):
                    from rs2cu.runtime.args.flatten import LendingLauncher

                    launcher = LendingLauncher(launcher, signature)
                self._launcher = launcher
            return self._launcher

    @contextlib.contextmanager
    def _located(self) -> Iterator[None]:
        """A C++ compiler knows no Rust lines, so its errors get the kernel's."""
        try:
            yield
        except CompileError as error:
            if not error.path:
                error.path, error.line = self._info.path, self._info.line
            raise
