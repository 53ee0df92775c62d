"""GPU code is unloaded once nothing can use it, and is refused on a GPU that cannot run it."""

import gc

import numpy as np
import pytest

import rs2cu
from rs2cu.runtime.cuda import nvrtc
from rs2cu.runtime.executor import why_no_gpu

SOURCE = """
static mut CALLS: i32 = 0;
#[kernel] fn add(a: &mut [i32]) { a[0] += 1; }
#[kernel] fn count() { unsafe { CALLS += 1 } }
#[kernel] fn read(a: &mut [i32]) { a[0] = unsafe { CALLS }; }
"""


def load():
    return rs2cu.load_source(SOURCE, device="cuda")


def test_a_dropped_kernel_is_unloaded_after_it_has_run(cupy, simulator):
    a = cupy.asarray(np.zeros(1, np.int32))
    for _ in range(3):
        gc.collect()
        module = load()
        module["add"](1, 1, (a,))
        del module
    assert [each.is_loaded for each in simulator.modules] == [False, False, True]
    assert a.get()[0] == 3


def test_a_graph_outlives_the_kernels_that_it_captured(cupy, simulator):
    a, stream, module = cupy.asarray(np.zeros(1, np.int32)), cupy.cuda.Stream(), load()
    for name, args in (("read", (a,)), ("add", (a,)), ("count", ())):
        module[name](1, 1, args)
    module.synchronize()
    with stream:
        stream.begin_capture()
        module["read"](1, 1, (a,))  # This copies the static from `count`'s code.
        module["add"](1, 1, (a,))
        graph = stream.end_capture()
    del module
    gc.collect()
    load()["count"](1, 1, ())
    assert all(each.is_loaded for each in simulator.modules)
    graph.launch(stream)
    stream.synchronize()
    assert a.get()[0] == 2


@pytest.mark.parametrize("what", ["GPU", "driver"])
def test_an_old_gpu_or_driver_names_the_extra(cupy, simulator, monkeypatch, what):
    monkeypatch.setattr(nvrtc.load(), "version", (13, 0))
    if what == "GPU":
        monkeypatch.setattr(nvrtc.load(), "archs", (100, 120))
    else:
        monkeypatch.setattr(cupy.cuda.runtime, "driverGetVersion", lambda: 12040)
    symptom = "(sm_90) is older than sm_100" if what == "GPU" else "CUDA 12.4"
    assert symptom in why_no_gpu() and "`cuda12` extra" in why_no_gpu()
    with pytest.raises(rs2cu.SetupError) as caught:
        load()["count"](1, 1, ())
    assert str(caught.value) == why_no_gpu()
