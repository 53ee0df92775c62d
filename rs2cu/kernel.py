"""A kernel: one function of a module, which is translated and built when it is first needed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Protocol

from rs2cu import forking
from rs2cu.errors import LaunchError, located
from rs2cu.runtime.args import geometry
from rs2cu.session import Session, generic_arguments, require_generics

if TYPE_CHECKING:
    from rs2cu.runtime.cuda.nvrtc import Compiled
    from rs2cu.runtime.dispatch import Dispatcher
    from rs2cu.runtime.protocols import Executor
    from rs2cu.typemap.abi.request import CompileRequest
    from rs2cu.typemap.abi.signature import KernelInfo, Signature, Translation

Extents = int | Sequence[int]


class KernelOwner(Protocol):
    """The part of `Module` that its kernels use."""

    _session: Session
    _lock: forking.Lock

    def _executor(self) -> Executor: ...

    def _instance(self, info: KernelInfo, request: CompileRequest) -> Kernel: ...


class Kernel:
    """One kernel of a module, as `module[name]` returns it.

    A generic kernel must be given its arguments by `specialize` before it is used. Threads may
    share a kernel, and it can be pickled.
    """

    def __init__(self, module: KernelOwner, info: KernelInfo, request: CompileRequest) -> None:
        self._module = module
        self._info = info
        self._request = request
        self._general: Translation | None = None
        self._dispatcher: Dispatcher | None = None

    @property
    def name(self) -> str:
        """The kernel's name in its module."""
        return self._info.name

    @property
    def cuda(self) -> str:
        """The kernel as self-contained `.cu` text, which is correct for any launch."""
        return self._translation().cuda

    @property
    def signature(self) -> Signature:
        """The kernel's parameters, generic arguments and CUDA prototype."""
        return self._translation().kernels[0]

    def specialize(self, /, **generics: object) -> Kernel:
        """Return the instance of this kernel that has these generic arguments.

        Args:
            **generics: A value for each generic parameter, by name. Types and closures are Rust
                text, and constants are integers, booleans or lists of them.

        Raises:
            CompileError: A name is not one of the kernel's generic parameters.
        """
        given = {**self._request.generics, **generic_arguments([self._info], generics)}
        return self._module._instance(self._info, replace(self._request, generics=given))

    def __call__(
        self,
        grid: Extents,
        block: Extents,
        args: Sequence[Any],
        *,
        shared_mem: int = 0,
        stream: Any = None,
    ) -> None:
        """Launch the kernel in the manner of CuPy's `RawKernel`. See `launch` for the arguments."""
        (self._dispatcher or self._dispatch()).launch(grid, block, args, shared_mem, stream)

    def launch(
        self,
        *args: Any,
        threads: Extents | None = None,
        grid: Extents | None = None,
        block: Extents | None = None,
        shared_mem: int = 0,
        stream: Any = None,
    ) -> None:
        """Launch the kernel. On a GPU, this waits only if it prints or is given host arrays.

        Args:
            *args: One argument for each Rust parameter that has a size.
            threads: The number of threads, in 1 to 3 dimensions. It is rounded up to whole blocks,
                and the surplus threads run too. Give either this or `grid`.
            grid: The number of blocks, in 1 to 3 dimensions. An extent of 0 launches nothing.
            block: The threads in each block. With a one-dimensional `threads` the default is 256.
            shared_mem: The bytes of dynamic shared memory for each block.
            stream: A CuPy or PyTorch stream, or a handle. The default is the current stream.

        Raises:
            LaunchError: The arguments or the geometry are wrong. Nothing has run.
            CompileError: The kernel is invalid or unsupported Rust.
            KernelPanic: A thread panicked, in this launch or in an earlier asynchronous one.
        """
        if threads is not None and grid is None:
            signature = (self._dispatcher or self._dispatch()).signature
            limit = signature.max_threads or geometry.MAX_THREADS
            if block is None and signature.contract is not None:
                block = signature.contract.block
            grid, block = geometry.cover(threads, block, limit)
        elif threads is not None or grid is None or block is None:
            raise LaunchError(f"`{self.name}` needs either `threads=`, or `grid=` and `block=`")
        (self._dispatcher or self._dispatch()).launch(grid, block, args, shared_mem, stream)

    @forking.no_fork()
    def compile(self, arch: str = "sm_90", *, args: Sequence[Any] | None = None) -> Compiled:
        """Compile the kernel with NVRTC, which needs no GPU.

        Args:
            arch: The GPU architecture.
            args: Compile the variant that a launch with these arguments would run, on a grid that
                fits them. NumPy arrays may stand in for device arrays. Without them, the code is
                correct for any launch.

        Returns:
            The `.ptx` and `.cubin`, and the `.registers`, `.spill_bytes`, `.stack_bytes` and
            `.shared_bytes` that they use.
        """
        from rs2cu.runtime.cuda.build import compile_for_launch

        translation = self._default_for(arch) if args is None else self._launched(1, 1, args, arch)
        with located(self._info.path, self._info.line):
            return compile_for_launch(translation, arch)

    def __repr__(self) -> str:
        generics = ", ".join(f"{name}={text}" for name, text in self._request.generics.items())
        return f"<rs2cu.Kernel {self.name}{f'<{generics}>' if generics else ''}>"

    def _translation(self) -> Translation:
        """Return the general translation, which has no preconditions for a launcher to test."""
        if self._general is None:
            self._general = self._translate(self._request)
        return self._general

    def _default_for(self, arch: str) -> Translation:
        """Return what `compile` builds when it is given no arguments."""
        return self._translation()

    def _launched(
        self, grid: Extents, block: Extents, args: Sequence[Any], arch: str = ""
    ) -> Translation:
        """Return the translation that this launch would run."""
        return self._dispatch().variant_for(grid, block, args, arch).translation

    def _translate(self, request: CompileRequest) -> Translation:
        session = self._module._session
        # The sanitizer checks a SIMT kernel's general code.
        if request.variant and session.options.sanitize and self._info.dialect != "cutile":
            return self._translation()
        require_generics(self._info, request.generics)
        return session.translate([request])

    def _dispatch(self) -> Dispatcher:
        module, info = self._module, self._info
        with module._lock:
            from rs2cu.runtime.dispatch import Dispatcher

            if self._dispatcher is None:
                entry = module._session.tile_entry(info) if info.dialect == "cutile" else None
                self._dispatcher = Dispatcher(
                    info, self._request, entry, self._translate, module._executor
                )
            return self._dispatcher
