"""Every function of libdevice that is offered links, builds and runs, on either device."""

import math

import numpy as np

import rs2cu
from rs2cu.transpiler.base.options import Options
from rs2cu.transpiler.base.reading import source_from_text
from rs2cu.transpiler.check.types import show
from rs2cu.transpiler.program import Program

X, Y, Z = -0x1234567, 0x7654321, 5
U = X % 2**32
EXPECTED = {
    "abs": -X,
    "umin": Y,
    "max": Y,
    "clz": 0,
    "ffsll": 1,
    "popcll": (X % 2**64).bit_count(),
    "mulhi": X * Y >> 32,
    "umulhi": U * Y >> 32,
    "umul24": (U % 2**24) * (Y % 2**24) % 2**32,
    "hadd": (X + Y) >> 1,
    "urhadd": (U + Y + 1) >> 1,
    "sad": Y - X + Z,
    "usad": U - Y + Z,
    "uint2double_rn": U,
    "float2int_ru": 1,
    "double2ll_rd": 0,
    "llroundf": 1,
    "ilogb": -1,
    "double2hiint": 0x3FE80000,
    "atan2f": math.atan2(0.75, 1.5),
    "fma_rz": 0.75 * 1.5 + 2,
    "fsub_rd": -0.75,
    "fast_fdividef": 0.5,
    "remainder": 0.75,
    "scalbnf": math.inf,
}


def _signatures():
    program = Program(source_from_text(""), Options())
    resolver = program._resolver
    table = resolver._names.table(resolver.library("core::gpu::libdevice"))
    for name, bindings in table.names.items():
        if bindings[0].item.visibility == "pub":
            function = resolver.library(f"core::gpu::libdevice::{name}", "value")
            yield name, [show(ty) for ty in program._items.signature(function)]


def _argument(name, position, type):
    if type.startswith("*"):
        return f"&mut (0 as {type.split()[-1]})"
    if name[:2] in ("jn", "yn") and position == 0:
        return "2"
    return f"{'reals' if type[0] == 'f' else 'whole'}[{position}] as {type}"


def test_every_function_runs(device):
    signatures = dict(_signatures())
    declarations, calls = [], []
    for number, (name, (*params, result)) in enumerate(signatures.items()):
        declared = ", ".join(f"_: {type}" for type in params)
        declarations.append(f"fn __nv_{name}({declared}) -> {result};")
        call = f"__nv_{name}({', '.join(_argument(name, *each) for each in enumerate(params))})"
        calls.append(f"{call};" if result == "()" else f"out[{number}] = {call} as f64;")
    source = f"""extern "C" {{ {" ".join(declarations)} }}
        pub unsafe extern "ptx-kernel" fn k(
            reals: [f64; 3], whole: [i64; 3], out: &mut [f64; {len(calls)}]
        ) {{ {" ".join(calls)} }}"""
    kernel, out = rs2cu.load_source(source, device=device)["k"], np.zeros(len(calls))
    kernel(1, 1, ((0.75, 1.5, 2), (X, Y, Z), out))
    results = dict(zip(signatures, out, strict=True))
    for name, wanted in EXPECTED.items():
        tolerance = 1e-6 if isinstance(wanted, float) else 0
        np.testing.assert_allclose(results[name], wanted, rtol=tolerance, err_msg=name)
    if device == "cpu":
        assert kernel.compile(arch="sm_75").cubin
