"""Any Rust name, comment or path gives code that builds and means the same."""

import re
import shutil
import subprocess

import pytest

from rs2cu.transpiler.base.options import Options
from rs2cu.transpiler.emit.generate import generate
from rs2cu.transpiler.emit.prelude import prelude_for, sections
from rs2cu.transpiler.ir import nodes as ir
from rs2cu.typemap.types import I32, U32, Enum, Field, Struct, Variant
from support.emitting import (
    SHIM,
    SPAN,
    Probe,
    build_for_gpu,
    const,
    kernel,
    load,
    member,
    translate,
)

_AWKWARD = """
    class int min exp NULL threadIdx y0 errno linux __shared__ _Bool __ _1 rs main Array Tuple
    größe π 変数 x x x_2 r#fn select norm half float4 printf Tag tag value dynamic_shared M_PI clock
    rs2cu_panic cudaSuccess WARP_SZ fmodf std index assert
"""
AWKWARD = _AWKWARD.split()


def test_every_kind_of_name(tmp_path):
    probe = Probe()
    smaller = ir.Intrinsic("min", "min({0}, {1})", ir.Effect.PURE, I32)
    thread = ir.Intrinsic("thread", "threadIdx.x", ir.Effect.PURE, U32)
    for number, name in enumerate(AWKWARD):
        inner = Struct(name, [Field(name, I32)])
        outer = Struct(name, [Field(name, inner), Field("again", inner)])
        choice = Enum(name, U32, [Variant(name, 0, [Field(name, outer)]), Variant("Other", 1)])
        part = ir.Aggregate(inner, [const(I32, number, named=ir.NamedConstant(name))])
        value = ir.Aggregate(choice, [ir.Aggregate(outer, [part, part])], 0)
        param = ir.Local(choice, name, True)
        body = [ir.Return(SPAN, load(member(member(member(param, 0, 0), 1), 0)))]
        function = ir.Function(name, [param], I32, body, SPAN)
        local = probe.let(name, ir.Apply(I32, function, [load(ir.Global(choice, name, value))]))
        probe.expect(ir.Apply(I32, smaller, [load(local), const(I32, 1000)]), number)
    probe.expect(ir.Apply(U32, thread, []), 0)
    probe.check(tmp_path)


def test_kernels_keep_their_symbols_where_they_can(tmp_path):
    kernels = [kernel(name, [], []) for name in [*AWKWARD, "exp_", "scale", "add", "saxpy"]]
    translation = translate(*kernels)
    symbols = [signature.symbol for signature in translation.kernels]
    assert symbols[-4:] == ["exp_", "scale", "add", "saxpy"]
    assert set(re.findall(r"\.entry (\w+)", build_for_gpu(translation).ptx)) == set(symbols)
    assert len(set(symbols)) == len(kernels)
    assert translation.kernels[-1].declaration == 'extern "C" __global__ void saxpy()'
    if shutil.which("nvcc"):
        (tmp_path / "k.cu").write_text(translation.cuda)
        subprocess.run(["nvcc", "-Werror=all-warnings", "-c", "k.cu"], cwd=tmp_path, check=True)


def test_no_name_in_the_cpu_shim_is_a_trap(tmp_path):
    if shutil.which("g++") is None:
        pytest.skip("g++ is not installed")
    code = "".join(re.sub("//.*", "", path.read_text()) for path in sorted(SHIM.glob("*.h")))
    words = sorted(set(re.findall(r"\b[A-Za-z]\w*", code)))
    kernels = [kernel(word, [ir.Local(I32, word, True)], []) for word in words]
    headers = "#include <cpu.h>\n#include <cuda_fp16.h>\n#include <cuda_bf16.h>\n"
    (tmp_path / "k.cpp").write_text(headers + translate(*kernels).cuda)
    command = ["g++", "-std=c++17", "-fsyntax-only", "-D__device__=", "-I", SHIM, "k.cpp"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


def test_locals_may_use_the_names_of_c_functions():
    params = [ir.Local(I32, name, True) for name in ("scale", "min", "y0", "index")]
    cuda = translate(kernel("scale", params, [])).cuda
    assert "void scale(int scale, int min, int y0, int index)" in cuda


def test_comments_and_paths_stay_text():
    entry = kernel("k", [], [])
    entry.function.doc = (
        "ends */ here \\\nand here ??/\n\r#error one\x0c#error two\u202e rs::nothing \\ "
    )
    translation = generate([entry], Options(), "/home/someone/a\n#error three\\")
    assert ".entry k(" in build_for_gpu(translation).ptx
    assert "someone" not in translation.cuda
    assert "namespace" not in translation.cuda


def test_the_heading_gives_the_options():
    translation = translate(kernel("k", [], []), fmad=False)
    assert translation.options == ("--fmad=false",)
    assert "// Compiler options: --fmad=false" in translation.cuda.splitlines()[1]


def test_all_support_code_builds():
    mentions = [name if name.endswith("<") else f"rs::{name}" for name in sections()]
    translation = translate(kernel("k", [], []))
    translation.cuda = prelude_for(" ".join(mentions)).text + "\n" + translation.cuda
    translation.options = ("--device-int128", "--diag-suppress=177")
    assert ".entry k(" in build_for_gpu(translation).ptx
