"""A warmed-up launch can be captured in a CUDA graph, and any other says why it cannot."""

import contextlib
import importlib.machinery
import importlib.util
import sys
from types import SimpleNamespace

import numpy as np
import pytest

import rs2cu
from rs2cu.runtime.args.packing import Packer

CUDA_DEVICE = """use cuda_device::{DisjointSlice, cooperative_groups::*, kernel, thread};
#[kernel] %s pub fn add(x: &[f32], mut y: DisjointSlice<f32>) {
    %s
    let index = thread::index_1d();
    let i = index.get();
    if let Some(cell) = y.get_mut(index) { *cell += x[i]; }
}"""
ADD = {
    "plain": """#[kernel] pub fn add(x: &[f32], y: &mut [f32]) {
        let i = unsafe { core::arch::nvptx::_thread_idx_x() } as usize; y[i] += x[i]; }""",
    "nvptx": """pub unsafe extern "ptx-kernel" fn add(x: *const f32, y: *mut f32) {
        let i = core::arch::nvptx::_thread_idx_x() as usize; *y.add(i) += *x.add(i); }""",
    "cuda_std": """use cuda_std::prelude::*; #[kernel] pub unsafe fn add(x: &[f32], y: *mut f32) {
        let i = thread::index_1d() as usize; *y.add(i) += x[i]; }""",
    "cuda_device": CUDA_DEVICE % ("#[cuda_device::launch_contract(requires = (x.len() > 1))]", ""),
    "cooperative": CUDA_DEVICE % ("#[cuda_device::cooperative_launch]", "this_grid().sync();"),
    "rust_cuda": """use rust_cuda::kernel::param::DeepPerThreadBorrow as Borrow;
        use rust_cuda::utils::aliasing::SplitSliceOverCudaThreadsConstStride as Split;
        #[rust_cuda::kernel::kernel(pub use link! for impl)]
        pub fn add(x: &Borrow<Box<[f32]>>, y: &mut Borrow<Split<&mut [f32], 1>>) {
            y[0] += x[rust_cuda::device::thread::Thread::this().index()]; }""",
    "ringkernel": "fn add(x: &[f32], y: &mut [f32], p: GridPos) { y[p.idx()] += x[p.idx()]; }",
    "cutile": """#[cutile::module] mod m { use cutile::core::*;
        #[cutile::entry] fn add(x: &Tensor<f32, { [-1] }>, y: &mut Tensor<f32, { [32] }>) {
            let sum = x.load_tile(y.shape(), [get_tile_block_id().0]) + load_tile_mut(y);
            y.store(sum); } }""",
}
STATICS = """static mut TOTAL: u32 = 0;
#[kernel] pub unsafe fn add() { TOTAL += 1; }
#[kernel] pub unsafe fn scale() { TOTAL *= 10; }"""
RAMP = np.arange(32, dtype=np.float32)


@pytest.fixture(params=["cupy", "cuda_torch"])
def library(request, cupy):
    """`capture()` records a graph on a stream of its own, and yields a function that replays it."""
    if request.param == "cupy":
        return SimpleNamespace(array=cupy.asarray, capture=lambda: cupy_capture(cupy))
    torch = request.getfixturevalue("cuda_torch")

    @contextlib.contextmanager
    def capture():
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            yield graph.replay

    return SimpleNamespace(array=lambda host: torch.from_numpy(host).cuda(), capture=capture)


@contextlib.contextmanager
def cupy_capture(cupy):
    def replay():
        graph.launch(stream)
        stream.synchronize()

    cupy.cuda.runtime.deviceSynchronize()
    with cupy.cuda.Stream() as stream:
        stream.begin_capture()
        try:
            yield replay
        finally:
            graph = stream.end_capture()


def launcher(dialect):
    module = rs2cu.load_source(ADD[dialect], device="cuda")
    if dialect == "ringkernel":
        return module.stencil("add", tile=32, edges="wrap").launch
    if dialect == "cutile":
        return lambda x, y, **how: module["add"].launch(x, rs2cu.partition(y, 32), **how)
    return lambda x, y, **how: module["add"].launch(x, y, grid=1, block=32, **how)


@pytest.mark.parametrize("dialect", ADD)
def test_a_graph_replays_a_launch_without_the_general_packer(library, dialect, monkeypatch):
    launch, x, y = launcher(dialect), library.array(RAMP), library.array(0 * RAMP)
    launch(x, y)
    if dialect != "cuda_device":  # A contract on lengths is checked by the packer.
        monkeypatch.setattr(Packer, "pack", None)
    with library.capture() as replay:
        launch(x, y)
    assert y.tolist() == RAMP.tolist()
    replay()
    replay()
    assert y.tolist() == (3 * RAMP).tolist()


@pytest.mark.parametrize("dialect", ["plain", "cutile"])
def test_cupy_captures_a_launch_on_tensors(cupy, cuda_torch, dialect):
    launch, x = launcher(dialect), cuda_torch.from_numpy(RAMP).cuda()
    y = cuda_torch.zeros(32, device="cuda")
    launch(x, y)
    with cupy_capture(cupy) as replay:
        launch(x, y)
    replay()
    assert y.tolist() == (2 * RAMP).tolist()


def test_pytorch_captures_launches_that_have_no_tensor(cupy, cuda_torch):
    launch, x, y = launcher("plain"), cupy.asarray(RAMP), cupy.asarray(0 * RAMP)
    module, graph = rs2cu.load_source(STATICS, device="cuda"), cuda_torch.cuda.CUDAGraph()
    launch(x, y)
    module["add"](1, 1, ())
    with cuda_torch.cuda.graph(graph):
        launch(x, y)
        module["add"](1, 1, ())
    assert (y.tolist(), module.get_static("TOTAL")) == (RAMP.tolist(), 1)
    graph.replay()
    graph.replay()
    assert (y.tolist(), module.get_static("TOTAL")) == ((3 * RAMP).tolist(), 3)


def test_launches_work_while_another_thread_imports_pytorch(cupy, monkeypatch):
    unfinished = importlib.util.module_from_spec(importlib.machinery.ModuleSpec("torch", None))
    unfinished.__spec__._initializing = True
    monkeypatch.setitem(sys.modules, "torch", unfinished)
    launch, y = launcher("plain"), cupy.asarray(0 * RAMP)
    for x in (RAMP, RAMP, cupy.asarray(RAMP)):
        launch(x, y)
    assert y.tolist() == (3 * RAMP).tolist()


def test_a_launch_on_another_stream_follows_pytorchs_work(cupy, cuda_torch):
    torch, launch, other = cuda_torch, launcher("plain"), cupy.cuda.Stream(non_blocking=True)
    x, y, z = torch.from_numpy(RAMP).cuda(), *(torch.zeros(32, device="cuda") for _ in "yz")
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(2):
            launch(x, y)
            launch(y, z, stream=other)
            other.synchronize()
    assert z.tolist() == (3 * RAMP).tolist()


def test_what_cannot_be_captured_says_why_and_leaves_the_graph_valid(library):
    launch, cold = launcher("plain"), launcher("plain")
    talk = rs2cu.load_source('#[kernel] fn talk() { println!("hello"); }', device="cuda")["talk"]
    x, y, short = library.array(RAMP), library.array(0 * RAMP), library.array(RAMP[:4])
    launch(x, y)
    talk(1, 1, ())
    with library.capture() as replay:
        for attempt, reason in [
            (lambda: launch(RAMP, y), "`x` is in host memory"),
            (lambda: cold(x, y), "not loaded; launch with them once"),
            (lambda: launch(short, y), "not loaded; launch with them once"),
            (lambda: talk(1, 1, ()), "it can print"),
        ]:
            with pytest.raises(rs2cu.LaunchError, match=f"captured in a CUDA graph: .*{reason}"):
                attempt()
        launch(x, y)
    replay()
    assert y.tolist() == (2 * RAMP).tolist()


def test_replays_and_launches_share_a_modules_statics(cupy):
    module = rs2cu.load_source(STATICS, device="cuda")
    add, scale = (lambda name=name: module[name](1, 1, ()) for name in ("add", "scale"))
    module.set_static("TOTAL", 7)
    add()
    scale()
    assert module.get_static("TOTAL") == 80
    module.set_static("TOTAL", 1)
    with cupy_capture(cupy) as replay:
        add()
        with pytest.raises(rs2cu.LaunchError, match="while a CUDA graph is captured"):
            module.set_static("TOTAL", 5)
    assert module.get_static("TOTAL") == 1
    for step in (replay, scale, replay, replay, add, scale, replay):
        step()
        module.synchronize()
    assert module.get_static("TOTAL") == 231
    module.set_static("TOTAL", 40)
    replay()
    assert module.get_static("TOTAL") == 41


def test_a_graph_does_not_reset_a_static_whose_kernel_had_only_been_loaded(cupy):
    module = rs2cu.load_source(STATICS, device="cuda")
    module["add"](0, 1, ())
    module.set_static("TOTAL", 5)
    with cupy_capture(cupy) as replay:
        module["add"](1, 1, ())
    replay()
    replay()
    assert module.get_static("TOTAL") == 7


def test_a_panic_in_a_replay_is_raised_by_synchronize(cupy):
    source = "#[kernel] fn take(n: &mut u32) { *n = n.checked_sub(1).unwrap(); }"
    module, n = rs2cu.load_source(source, device="cuda"), cupy.asarray(np.ones(1, np.uint32))
    module["take"](1, 1, (n,))
    with cupy_capture(cupy) as replay:
        module["take"](1, 1, (n,))
    replay()
    with cupy_capture(cupy), pytest.raises(rs2cu.LaunchError, match="earlier launch panicked"):
        module["take"](1, 1, (n,))
    with pytest.raises(rs2cu.KernelPanic, match="unwrap"):
        module.synchronize()


def test_a_kernel_that_prints_raises_its_own_panic(cupy, capsys):
    source = '#[kernel] fn k(x: &[u32]) { println!("{}", x[0]); assert!(x[0] > 0); }'
    with pytest.raises(rs2cu.KernelPanic, match="assertion failed"):
        rs2cu.load_source(source, device="cuda")["k"](1, 1, (cupy.zeros(1, np.uint32),))
    assert capsys.readouterr().out == "0\n"
