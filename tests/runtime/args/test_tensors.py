"""Other libraries' arrays are used in place, through DLPack."""

import sys

import numpy as np
import pytest

import rs2cu
from rs2cu.runtime.args import arrays
from support.paths import ROOT

SAXPY = ROOT / "fixtures" / "kernels" / "saxpy.rs"

pytestmark = pytest.mark.simulated


@pytest.fixture(scope="module")
def saxpy(device):
    return rs2cu.load(SAXPY, device=device)["saxpy"]


@pytest.fixture
def torch(device, request):
    if device == "cuda":
        return request.getfixturevalue("cuda_torch")
    return pytest.importorskip("torch", reason="PyTorch is not installed")


class OnlyDLPack:
    def __init__(self, array):
        self._array, self.__dlpack_device__ = array, array.__dlpack_device__

    def __dlpack__(self, **keywords):
        return self._array.__dlpack__(**keywords)


def test_any_exporter_is_used_in_place_unless_it_is_immutable(saxpy):
    x, y = np.ones((2, 4), np.float32)
    x.flags.writeable = False
    saxpy.launch(OnlyDLPack(x), OnlyDLPack(y), 2, threads=4)
    assert y.tolist() == [3] * 4
    with pytest.raises(rs2cu.LaunchError, match=r"`y`.*read-only"):
        saxpy.launch(y, OnlyDLPack(x), 2, threads=4)


def test_a_view_of_a_tensor_is_changed_in_place(torch, saxpy, device):
    x, y = torch.arange(6.0, device=device).reshape(2, 3), torch.ones(10, device=device)
    saxpy.launch(x, y[2:8], 2, threads=6)
    assert y.tolist() == [1, 1, 1, 3, 5, 7, 9, 11, 1, 1]
    saxpy.launch(x[:0], y[:0], 2, threads=0)


def test_tensors_of_16_bit_floats(torch, device):
    source = "#[kernel] fn add(a: &mut [half::f16], b: &mut [half::bf16]) {"
    source += "a[1] += a[0]; b[1] += b[0]; }"
    a, b = (torch.tensor([1.5, 2], dtype=t, device=device) for t in (torch.half, torch.bfloat16))
    rs2cu.load_source(source, device=device)["add"](1, 1, (a, b))
    assert a.tolist() == b.tolist() == [1.5, 3.5]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda y: y.reshape(2, 2).T, "C-contiguous"),
        (lambda y: y.double(), "dtype float32"),
        (lambda y: y.requires_grad_(), "detach"),
        (lambda y: y.to(y.dtype.to_complex()).conj().imag[:1], "sign"),
        (lambda y: y.to("meta"), "meta"),
        (lambda y: y.view(sys.modules["torch"].float8_e4m3fn), "float8"),
    ],
    ids=["strided", "dtype", "autograd", "lazily negated", "no memory", "float8"],
)
def test_a_tensor_that_cannot_be_used_in_place_is_refused(torch, saxpy, device, spoil, message):
    x, y = torch.ones(4, device=device), torch.ones(4, device=device)
    for kernel in (rs2cu.load(SAXPY, device=device)["saxpy"], saxpy):  # a first launch, and a later
        saxpy.launch(x, y.detach(), 2, threads=4)
        with pytest.raises(rs2cu.LaunchError, match=f"`y`.*{message}"):
            kernel.launch(x, spoil(y), 2, threads=4)


def test_a_tensor_that_requires_gradients_is_taken_while_they_are_off(torch, saxpy, device):
    x, y = torch.nn.Parameter(torch.ones(4, device=device)), torch.ones(4, device=device)
    with torch.no_grad():
        for _ in range(2):
            saxpy.launch(x, y, 2, threads=4)
    assert y.tolist() == [5] * 4


def test_a_sparse_tensor_is_refused(saxpy):
    torch = pytest.importorskip("torch", reason="PyTorch is not installed")
    with pytest.raises(rs2cu.LaunchError, match=r"`x`.*in place"):
        saxpy.launch(torch.ones(4).to_sparse(), np.ones(4, np.float32), 2, threads=4)


def test_tensors_of_bf16_choose_the_variant_that_is_compiled(torch, device):
    source = "#[kernel] fn get(x: &[bf16], y: &mut [f32]) { y[0] = x[1] as f32; }"
    get, y = rs2cu.load_source(source)["get"], torch.ones(1, device=device)
    tensors = (torch.ones(n, dtype=torch.bfloat16, device=device) for n in (1, 2))
    assert ["atom." in get.compile(args=(x, y)).ptx for x in tensors] == [True, False]


def test_an_old_numpy_does_not_make_every_exported_array_read_only(saxpy, monkeypatch):
    def from_dlpack(value, imported=np.from_dlpack):
        array = imported(value)
        array.flags.writeable = False
        return array

    monkeypatch.setattr(np, "from_dlpack", from_dlpack)
    monkeypatch.setattr(arrays, "_DLPACK_TELLS_WRITABLE", False)
    x, y = np.ones((2, 4), np.float32)
    saxpy.launch(x, OnlyDLPack(y), 2, threads=4)
    assert y.tolist() == [3] * 4
    immutable = type("Array", (OnlyDLPack,), {"__module__": "jaxlib.array"})
    with pytest.raises(rs2cu.LaunchError, match=r"`y`.*read-only"):
        saxpy.launch(x, immutable(y), 2, threads=4)


def test_a_launch_is_ordered_on_the_callers_stream(cuda_torch):
    torch = cuda_torch
    saxpy = rs2cu.load(SAXPY, device="cuda")["saxpy"]
    with torch.cuda.stream(torch.cuda.Stream()):
        x, y = torch.zeros(1024, device="cuda"), torch.zeros(1024, device="cuda")
        saxpy.launch(x, y, 2, threads=1024)
        torch.cuda._sleep(200_000_000)
        x += 1
        saxpy.launch(x, y, 2, threads=1024)
        assert (y * 2).tolist() == [4] * 1024


def test_a_jax_array_may_be_read_but_not_written(saxpy, device, monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    jax = pytest.importorskip("jax", reason="JAX is not installed")
    place = jax.devices("cpu")[0] if device == "cpu" else jax.devices()[0]
    x, y = jax.device_put(np.ones(4, np.float32), place), np.ones(4, np.float32)
    saxpy.launch(x, y, 2, threads=4)
    assert y.tolist() == [3] * 4
    with pytest.raises(rs2cu.LaunchError, match=r"`y`.*read-only"):
        saxpy.launch(y, x, 2, threads=4)
    assert x.tolist() == [1] * 4


def test_a_tensor_without_axes_is_a_number(torch, saxpy, device):
    x, y = torch.arange(3.0, device=device), torch.zeros(3, device=device)
    saxpy.launch(x, y, x.max(), threads=3)
    assert y.tolist() == [0, 2, 4]
    with pytest.raises(rs2cu.LaunchError, match=r"`a`.*real number"):
        saxpy.launch(x, y, x, threads=3)


def test_jax_arrays_of_bf16_and_of_no_axes_may_be_read():
    jax = pytest.importorskip("jax", reason="JAX is not installed")
    source = "#[kernel] fn get(x: &[bf16], y: &mut [f32], a: f32) { y[0] = a * x[1] as f32; }"
    get, y = rs2cu.load_source(source, device="cpu")["get"], np.zeros(1, np.float32)
    with jax.default_device(jax.devices("cpu")[0]):
        x = jax.numpy.arange(2, 4, dtype="bfloat16")
        get(1, 1, (x, y, x.min()))
    assert y[0] == 6


def test_a_launch_bumps_the_version_of_what_it_writes(torch, saxpy, device):
    x, y = torch.ones(4, device=device), torch.ones(4, device=device)
    for _ in range(2):  # On a GPU, the second launch takes the fast path.
        read, written = x._version, y._version
        saxpy.launch(x, y[:], 2.0, threads=4)
        assert x._version == read
        assert y._version > written
