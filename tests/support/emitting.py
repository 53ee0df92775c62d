"""Builds small IR by hand, generates CUDA from it, and runs that under the sanitizers."""

import shutil
import subprocess
from pathlib import Path

import pytest

import rs2cu.runtime
from rs2cu.runtime.cuda.nvrtc import compile_cuda
from rs2cu.transpiler.base.options import Options
from rs2cu.transpiler.base.source import SourceFile, Span
from rs2cu.transpiler.emit.generate import generate
from rs2cu.transpiler.ir import nodes as ir
from rs2cu.typemap.abi.signature import Signature
from rs2cu.typemap.types import BOOL, U64, VOID, Pointer

SPAN = Span(SourceFile("/home/someone/project/lib.rs", b"fn k() {}\n"), 0, 2)
SHIM = Path(rs2cu.runtime.__file__).with_name("shim")

_MAIN = """
int main() {
    static unsigned long long out[%d];
    k(out);
    for (unsigned long long value : out) printf("= %%llu\\n", value);
}
"""


def const(type, value, **details):
    return ir.Const(type, value, **details)


def load(place):
    return ir.Load(place.type, place)


def address(place, *, const=False):
    return ir.AddressOf(Pointer(place.type, const), place)


def deref(pointer):
    return ir.Deref(pointer.type.inner, pointer)


def binary(left, op, right, *, exact=False):
    return ir.Binary(BOOL if op in ir.COMPARISONS else left.type, op, left, right, exact)


def member(base, index, variant=None):
    fields = base.type.fields if variant is None else base.type.variants[variant].fields
    return ir.Member(fields[index].type, base, index, variant)


def element(base, index):
    index = const(U64, index) if isinstance(index, int) else index
    return ir.Element(base.type.element, base, index)


def kernel(name, params, body, **details):
    signature = Signature(name, name, "nvptx", SPAN.file.path, 1, [], **details)
    return ir.Kernel(ir.Function(name, params, VOID, body, SPAN), signature)


def translate(*kernels, **options):
    return generate(list(kernels), Options(**options), SPAN.file.path)


def build_for_gpu(translation, arch="sm_90"):
    """Fails on any warning."""
    compiled = compile_cuda(translation.cuda, arch, translation.options)
    assert "warning" not in compiled.log, compiled.log
    return compiled


class Probe:
    """A kernel `k(out)` under construction, with the integers that it should store."""

    def __init__(self):
        self.out = ir.Local(Pointer(U64), "out", True)
        self.body = []
        self.expected = []

    def let(self, name, value, type=None):
        local = ir.Local(type or value.type, name, True)
        self.body.append(ir.Let(SPAN, local, value))
        return local

    def assign(self, place, value):
        self.body.append(ir.Assign(SPAN, place, value))

    def expect(self, value, expected):
        slot = ir.Offset(self.out.type, load(self.out), const(U64, len(self.expected)))
        self.assign(deref(slot), value if value.type is U64 else ir.Cast(U64, value))
        self.expected.append(U64.wrap(expected))

    def check(self, folder, *, warnings=("-Wall", "-Wextra", "-Werror"), strict=True):
        """Builds for the GPU, runs on the host, and returns the translation and what it printed."""
        translation = translate(kernel("k", [self.out], self.body))
        source = folder / "probe.cpp"
        source.write_text(translation.cuda + _MAIN % max(len(self.expected), 1), encoding="utf-8")
        compiled = compile_cuda(translation.cuda, "sm_90", translation.options)
        (folder / "nvrtc.log").write_text(compiled.log)
        assert not strict or "warning #" not in compiled.log, compiled.log
        if shutil.which("g++") is None:
            pytest.skip("g++ is not installed")
        flags = ["-std=c++17", "-fno-strict-aliasing", "-ffp-contract=off", "-D__device__="]
        flags += ["-fsanitize=undefined,float-cast-overflow", "-fno-sanitize-recover=all"]
        flags += [
            *warnings,
            "-Wno-unknown-pragmas",
            "-Wno-unused-parameter",
            "-DRS2CU_CPU",
            "-isystem",
            SHIM,
        ]
        program = folder / "probe"
        header = folder / "shim.h"
        header.write_text("#include <cpu.h>\n")
        for command in ["g++", *flags, "-include", header, source, "-o", program], [program]:
            done = subprocess.run(command, capture_output=True, text=True, check=False, timeout=120)
            assert done.returncode == 0, done.stderr[:4000]
        lines = done.stdout.splitlines()
        found = [int(line[2:]) for line in lines if line.startswith("= ")][: len(self.expected)]
        wrong = {
            i: (a, b) for i, (a, b) in enumerate(zip(found, self.expected, strict=True)) if a != b
        }
        assert not wrong, f"out[i]: (found, expected) in {source}: {wrong}"
        return translation, [line for line in lines if not line.startswith("= ")]
