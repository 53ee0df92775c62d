"""The two compilers behind the cache."""

import pytest

from rs2cu import CompileError, InternalError, SetupError
from rs2cu.runtime import cache
from rs2cu.runtime.cpu import compiler as host_compiler
from rs2cu.runtime.cuda import build, nvrtc
from rs2cu.typemap.types import I32
from support.handmade import array, launcher, translation


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("RS2CU_CACHE_DIR", str(tmp_path))
    return cache.folder()


def test_nvrtc_results_come_back_whole_from_the_cache(folder, monkeypatch):
    made = translation("float* a", "a[0] = a[1] * a[2] + a[3];", [], options=["--fmad=false"])
    first = build.compile_for_launch(made, "sm_75")
    assert first.cubin.startswith(b"\x7fELF") and ".target sm_75" in first.ptx
    assert first.registers > 0 and "fma" not in first.ptx
    made.options = ()
    assert "fma.rn.f32" in build.compile_for_launch(made, "sm_75").ptx
    made.options = ("--fmad=false",)
    monkeypatch.delattr(nvrtc.Nvrtc, "compile")
    assert build.compile_for_launch(made, "sm_75") == first


def test_rejected_output_is_an_internal_error():
    with pytest.raises(InternalError, match="nonsense"):
        build.compile_for_launch(translation("", "nonsense;", []), "sm_90")
    with pytest.raises(InternalError, match="nonsense"):
        launcher("cpu", "", "nonsense;", [])
    with pytest.raises(InternalError, match="signature differs"):
        launcher("cpu", "int a", "", [array("a", I32)])


def test_too_much_shared_memory_is_the_kernels_fault():
    made = translation("int* a", "__shared__ volatile int s[99999]; *a = s[*a];", [])
    with pytest.raises(CompileError, match="48 KB") as caught:
        build.compile_for_launch(made, "sm_90")
    assert caught.value.status == "error"


def test_an_unknown_architecture_lists_the_known_ones():
    with pytest.raises(SetupError, match=r"sm_11.*sm_90"):
        nvrtc.compile_cuda("", "sm_11")


def test_a_missing_or_broken_host_compiler_is_explained(monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler")
    with pytest.raises(SetupError, match="no-such-compiler"):
        host_compiler.find_compiler()
    monkeypatch.setenv("CXX", "false")
    with pytest.raises(SetupError, match="does not work"):
        launcher("cpu", "", "", [])


def test_extra_flags_are_part_of_the_key(monkeypatch):
    def answer(number):
        monkeypatch.setenv("RS2CU_CXXFLAGS", f"-DANSWER={number}")
        source = 'extern "C" __attribute__((visibility("default"))) int f() { return ANSWER; }'
        return host_compiler.find_compiler().load(source).f()

    assert [answer(1), answer(2)] == [1, 2]
