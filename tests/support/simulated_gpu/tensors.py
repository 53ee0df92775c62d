"""Makes PyTorch's CPU build keep tensors on the simulated GPUs.

A "CUDA" tensor is an ordinary `torch.Tensor` whose storage is simulated device memory, and which
answers as a CUDA tensor does: `device`, `is_cuda`, DLPack and the CUDA array interface. An operator
on one waits for PyTorch's current stream and then runs on the CPU, so it cannot be captured.
"""

import contextlib
import ctypes
import threading
from unittest import mock

import cupy
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from support.simulated_gpu.streams import DEVICES

_Base = torch._C.TensorBase
_DLPACK_CUDA = 2
_DEVICE_OFFSETS = {b"dltensor": 8, b"dltensor_versioned": 40}
"""Where the `DLDevice` lies in each kind of DLPack capsule."""

_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


@contextlib.contextmanager
def tensors_on(simulator):
    cuda = _Cuda(simulator)
    with contextlib.ExitStack() as stack:
        for owner, patches in (
            (torch.Tensor, cuda.tensor_attributes()),
            (torch.cuda, cuda.module_attributes()),
            (torch._C, {"_cuda_getCurrentRawStream": lambda n: cuda.current_stream(n).cuda_stream}),
        ):
            stack.enter_context(mock.patch.multiple(owner, create=True, **patches))
        stack.enter_context(_Placement(cuda))
        stack.enter_context(_Operators(cuda))
        yield


class _Stream:
    """`torch.cuda.Stream`. As PyTorch's streams are, it is non-blocking."""

    def __init__(self, inner=None):
        self.inner = inner or cupy.cuda.Stream(non_blocking=True)
        self.cuda_stream = self.inner.ptr
        self.synchronize = self.inner.synchronize

    def wait_stream(self, other):
        self.inner.wait_event(other.inner.record())

    def __cuda_stream__(self):
        return 0, self.cuda_stream


class _Graph:
    """`torch.cuda.CUDAGraph`."""

    captured = None

    def replay(self):
        self.captured.launch(torch.cuda.current_stream().inner)


class _Cuda:
    def __init__(self, simulator):
        self.simulator = simulator
        self._thread = threading.local()

    def ordinal_of(self, tensor):
        """Return the GPU that holds a tensor, or None."""
        is_plain = type(tensor) in (torch.Tensor, torch.nn.Parameter)
        if not (is_plain and _Base.is_cpu.__get__(tensor) and torch._C._has_storage(tensor)):
            return None
        found = self.simulator.allocation_at(_Base.untyped_storage(tensor).data_ptr())
        return found.device if found else None

    def place(self, tensor, ordinal):
        """Return a copy of a tensor on that GPU."""
        size = max(tensor.numel() * tensor.element_size(), 1)
        with cupy.cuda.Device(ordinal):
            memory = (ctypes.c_char * size).from_address(self.simulator.allocate(size))
        with torch._C._DisableTorchDispatch(), torch.no_grad():
            storage = torch.frombuffer(memory, dtype=torch.uint8).untyped_storage()
            strides = torch.empty_like(tensor).stride()
            placed = torch.empty(0, dtype=tensor.dtype).set_(storage, 0, tensor.shape, strides)
            return placed.copy_(tensor)

    def wait(self, ordinal):
        self.simulator.forbid_in_capture("a PyTorch operator, which the simulator cannot capture,")
        with cupy.cuda.Device(ordinal):
            self.simulator.finish_stream(self.current_stream(ordinal).cuda_stream)

    def current_stream(self, device=None):
        default = _Stream(cupy.cuda.Stream.null)
        return vars(self._thread).get(self.index(device), default)

    def index(self, device):
        index = device if isinstance(device, int | None) else torch.device(device).index
        return self.simulator.getDevice() if index is None else index

    @contextlib.contextmanager
    def stream(self, stream):
        with mock.patch.dict(vars(self._thread), {self.index(None): stream}):
            yield

    @contextlib.contextmanager
    def graph(self, graph, stream=None):
        stream = stream or _Stream()
        self.simulator.deviceSynchronize()
        with self.stream(stream):
            stream.inner.begin_capture()
            try:
                yield
            finally:
                graph.captured = stream.inner.end_capture()

    def module_attributes(self):
        return {
            "is_available": lambda: True,
            "is_initialized": lambda: True,
            "device_count": lambda: DEVICES,
            "current_device": self.simulator.getDevice,
            "device": lambda device: cupy.cuda.Device(self.index(device)),
            "synchronize": self.simulator.deviceSynchronize,
            "Stream": _Stream,
            "stream": self.stream,
            "current_stream": self.current_stream,
            "is_current_stream_capturing": lambda: self.current_stream().inner.is_capturing(),
            "CUDAGraph": _Graph,
            "graph": self.graph,
            "_sleep": lambda cycles: None,
        }

    def tensor_attributes(self):
        def on_gpu(name, answer):
            original = getattr(torch.Tensor, name)
            usual = original if callable(original) else original.__get__

            def method(tensor, *args, **keywords):
                if (ordinal := self.ordinal_of(tensor)) is None:
                    return usual(tensor, *args, **keywords)
                return answer(tensor, ordinal, *args, **keywords)

            return method if callable(original) else property(method)

        def to_host(tensor, ordinal):
            self.wait(ordinal)
            with torch._C._DisableTorchDispatch():
                return tensor.clone()

        def refuse_numpy(tensor, ordinal):
            raise TypeError(f"can't convert cuda:{ordinal} device type tensor to numpy")

        answers = {
            "device": lambda tensor, ordinal: torch.device("cuda", ordinal),
            "is_cuda": lambda tensor, ordinal: True,
            "is_cpu": lambda tensor, ordinal: False,
            "get_device": lambda tensor, ordinal: ordinal,
            "cpu": to_host,
            "tolist": lambda tensor, ordinal: to_host(tensor, ordinal).tolist(),
            "numpy": refuse_numpy,
            "__dlpack_device__": lambda tensor, ordinal: (_DLPACK_CUDA, ordinal),
            "__dlpack__": self._export,
        }
        return {name: on_gpu(name, answer) for name, answer in answers.items()}

    def _export(self, tensor, ordinal, *, stream=-1, max_version=None, dl_device=None, copy=None):
        """As in PyTorch, the consumer's stream is made to wait for the current one."""
        if tensor.requires_grad or tensor.is_conj():
            raise BufferError("Can't export tensors that require gradient, use tensor.detach()")
        ours = self.current_stream(ordinal).inner
        theirs = 0 if stream in (None, 1) else stream
        if theirs not in (-1, ours.ptr):
            event = ours.record()
            self.simulator.streamWaitEvent(theirs, event.ptr)
        is_versioned = max_version is not None and max_version[0] >= 1
        name = b"dltensor_versioned" if is_versioned else b"dltensor"
        capsule = (torch._C._to_dlpack_versioned if is_versioned else torch._C._to_dlpack)(tensor)
        address = _capsule_pointer(capsule, name) + _DEVICE_OFFSETS[name]
        (ctypes.c_int * 2).from_address(address)[:] = _DLPACK_CUDA, ordinal
        return capsule


class _Placement(TorchFunctionMode):
    """Handles `device="cuda"`, `.cuda()` and `.to("cuda")`, which a CPU build refuses."""

    def __init__(self, cuda):
        super().__init__()
        self._cuda = cuda

    def __torch_function__(self, function, types, args=(), keywords=None):
        keywords = dict(keywords or {})
        device = keywords.get("device")
        if function is torch.Tensor.cuda:
            function, args, device = torch.Tensor.detach, args[:1], (*args, device or "cuda")[1]
        elif function is torch.Tensor.to and isinstance([*args, None][1], str | torch.device):
            if torch.device(args[1]).type == "cpu":
                return args[0].cpu().to(*args[1:], **keywords)
            if torch.device(args[1]).type == "cuda":
                args, device = (args[0], "cpu", *args[2:]), args[1]
        if device is None or not (isinstance(device, int) or torch.device(device).type == "cuda"):
            return function(*args, **keywords)
        keywords.pop("device", None)
        made, ordinal = function(*args, **keywords), self._cuda.index(device)
        if self._cuda.ordinal_of(made) == ordinal:
            return made
        return self._cuda.place(made.cpu(), ordinal).requires_grad_(made.requires_grad)


class _Operators(TorchDispatchMode):
    """Runs an operator on GPU tensors in stream order, and leaves its results on that GPU."""

    def __init__(self, cuda):
        super().__init__()
        self._cuda = cuda

    @classmethod
    def _should_skip_dynamo(cls):
        return False  # Importing Dynamo takes seconds.

    def __torch_dispatch__(self, operator, types, args=(), keywords=None):
        cuda, keywords = self._cuda, keywords or {}
        ordinals = {cuda.ordinal_of(leaf) for leaf in tree_leaves((args, keywords))} - {None}
        if operator.is_view or not ordinals:
            return operator(*args, **keywords)
        for ordinal in ordinals:
            cuda.wait(ordinal)

        def keep_on_gpu(tensor):
            is_on_host = cuda.ordinal_of(tensor) is None and tensor.is_cpu
            is_new = not any(tensor is leaf for leaf in tree_leaves(args))
            return cuda.place(tensor, max(ordinals)) if is_on_host and is_new else tensor

        return tree_map_only(torch.Tensor, keep_on_gpu, operator(*args, **keywords))
