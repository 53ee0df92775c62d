"""Random `repr(C)` types have one layout in rustc, NVRTC and NumPy. Each compiler runs once."""

import subprocess

import pytest
from hypothesis import HealthCheck, given, settings

from rs2cu.runtime.cuda.nvrtc import compile_cuda
from rs2cu.transpiler.emit.names import FileNames
from rs2cu.transpiler.emit.prelude import prelude_for
from rs2cu.transpiler.emit.typedefs import Types
from rs2cu.typemap import TypeMapper, strategies
from rs2cu.typemap.layout import field_offsets, layout_of
from rs2cu.typemap.types import U8, U32, Enum, Field, Struct


@pytest.fixture(scope="module")
def definitions():
    drawn = {}

    @settings(
        max_examples=200,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(strategies.repr_c_types())
    def draw(definition):
        drawn[definition.source] = definition

    draw()
    assert len(drawn) > 100
    return list(drawn.values())


def members(type):
    """Each field, with its variant's number (None in a struct), its own number and its offset."""
    rows = enumerate(type.variants) if isinstance(type, Enum) else [(None, type)]
    for variant, row in rows:
        for index, offset in enumerate(field_offsets(type, variant)):
            yield row.fields[index], variant, index, offset


def rust_offset(type, field, variant):
    if variant is None:
        return f"std::mem::offset_of!({type.name}, {field.name})"
    # `offset_of!` is not stable for enums, so build the variant and subtract addresses.
    path = f"{type.name}::{type.variants[variant].name}"
    fields = ", ".join(f"{each.name}: std::mem::zeroed()" for each in type.variants[variant].fields)
    return (
        f"unsafe {{ let x = {path} {{ {fields} }};"
        f" let {path} {{ {field.name}: y, .. }} = &x else {{ panic!() }};"
        " y as *const _ as usize - &x as *const _ as usize }"
    )


def test_rustc_agrees(definitions, rustc, tmp_path):
    blocks = []
    for each in definitions:
        facts = [f"size_of::<{each.name}>()", f"align_of::<{each.name}>()"]
        facts += [rust_offset(each.type, *member[:2]) for member in members(each.type)]
        blocks.append(f"{{ {each.source}\nshow(&[{', '.join(facts)}]); }}\n")
    show = 'fn show(facts: &[usize]) { println!("{facts:?}") }'
    (tmp_path / "layout.rs").write_text(f"{show}\nfn main() {{ {''.join(blocks)} }}")
    subprocess.run([rustc, "-Awarnings", "--edition=2021", "layout.rs"], cwd=tmp_path, check=True)
    lines = subprocess.check_output([tmp_path / "layout"], text=True).splitlines()
    for each, line in zip(definitions, lines, strict=True):
        ours = [each.type.size, each.type.align, *(member[3] for member in members(each.type))]
        assert line == str(ours), each.source


def test_nvrtc_agrees(definitions):
    types = Types(TypeMapper(), FileNames(set()))
    checks = []
    for type in (each.type for each in definitions):
        name, names = types.spell(type), types.names(type)
        checks += [f"sizeof({name}) == {type.size}", f"alignof({name}) == {type.align}"]
        for _, variant, index, offset in members(type):
            path = names.fields[variant or 0][index]
            path = path if variant is None else f"{names.members[variant]}.{path}"
            checks.append(f"__INTADDR__(&(({name}*)0)->{path}) == {offset}")
    lines = [line for paragraph in types.definitions() for line in paragraph]
    code = "\n".join([*lines, *(f"static_assert({check});" for check in checks)])
    source = f'{prelude_for(code).text}\n{code}\nextern "C" __global__ void agreed() {{}}'
    assert "agreed" in compile_cuda(source, options=["--device-int128"]).ptx


def test_numpy_agrees(definitions):
    for each in definitions:
        type, dtype = each.type, each.type.dtype
        assert dtype.itemsize == type.size, each.source
        if not any(word in each.source for word in ("128", "align", "packed")):
            assert dtype.alignment == type.align, each.source
        for field, variant, _, offset in members(type):
            record, start = (dtype, 0)
            if variant is not None:
                record, start = dtype.fields[type.variants[variant].name]
            assert record.fields[field.name] == (field.type.dtype, offset - start), each.source


def test_a_raised_field_alignment_is_capped_by_pack():
    fields = [Field("a", U8), Field("b", U32, align=16)]
    assert layout_of(Struct("S", fields)) == (32, 16, ((0, 16),))
    assert layout_of(Struct("S", fields, pack=2)) == (6, 2, ((0, 2),))
