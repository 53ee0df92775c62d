"""`asm!` and `ptx_asm!` become inline PTX, which only a GPU runs."""

import numpy as np
import pytest

import rs2cu

SOURCE = r"""use core::arch::asm;
use cuda_device::{kernel, ptx_asm};
const WIDE: &[u8; 6] = b".wide\0";

#[kernel]
unsafe fn oxide(x: u32, out: &mut [u64]) {
    let (product, lane): (u64, u32);
    let mut sums = [x, 1];
    let mut scale = 1.5f32;
    ptx_asm!("mul%1.u32 %0, %2, %3;", out("=l") product, in("C") WIDE, in("r") x, in("n") 1 << 30);
    ptx_asm!("mov.u32 %0, %%laneid;", out("=r") lane, options(register_only));
    ptx_asm!(
        "{ .reg .u32 t; add.u32 t, %2, %2; add.u32 %0, %0, t; }
         add.f32 %1, %1, %1;",
        inout("+r") sums[(x & 1) as usize], inout("+f") scale, in("r") x,
    );
    out[..4].copy_from_slice(&[product, lane as u64, sums[1] as u64, scale as u64]);
    ptx_asm!("st.u64 [%0], 9;", in("l") out[4..].as_mut_ptr(), clobber("memory"));
}

#[kernel]
unsafe fn rust(x: u32, out: &mut [u64]) {
    let (half, low): (f32, i16);
    let mut count = x;
    let after: u64;
    asm!("mul.f32 {}, {}, 0f3F000000;", out(reg32) half, in(reg32) x as f32, options(pure, nomem));
    asm!(
        "{{ mov.u32 {spare}, %ntid.x;",
        concat!("mad.lo.u32 {0}, {0}, {by}, {spare};", " }}"),
        inout(reg32) count, by = const 2 + 1, spare = out(reg32) _,
    );
    asm!(
        "add.u64 {0}, {0}, 1; neg.s16 {1}, {2};",
        inout(reg64) 40u64 => after, out(reg16) low, in(reg16) 3i16,
    );
    out.copy_from_slice(&[(half * 4.0) as u64, count as u64, after, -low as u64, 0]);
}
"""


@pytest.mark.gpu
@pytest.mark.hardware("the CPU cannot run PTX")
@pytest.mark.parametrize(
    ("name", "wanted"), [("oxide", [7 << 30, 0, 15, 3, 9]), ("rust", [14, 22, 41, 3, 0])]
)
def test_on_a_gpu(name, wanted):
    out = np.zeros(5, np.uint64)
    rs2cu.load_source(SOURCE, device="cuda")[name](1, 1, (7, out))
    assert out.tolist() == wanted


@pytest.mark.parametrize(
    ("name", "line", "texts"),
    [
        ("oxide", 10, ['"mul.wide.u32 %0, %1, 1073741824;" : "=l"(', '"+f"(', "%%laneid"]),
        ("rust", 26, ['asm("mul.f32 %0, %1, 0f3F000000;"', "%0, %0, 3, %1; }", '"+l"(']),
    ],
)
def test_it_assembles_and_the_cpu_refuses_it(name, line, texts):
    kernel = rs2cu.load_source(SOURCE, device="cpu")[name]
    assert [text for text in texts if text not in kernel.cuda] == []
    assert kernel.compile(arch="sm_75").cubin
    assert kernel.signature.params[1].written
    with pytest.raises(rs2cu.CompileError, match="cannot run on the CPU") as raised:
        kernel(1, 1, (7, np.zeros(5, np.uint64)))
    assert (raised.value.status, raised.value.line) == ("unsupported", line)


def test_a_slice_that_assembly_may_write_is_copied_back():
    text = """#[kernel] unsafe fn k(a: &[u32]) {
        core::arch::asm!("red.add.u32 [{}], 1;", in(reg64) a.as_ptr());
    }"""
    assert rs2cu.load_source(text)["k"].signature.params[0].written


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ('asm!("mov {}, 1", out(reg) _)', "not a class of PTX registers"),
        ('asm!("call {};", sym k)', "`sym` is not supported"),
        ('asm!("mov.u32 {}, {};", out(reg32) _)', "no operand for `{}`"),
        ('asm!("// {}", in(reg32) 1.0f64)', "different widths"),
        ('asm!("// {}", in(reg32) 1u64)', "different widths"),
        ('asm!("// {}", in(reg64) [1u32, 2])', "a number or a pointer"),
        ('ptx_asm!("mov.u32 %0, %laneid;", out("=r") _)', "as `%%`"),
        ('ptx_asm!("// %0", out("r") _)', "not a constraint for `out`"),
        ('ptx_asm!("no.such.instruction;")', "does not assemble for sm_90"),
    ],
)
def test_faults_are_reported_at_their_line(code, message):
    text = (
        f"use {{core::arch::asm, cuda_device::ptx_asm}};\n#[kernel] unsafe fn k() {{\n{code};\n}}"
    )
    with pytest.raises(rs2cu.CompileError, match=message) as raised:
        rs2cu.load_source(text)["k"].compile()
    assert raised.value.line == 3 and raised.value.status != "internal"
