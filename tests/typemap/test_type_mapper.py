"""The public type mapping, by example and by property."""

import copy
import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rs2cu import typemap
from rs2cu.errors import CompileError
from rs2cu.typemap import (
    CudaType,
    RingKernelParamKind,
    TypeMapper,
    ring_kernel_type_mapper,
    strategies,
)

mapped = TypeMapper().map_type
seeded = settings(derandomize=True, database=None, deadline=None)


@pytest.mark.parametrize(
    ("rust", "cuda", "size", "align"),
    [
        ("f16", "__half", 2, 2),
        ("bf16", "__nv_bfloat16", 2, 2),
        ("f32", "float", 4, 4),
        ("f64", "double", 8, 8),
        ("i8", "signed char", 1, 1),
        ("u8", "unsigned char", 1, 1),
        ("i16", "short", 2, 2),
        ("u16", "unsigned short", 2, 2),
        ("i32", "int", 4, 4),
        ("u32", "unsigned int", 4, 4),
        ("char", "unsigned int", 4, 4),
        ("isize", "long long", 8, 8),
        ("usize", "unsigned long long", 8, 8),
        ("i128", "__int128", 16, 16),
        ("u128", "unsigned __int128", 16, 16),
        ("bool", "int", 4, 4),
        ("()", "void", 0, 1),
        ("GridPos", "void", 0, 1),
        ("&[bool]", "const bool* __restrict__", 8, 8),
        ("&mut [f32]", "float* __restrict__", 8, 8),
        ("*const [f32]", "const float*", 8, 8),
        ("&Particle", "const Particle*", 8, 8),
        ("*const *mut u8", "unsigned char* const*", 8, 8),
        ("&mut &f32", "const float**", 8, 8),
        ("&[&f32]", "const float* const* __restrict__", 8, 8),
        ("&unsafe fn(x: f32, ()) -> bool", "const Fn<bool(float)>*", 8, 8),
        ("[[bool; 0x3]; 2 * (1 << 2)]", "Array<Array<bool, 3>, 8>", 24, 1),
        ("(bool, (), f64)", "Tuple<bool, double>", 16, 8),
        ("((f32))", "float", 4, 4),
        ("(&mut [i32], &[*mut i32])", "Tuple<Slice<int>, Slice<int* const>>", 32, 8),
        ("&str", "Slice<const unsigned char>", 16, 8),
        ("Option::<f32>", "Option_f32", 8, 4),
        ("Option<&f32>", "Option_ref_f32", 8, 8),
        ("Option<*const f32>", "Option_ptr_const_f32", 16, 8),
        ("Result<u16, ()>", "Result_u16", 4, 2),
    ],
)
def test_spelling_and_layout(rust, cuda, size, align):
    type = mapped(rust)
    assert (type.to_cuda_string(), type.size, type.align) == (cuda, size, align)
    assert (type.dtype.itemsize, type.alignment) == (size, align)


@pytest.mark.parametrize(
    ("rust", "message"),
    [
        *[(text, "is not a Rust type") for text in ["", "&[f32", "f32 f32", "*f32", "1", "\0"]],
        ("f32; type U = u8", "is not a Rust type"),
        ("f32; //", "is not a Rust type"),
        ("f32 where T: Copy", "is not a Rust type"),
        ("sim::Real", "register it"),
        ("[f32]", "no size of its own"),
        ("str", "no size of its own"),
        ("[f32; N]", "not a known `usize`"),
        ("[f32; 1 - 2]", "not a known `usize`"),
        ("[f32; 1 / 0]", "not a known `usize`"),
        ("f16<u8>", "no generic arguments"),
        ("&dyn Fn(f32)", "no CUDA type"),
        ("_", "no CUDA type"),
        pytest.param("&" * 5000 + "f32", "nested more than", id="deep"),
    ],
)
def test_refusals(rust, message):
    with pytest.raises(CompileError, match=message):
        mapped(rust)


def test_a_struct_known_only_by_name():
    assert mapped("Particle<'a>") == CudaType.struct("Particle") != CudaType.struct("Other")
    assert mapped("&Particle") == CudaType.pointer(CudaType.struct("Particle"), const=True)
    for question in ("size", "align", "dtype"):
        with pytest.raises(CompileError, match="`Particle` is unknown"):
            getattr(mapped("[Particle; 2]"), question)


def test_registered_names():
    mapper = TypeMapper()
    mapper.register_type("sim :: Real", mapped("f64"))
    mapper.register_type("Flag", mapped("bool"))
    assert mapper.map_type("&[::sim::Real]") == mapped("&[f64]")
    assert mapper.map_type("Flag") == mapped("bool")
    assert mapper.map_type("[Flag; 3]").size == 3
    assert mapper.registered("sim::Real") == mapped("f64")
    assert mapper.registered("Real") is TypeMapper().registered("Flag") is None
    with pytest.raises(CompileError, match="not a name or path"):
        mapper.register_type("&Real", mapped("f64"))
    with pytest.raises(TypeError, match="expected a CudaType"):
        mapper.register_type("Real", "double")


def test_a_struct_built_by_hand():
    fields = {"alive": mapped("bool"), "position": mapped("[f32; 3]")}
    expected = np.dtype([("alive", "?"), ("position", "f4", 3)], align=True)
    assert CudaType.struct("Body", fields).dtype == expected
    assert CudaType.struct("Body", fields).dtype.isalignedstruct
    assert CudaType.struct("Body", fields, pack=1).dtype.itemsize == 13
    assert CudaType.struct("Body", fields, align=32).align == 32
    with pytest.raises(ValueError, match="power of two"):
        CudaType.struct("Body", fields, align=3)


def test_dtypes():
    assert mapped("(u8, f32)").dtype == np.dtype("u1,f4", align=True)
    assert mapped("[[f32; 2]; 3]").dtype == np.dtype(("f4", (3, 2)))
    wide = np.frombuffer((-2).to_bytes(16, "little", signed=True), mapped("i128").dtype)
    assert wide[0].tolist() == (2**64 - 2, -1)
    option = np.array([1, 7], np.uint32).view(mapped("Option<u32>").dtype)[0]
    assert (option["tag"], option["Some"]["f0"]) == (1, 7)


def test_a_subclass_spells_inner_types_too():
    class Fixed(TypeMapper):
        def spell(self, type, name_of=None):
            return "int32_t" if type == mapped("i32") else super().spell(type, name_of)

    spelled = Fixed().spell(mapped("&[(i32, Body)]"), lambda type: type.name.lower())
    assert spelled == "const Tuple<int32_t, body>* __restrict__"


def test_scalars_stay_themselves_when_copied():
    for text in ["bool", "()", "&[bool]", "[char; 2]", "bf16"]:
        assert pickle.loads(pickle.dumps(mapped(text))) == copy.deepcopy(mapped(text))


def test_the_ring_kernel_mapper():
    ring = ring_kernel_type_mapper().map_type
    sizes = {"ControlBlock": 128, "HlcState": 16, "K2KRoute": 48, "K2KRoutingTable": 776}
    assert {ring(name).to_cuda_string(): ring(name).size for name in sizes} == sizes
    assert ring("ControlBlock").dtype.fields["hlc_state"][1] == 80
    assert ring("RingContext<'_>").to_cuda_string() == "void"


@pytest.mark.parametrize(
    ("name", "type", "kind"),
    [
        ("input", "&mut ring::ControlBlock", "CONTROL_BLOCK"),
        ("state", "&&RingContext<'a>", "RING_CONTEXT"),
        ("Input_Control", "u32", "CONTROL_BLOCK"),
        ("inbox", "&[u8]", "INPUT_BUFFER"),
        ("k2k_inbox", "&[u8]", "K2K_ROUTES"),
        ("OUTBOX", "&[u8]", "OUTPUT_BUFFER"),
        ("output_state", "&[u8]", "OUTPUT_BUFFER"),
        ("shared_routes", "&[u8]", "K2K_ROUTES"),
        ("shared", "&[u8]", "SHARED_STATE"),
        ("ctx", "u32", "RING_CONTEXT"),
        ("my_ctx", "&[ControlBlock]", "REGULAR"),
    ],
)
def test_parameter_kinds(name, type, kind):
    assert RingKernelParamKind.from_param(name, type) is RingKernelParamKind[kind]


def test_predicates():
    assert typemap.slice_element_type("&'a mut [ [f32;3] ]") == "[f32; 3]"
    assert typemap.slice_element_type("&[f32; 3]") is None
    assert typemap.is_mutable_reference("&mut f32")
    assert not any(map(typemap.is_mutable_reference, ["*mut f32", "&&mut f32"]))
    for name, test in {
        "GridPos": typemap.is_grid_pos_type,
        "ControlBlock": typemap.is_control_block_type,
        "RingContext": typemap.is_ring_context_type,
        "HlcState": typemap.is_hlc_state_type,
    }.items():
        assert test(name) and test(f"&mut ring::{name}")
        assert not any(map(test, [f"My{name}", f"Option<{name}>", f"{name}::Part"]))


def test_importing_loads_nothing_heavy():
    script = "import sys; from rs2cu.typemap import *; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"hypothesis", "numpy"}.intersection(loaded)


@seeded
@given(strategies.rust_types(["Particle"]))
def test_const_exactly_when_shared(rust):
    shared = rust.startswith(("&", "*const")) and not rust.startswith("&mut")
    assert mapped(rust).to_cuda_string().startswith("const ") == shared


@seeded
@given(strategies.rust_types(["Particle"]))
def test_restrict_exactly_on_slices(rust):
    element = typemap.slice_element_type(rust)
    assert ("__restrict__" in mapped(rust).to_cuda_string()) == (element is not None)


@seeded
@given(strategies.slice_types())
def test_a_slice_points_to_its_element(rust):
    element = mapped(typemap.slice_element_type(rust))
    const = not typemap.is_mutable_reference(rust)
    assert mapped(rust) == CudaType.pointer(element, const=const, restrict=True)


@seeded
@given(strategies.rust_types(["Particle"]), st.data())
def test_spacing_and_lifetimes_change_nothing(rust, data):
    assert mapped(data.draw(strategies.respelled(rust))) == mapped(rust)
