"""Impls inside bodies are indexed up front, and bodies that can hold none are not parsed."""

import numpy as np
import pytest

import rs2cu
from rs2cu.transpiler.syntax import blocks

SOURCE = """
struct Guard(*mut u64);
macro_rules! counted {
    ($T:ty) => { impl Drop for $T { fn drop(&mut self) { unsafe { *self.0 += 1 } } } }
}
macro_rules! harmless { () => { 1 } }
#[kernel] pub fn declares(out: &mut [u64]) { counted!(Guard); Guard(out.as_mut_ptr()); }
#[kernel] pub fn relies(out: &mut [u64]) { Guard(out.as_mut_ptr()); }
pub fn host(_: impl Copy) -> impl Copy {
    assert!(harmless!() > 0, "; impl "); /* { impl */ "unread"
}
"""


@pytest.mark.parametrize("order", [("declares", "relies"), ("relies", "declares")])
def test_the_order_of_launches_does_not_matter(order, monkeypatch):
    monkeypatch.setenv("RS2CU_TRANSLATION_CACHE", "0")
    module = rs2cu.load_source(SOURCE, device="cpu")
    for name in order:
        out = np.zeros(1, np.uint64)
        module[name](1, 1, (out,))
        assert out[0] == 1


def test_a_body_without_impls_is_not_parsed(monkeypatch):
    monkeypatch.setenv("RS2CU_TRANSLATION_CACHE", "0")
    parsed, parse = [], blocks.block

    def spy(context, group):
        parsed.append(group.span.text)
        return parse(context, group)

    monkeypatch.setattr(blocks, "block", spy)
    rs2cu.transpile_source(SOURCE)
    assert any("counted!" in text for text in parsed)
    assert not any("unread" in text for text in parsed)


@pytest.mark.parametrize("before", [r'r"\";', 'br#"a"b"#;', '/* /* */ " */', "'\"';"])
def test_a_stray_quote_does_not_hide_an_impl(before):
    source = f"""struct Guard;
    fn host() {{ {before} impl Drop for Guard {{ fn drop(&mut self) {{ ends() }} }} "text"; }}
    fn ends() {{ panic!() }}
    #[kernel] fn k() {{ Guard; }}"""
    assert "ends(" in rs2cu.transpile_source(source).cuda
