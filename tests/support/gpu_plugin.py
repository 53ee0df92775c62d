"""The pytest plugin for tests that need a GPU: a real one, or with `--simulate-gpu` the simulator.

A test that takes the fixture `cupy` or `cuda_torch` runs on either, and one that takes `simulator`
runs only on the simulator. Those fixtures add the markers `gpu` and `simulated`.
tests/integration/test_on_simulated_gpu.py runs all `simulated` tests in a process of their own.
"""

import functools
import os
import tempfile

import pytest

from support import simulated_gpu

FIXTURES = ("cupy", "cuda_torch", "simulator")
_MARKERS = (
    "gpu: needs an NVIDIA GPU or --simulate-gpu, and is skipped otherwise",
    "simulated: the usual run of the tests also runs this test's GPU half on the simulator",
    "hardware(reason): needs a real GPU, and is skipped on the simulator",
)


def pytest_addoption(parser):
    parser.addoption("--require-gpu", action="store_true", help="fail at once if there is no GPU")
    parser.addoption("--simulate-gpu", action="store_true", help="run GPU tests on the simulator")


def pytest_configure(config):
    for marker in _MARKERS:
        config.addinivalue_line("markers", marker)
    if config.getoption("--simulate-gpu"):
        with tempfile.TemporaryDirectory() as cache, pytest.MonkeyPatch.context() as patch:
            patch.setenv("RS2CU_CACHE_DIR", cache)
            simulated_gpu.install()
        os.environ.update(simulated_gpu.environment())


def pytest_sessionstart(session):
    if session.config.getoption("--require-gpu") and (reason := _why_no_gpu()):
        pytest.exit(f"no GPU: {reason}", returncode=1)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        if any(name in item.fixturenames for name in FIXTURES):
            item.add_marker("gpu")
            item.add_marker("simulated")
    if config.getoption("--simulate-gpu"):
        kept = [item for item in items if item.get_closest_marker("gpu")]
    else:
        kept = [item for item in items if "simulator" not in item.fixturenames]
    config.hook.pytest_deselected(items=list(set(items) - set(kept)))
    items[:] = kept


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and (reason := _why_no_gpu()):
        pytest.skip(f"no GPU: {reason}")
    if simulated_gpu.is_installed() and (marker := item.get_closest_marker("hardware")):
        pytest.skip(f"needs a real GPU: {marker.args[0]}")


@functools.cache
def _why_no_gpu():
    from rs2cu.runtime.executor import why_no_gpu

    return why_no_gpu()


@pytest.fixture(autouse=True)
def _no_misuse_of_cuda():
    yield
    if simulated_gpu.is_installed():
        assert simulated_gpu.install().reset() == []


@pytest.fixture
def simulator():
    """The `Simulator`, with its records of this test's launches, modules, waits and faults."""
    return simulated_gpu.install()


@pytest.fixture
def cupy():
    """CuPy. On the simulator its arrays can be made and copied, but its kernels do not run."""
    import cupy

    return cupy


@pytest.fixture
def cuda_torch():
    """PyTorch, with `device="cuda"` working."""
    torch = pytest.importorskip("torch", reason="PyTorch is not installed")
    if simulated_gpu.is_installed():
        from support.simulated_gpu.tensors import tensors_on

        with tensors_on(simulated_gpu.install()):
            yield torch
    elif torch.cuda.is_available():
        yield torch
    else:
        pytest.skip("this PyTorch has no CUDA")
