"""The simulator catches each misuse of CUDA that other tests rely on it to catch."""

import numpy as np
import pytest

SOURCE = 'extern "C" __global__ void add(int* a, int by) { a[threadIdx.x] += by; }'
ONE = np.int32(1)


@pytest.fixture
def add(cupy, simulator):
    kernel = cupy.RawKernel(SOURCE, "add")
    kernel.compile()
    return lambda *args, block=4, **options: kernel((1,), (block,), args, **options)


@pytest.fixture
def a(cupy, simulator):
    return cupy.zeros(4, np.int32)


def assert_refused(simulator, why, call):
    with pytest.raises(RuntimeError):
        call()
    assert why in simulator.faults.pop()


def test_work_runs_only_when_something_waits_for_it(cupy, simulator, add, a):
    stream = cupy.cuda.Stream(non_blocking=True)
    cupy.cuda.runtime.deviceSynchronize()
    add(a, ONE, stream=stream)
    assert a.get().tolist() == [0] * 4
    cupy.cuda.Stream.null.wait_event(stream.record())
    add(a, ONE, stream=cupy.cuda.Stream())
    assert a.get().tolist() == [2] * 4


def test_arguments_are_checked_against_the_ptx(simulator, add, a):
    assert_refused(simulator, "[8, 8] bytes, but its PTX has [8, 4]", lambda: add(a, 1))
    assert_refused(simulator, "[8] bytes", lambda: add(a))
    assert_refused(simulator, "cannot take", lambda: add(a, ONE, block=1025))
    assert_refused(simulator, "cannot take", lambda: add(a, ONE, shared_mem=(48 << 10) + 1))


def test_a_kernel_reaches_only_its_own_device(cupy, simulator, add, a):
    host = np.zeros(4, np.int32)
    with cupy.cuda.Device(1):
        other, stream = cupy.zeros(4, np.int32), cupy.cuda.Stream()
    for address in (host.ctypes.data, other.data.ptr):
        assert_refused(simulator, "no address on device 0", lambda at=address: add(at, ONE))
    assert_refused(simulator, "stream of device 1", lambda: add(a, ONE, stream=stream))


def test_a_graph_runs_at_each_replay_and_not_at_its_capture(cupy, simulator, add, a):
    stream, forked = cupy.cuda.Stream(), cupy.cuda.Stream()
    stream.begin_capture()
    add(a, ONE, stream=stream)
    forked.wait_event(stream.record())
    add(a, np.int32(10), stream=forked)
    stream.wait_event(forked.record())
    graph = stream.end_capture()
    assert a.get().tolist() == [0] * 4
    graph.launch(stream)
    graph.launch()
    assert a.get().tolist() == [22] * 4
    assert [launch.is_captured for launch in simulator.launches] == [True, True]


FORBIDDEN = {
    "cudaDeviceSynchronize": lambda cupy, stream, a: cupy.cuda.Device().synchronize(),
    "cudaStreamSynchronize": lambda cupy, stream, a: stream.synchronize(),
    "cudaStreamQuery": lambda cupy, stream, a: stream.done,
    "cudaEventSynchronize": lambda cupy, stream, a: stream.record().synchronize(),
    "cudaMalloc": lambda cupy, stream, a: cupy.empty(1 << 20),
    "cudaMemset": lambda cupy, stream, a: cupy.cuda.runtime.memset(a.data.ptr, 0, 4),
    "cuModuleLoad": lambda cupy, stream, a: cupy.RawKernel(f"{SOURCE}\n", "add").compile(),
    "pageable": lambda cupy, stream, a: cupy.cuda.runtime.memcpyAsync(
        a.data.ptr, id(a), 4, 1, stream.ptr
    ),
    "use of the legacy stream": lambda cupy, stream, a: a.data.memset_async(0, 4),
    "legacy stream waits": lambda cupy, stream, a: stream.null.wait_event(stream.record()),
}


@pytest.mark.parametrize("why", FORBIDDEN)
def test_a_call_that_capture_forbids_fails_and_spoils_the_capture(cupy, simulator, a, why):
    stream = cupy.cuda.Stream()
    stream.begin_capture()
    assert_refused(simulator, why, lambda: FORBIDDEN[why](cupy, stream, a))
    with pytest.raises(RuntimeError, match="CaptureInvalidated"):
        stream.end_capture()


def test_a_forked_stream_must_rejoin_the_capture(cupy, simulator, add, a):
    stream, forked = cupy.cuda.Stream(), cupy.cuda.Stream()
    stream.begin_capture()
    forked.wait_event(stream.record())
    add(a, ONE, stream=forked)
    assert_refused(simulator, "did not rejoin", stream.end_capture)


def test_cupys_own_kernels_are_refused_by_name(a):
    with pytest.raises(NotImplementedError, match="CuPy's own kernels"):
        a += 1


def test_a_tensor_is_on_the_gpu_for_pytorch_and_for_cupy(cupy, add, cuda_torch):
    torch = cuda_torch
    tensor = torch.arange(4, dtype=torch.int32, device="cuda") * 2
    assert type(tensor) is torch.Tensor and tensor.is_cuda and str(tensor.device) == "cuda:0"
    assert torch.ones(1).to("cuda:1").get_device() == 1 and not tensor.cpu().is_cuda
    assert tensor.__cuda_array_interface__["data"][0] == tensor.data_ptr()
    graph, array = torch.cuda.CUDAGraph(), cupy.from_dlpack(tensor)
    with torch.cuda.graph(graph):
        add(array, ONE, stream=cupy.cuda.Stream.from_external(torch.cuda.current_stream()))
    graph.replay()
    assert tensor.tolist() == [1, 3, 5, 7]


def test_dlpack_to_the_legacy_stream_spoils_pytorchs_capture(cupy, simulator, cuda_torch):
    tensor, graph = cuda_torch.ones(4).cuda(), cuda_torch.cuda.CUDAGraph()
    with pytest.raises(RuntimeError), cuda_torch.cuda.graph(graph):
        cupy.from_dlpack(tensor)
    assert "legacy stream waits" in simulator.faults.pop()
