"""An enum that the host can see keeps the layout of its dtype. Any other uses rustc's niches."""

import numpy as np
import pytest

import rs2cu

TYPES = """
use core::mem::{size_of, transmute};
#[derive(Clone, Copy, Debug)] enum Axis { X, Y, Z }
#[derive(Clone, Copy, Debug)] #[repr(C)] struct Parts { extra: Option<u32>, value: u32 }
#[derive(Clone, Copy)] #[repr(C)] struct Record { flag: Option<bool>, id: u16 }
static mut CHOICE: Option<Axis> = Some(Axis::Y);
"""

KERNELS = """
fn flag(record: &Record) -> u64 { record.flag.map_or(9, u64::from) }
fn sizes(out: &mut [u64]) {
    out[1] = [0u8; size_of::<Option<bool>>()].len() as u64;
    out[2] = size_of::<Option<Axis>>() as u64;
}
#[kernel] fn private(out: &mut [u64]) { sizes(out) }
#[kernel] fn typed(records: &[Record], out: &mut [u64]) { out[0] = flag(&records[1]); sizes(out) }
#[kernel] fn untyped(bytes: &[u8], out: &mut [u64]) {
    out[0] = flag(&unsafe { bytes.as_ptr().cast::<Record>().add(1).read_unaligned() });
}
#[kernel] fn from_static(out: &mut [u64]) { out[0] = unsafe { CHOICE }.map_or(9, |a| a as u64) }
#[kernel] fn printing(out: &mut [u64]) {
    let axis = [None, Some(None), Some(Some(Axis::Z))];
    println!("{:?} {:?}", axis, (out[0] == 0).then_some(Parts { extra: None, value: 4 }));
}
"""


def results(kernel, *args):
    out = np.zeros(3, np.uint64)
    kernel(1, 1, (*args, out))
    return out.tolist()


def test_only_the_enums_that_cross_to_the_host_keep_their_tags(device):
    module = rs2cu.load_source(TYPES + KERNELS, device=device)
    assert module.dtype("Record").itemsize == 4
    assert module.dtype("Option<Axis>").itemsize == 2
    data = np.array([0, 0, 0, 0, 1, 1, 7, 0], np.uint8)
    assert results(module["typed"], data.view(module.dtype("Record"))) == [1, 2, 1]
    assert results(module["private"]) == [0, 1, 1]
    assert results(module["untyped"], data)[0] == 1


def test_a_static_has_the_layout_that_the_host_sets(device):
    module = rs2cu.load_source(TYPES + KERNELS, device=device)
    assert results(module["from_static"])[0] == 1
    module.set_static("CHOICE", {"Some": ["Z"]})
    assert results(module["from_static"])[0] == 2
    module.set_static("CHOICE", None)
    assert results(module["from_static"])[0] == 9


def test_an_enum_with_a_niche_prints(device, capsys):
    module = rs2cu.load_source(TYPES + KERNELS, device=device)
    results(module["printing"])
    expected = "[None, Some(None), Some(Some(Z))] Some(Parts { extra: None, value: 4 })\n"
    assert capsys.readouterr().out == expected


@pytest.mark.parametrize(
    "value",
    [
        "transmute::<&Option<Parts>, &Parts>(&found[0]).value",
        "(*(found.as_ptr() as *const Parts)).value",
        "*found.as_ptr().cast::<u8>() as u32",
        "found.align_to::<u32>().1[0]",
        "core::mem::transmute_copy::<_, Parts>(&found[0]).value",
        "(*(&Parts { extra: None, value: 1 } as *const _ as *const Option<Parts>)).unwrap().value",
    ],
)
def test_a_cast_that_would_show_the_tag_is_refused(value):
    kernel = f"#[kernel] unsafe fn k(found: &[Option<Parts>], out: &mut u32) {{\n*out = {value} }}"
    with pytest.raises(rs2cu.CompileError, match="the host can see `Option<Parts>`") as raised:
        rs2cu.transpile_source(TYPES + kernel)
    assert (raised.value.status, raised.value.line) == ("unsupported", TYPES.count("\n") + 2)


def test_a_cast_between_holders_of_the_same_enum_is_allowed(device):
    kernel = """#[kernel] unsafe fn k(flags: &[Option<bool>], out: &mut [u64]) {
        out[0] = (*(flags.as_ptr() as *const [Option<bool>; 2]))[1].map_or(9, u64::from);
    }"""
    module = rs2cu.load_source(kernel, device=device)
    flags = np.array([0, 0, 1, 1], np.uint8).view(module.dtype("Option<bool>"))
    assert results(module["k"], flags)[0] == 1
