"""Each supported way of installing NVRTC is found."""

import cuda.pathfinder
import pytest

from rs2cu import SetupError
from rs2cu.runtime.cuda import nvrtc, toolkit


def touch(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(0o700)
    return path


@pytest.fixture
def pathfinder_finds_nothing(monkeypatch, tmp_path):
    def fail(name):
        raise cuda.pathfinder.DynamicLibNotFoundError(name)

    monkeypatch.delenv("RS2CU_NVRTC", raising=False)
    monkeypatch.setattr("sys.path", [str(tmp_path)])
    monkeypatch.setattr(cuda.pathfinder, "load_nvidia_dynamic_lib", fail)
    monkeypatch.setattr(toolkit, "_DEFAULT_ROOTS", (tmp_path / "default",))
    monkeypatch.setenv("PATH", str(tmp_path / "toolkit/bin"))


def test_the_variable_names_the_library(monkeypatch, tmp_path):
    real = nvrtc.load().path
    (tmp_path / "lib").symlink_to(real.parent)
    monkeypatch.setenv("RS2CU_NVRTC", str(tmp_path / "lib" / real.name))
    header = touch(tmp_path / "include/cuda_fp16.h")
    chosen = nvrtc.load.__wrapped__()
    assert (chosen.path, chosen.include) == (tmp_path / "lib" / real.name, header.parent)
    assert ".entry" in chosen.compile("__global__ void k() {}", "sm_90").ptx


def test_a_wrong_variable_is_an_error_and_not_ignored(monkeypatch, tmp_path):
    monkeypatch.setenv("RS2CU_NVRTC", str(tmp_path / "missing.so"))
    with pytest.raises(SetupError, match=r"missing\.so"):
        nvrtc.load.__wrapped__()


def test_cupy_for_cuda_12_gets_the_nvrtc_of_cuda_12(monkeypatch, tmp_path):
    monkeypatch.delenv("RS2CU_NVRTC", raising=False)
    touch(tmp_path / "cupy_cuda12x-14.0.dist-info/METADATA")
    library = touch(tmp_path / "nvidia/cuda_nvrtc/lib/libnvrtc.so.12")
    header = touch(tmp_path / "nvidia/cuda_runtime/include/cuda_fp16.h")
    monkeypatch.syspath_prepend(tmp_path)
    assert (toolkit.find_nvrtc(), toolkit.find_headers(library)) == (library, header.parent)


def test_a_toolkit_that_the_loader_does_not_know(pathfinder_finds_nothing, tmp_path):
    with pytest.raises(SetupError, match="cuda13"):
        toolkit.find_nvrtc()
    default = touch(tmp_path / "default/lib64/libnvrtc.so.13")
    assert toolkit.find_nvrtc() == default
    touch(tmp_path / "toolkit/bin/nvcc")
    on_path = touch(tmp_path / "toolkit/lib64/libnvrtc.so.12")
    assert toolkit.find_nvrtc() == on_path
