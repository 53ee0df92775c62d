"""How a kernel gets its parameters, generics and types, under each option that changes that."""

import numpy as np
import pytest

import rs2cu
from rs2cu.typemap import CudaType, TypeMapper

INDEX = "fn index() -> usize { unsafe { core::arch::nvptx::_thread_idx_x() as usize } }\n"


def refusal(source, **options):
    with pytest.raises(rs2cu.CompileError) as raised:
        rs2cu.transpile_source(source, **options)
    return raised.value


def test_generic_kernel_takes_types_constants_and_closures(device):
    source = INDEX + (
        "#[kernel] fn apply<T: Copy, const N: usize, F: Fn(T) -> T>(data: &mut [T], f: F) {\n"
        "    for _ in 0..N { data[index()] = f(data[index()]); }\n}\n"
        "fn square(x: i16) -> i16 { x * x }"
    )
    kernel = rs2cu.load_source(source, device=device)["apply"]
    floats, shorts = np.array([1, 2], np.float32), np.array([2, 3], np.int16)
    kernel.specialize(T="f32", N=3, F="|x| x * 2.0 + 1.0")((1,), (2,), (floats,))
    kernel.specialize(T="i16", N=2, F="square")((1,), (2,), (shorts,))
    assert (floats.tolist(), shorts.tolist()) == ([15, 23], [16, 81])


@pytest.mark.parametrize(
    ("generics", "message"),
    [
        ({}, "needs `T`"),
        ({"T": "f32", "U": "u8"}, "`U` is not a generic parameter"),
        ({"T": "f32"}, "`f32: Ord` is not satisfied"),
        ({"T": "Missing"}, "cannot find type"),
    ],
)
def test_wrong_generics_are_explained(generics, message):
    source = "#[kernel] fn k<T: Ord + Copy>(x: &mut [T]) { x[0] = x[0].max(x[1]); }"
    with pytest.raises(rs2cu.Error, match=message):
        rs2cu.load_source(source, device="cpu")["k"].specialize(**generics).cuda  # noqa: B018


def test_patterns_flags_and_empty_parameters(device):
    source = (
        "#[derive(Clone, Copy)] #[repr(C)] struct Span { low: u8, high: u32 }\n"
        "#[kernel] fn k(Span { low, high }: Span, _: (), mut n: u32, on: bool, out: &mut u32) {\n"
        "    n += 1; *out = if on { low as u32 + high + n } else { 0 };\n}"
    )
    module = rs2cu.load_source(source, device=device)
    span, out = np.array([(1, 20)], module.dtype("Span")), np.zeros(1, np.uint32)
    module["k"]((1,), (1,), (span[0], 300, True, out))
    assert out[0] == 322
    assert "int on" in module["k"].cuda


def test_bare_pointers_pass_through_helpers(device):
    source = INDEX + (
        "fn bump(x: &mut [f32], i: usize) { x[i] += 1.0; }\n"
        "#[kernel] fn k(x: &mut [f32]) { bump(&mut x[1..], index()); }"
    )
    module, x = rs2cu.load_source(source, device=device, slices="pointer"), np.zeros(3, np.float32)
    module["k"]((1,), (2,), (x,))
    assert x.tolist() == [0, 1, 1]
    assert "void k(float* __restrict__ x)" in module["k"].cuda


@pytest.mark.parametrize(
    "use", ["x[0] = x.len() as f32;", "for v in x { *v = 0.0; }", "if let [a] = x { *a = 1.0; }"]
)
@pytest.mark.parametrize(
    "caller", ["#[kernel] fn k", "#[kernel] fn k(x: &mut [f32]) { f(x) } fn f"]
)
def test_bare_pointers_refuse_a_needed_length(caller, use):
    error = refusal(f"{caller}(x: &mut [f32]) {{\n{use}\n}}", slices="pointer")
    assert (error.status, error.line) == ("unsupported", 2)
    assert "length" in error.message


def test_registered_names_resolve_in_kernels(device):
    mapper = TypeMapper()
    mapper.register_type("sim::Real", mapper.map_type("f64"))
    mapper.register_type("Pair", mapper.map_type("(u8, f32)"))
    source = "#[kernel] fn k(x: &mut [sim::Real], p: Pair) { x[0] = (x[0] + p.1 as f64).sqrt(); }"
    x = np.array([7.0])
    rs2cu.load_source(source, device=device, type_mapper=mapper)["k"]((1,), (1,), (x, (1, 2.0)))
    assert x[0] == 3


def test_a_struct_known_by_name_can_only_be_pointed_to():
    mapper = TypeMapper()
    mapper.register_type("Handle", CudaType.struct("Handle"))
    pointed = "#[kernel] fn k(h: *const Handle, out: &mut [bool]) { out[0] = h.is_null(); }"
    assert "const Handle* h" in rs2cu.transpile_source(pointed, type_mapper=mapper).cuda
    error = refusal("#[kernel]\nfn k(h: &[Handle]) {}", type_mapper=mapper)
    assert (error.line, error.message) == (2, "the layout of `Handle` is not known")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("#[kernel]\nfn k() -> u8 { 1 }", "cannot return a value"),
        ("#[kernel]\nfn k(rows: &[&[f32]]) {}", "the host cannot supply"),
        ("#[kernel]\nfn k(f: fn(u8)) {}", "the host cannot supply"),
    ],
)
def test_signatures_that_cannot_be_launched(source, message):
    error = refusal(source)
    assert error.line == 2
    assert message in error.message


@pytest.mark.parametrize(
    ("innermost", "outermost"),
    [
        ("true", "#[kernel] fn k(out: &mut [u32]) { out[0] = f30(0); }"),
        ("1 / x", "const C: u32 = f30(0); #[kernel] fn k(out: &mut [u32]) { out[0] = C; }"),
    ],
    ids=["checking", "evaluating"],
)
def test_a_long_call_chain_keeps_its_ends(innermost, outermost):
    bodies = [innermost, *(f"f{n}(x)" for n in range(30))]
    lines = [f"const fn f{n}(x: u32) -> u32 {{ {body} }}" for n, body in enumerate(bodies)]
    error = refusal("\n".join([*lines, outermost]))
    shown = [note.span.file.position(note.span.start)[0] for note in error.notes]
    assert (error.line, shown) == (1, [*range(2, 14), 32])
