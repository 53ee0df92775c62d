"""The impls that derives stand for."""

import pytest

from rs2cu.transpiler.base.diagnostics import SourceError
from rs2cu.transpiler.expand.expander import Expander
from support.trees import CFG, parse, show

TAG = "::core::builtin::discriminant"
CLONE = "::core::clone::Clone::clone"
CMP = "::core::cmp::Ord::cmp"


def derive(traits, item):
    return Expander(CFG).derive(parse("items", f"\n#[derive({traits})]\n{item}")[0])


def test_only_core_s_derives_count():
    impls = derive("Copy, Pod, std::fmt::Debug, other::Clone, ::core::cmp::Eq,", "struct S;")
    paths = ["marker::Copy", "fmt::Debug", "cmp::Eq"]
    assert [show(impl.trait) for impl in impls] == [f"::core::{path}" for path in paths]
    assert [[each.name for each in impl.members.get()] for impl in impls] == [[], ["fmt"], []]


@pytest.mark.parametrize(
    ("trait", "item", "header"),
    [
        ("Eq", "struct S<'a, T: A = u8, const N: usize = 1>(&'a [T::B; N]);",
         "impl<T: A, const N: usize> X for S<T, N> "
         "where T: ::core::cmp::Eq, T::B: ::core::cmp::Eq {}"),
        ("Eq", "#[repr(C, packed(2))] struct S<T>(T);",
         "impl<T: ::core::cmp::Eq + ::core::marker::Copy> X for S<T> {}"),
        ("Clone", "union S<T> { a: T }",
         "impl<T: ::core::clone::Clone + ::core::marker::Copy> X for S<T> {}"),
        ("Default", "enum S<T> { #[default] A, B(T) }", "impl<T> X for S<T> {}"),
    ],
)  # fmt: skip
def test_bounds(trait, item, header):
    (impl,), (expected,) = derive(trait, item), parse("items", header)
    assert show([impl.generics, impl.self_type]) == show([expected.generics, expected.self_type])


@pytest.mark.parametrize(
    ("traits", "item", "body"),
    [
        ("Clone, Copy", "struct S(u8);", "*self"),
        ("Clone, Copy", "struct S<T> { r#in: T }", f"Self {{ r#in: {CLONE}(&self.r#in) }}"),
        ("Clone", "#[repr(packed)] struct S(u8);", f"Self {{ 0: {CLONE}(&{{ self.0 }}) }}"),
        ("Clone", "enum E {}", "match *self {}"),
        ("Default", "enum E { A, #[default] B }", "Self::B {}"),
        ("PartialEq", "struct S;", "true"),
        ("PartialEq", "struct S(u8, u8);", "self.0 == __other.0 && self.1 == __other.1"),
        ("PartialEq", "enum E { A, B(u8) }",
         "match (self, __other) { (Self::B { 0: self__0 }, Self::B { 0: __other__0 }) => "
         f"{{ *self__0 == *__other__0 }} _ => {TAG}(self) == {TAG}(__other) }}"),
        ("Ord", "struct S(u8, u8);",
         f"match {CMP}(&self.0, &__other.0) {{ ::core::cmp::Ordering::Equal => {{}} "
         f"__order => return __order }} {CMP}(&self.1, &__other.1)"),
        ("Ord", "#[repr(u64)] enum E { A, B = 1 << 63 }",
         f"{CMP}(&({TAG}(self) as u64), &({TAG}(__other) as u64))"),
    ],
)  # fmt: skip
def test_bodies(traits, item, body):
    (method,) = derive(traits, item)[0].members.get()
    assert show(method.body.get().stmts) == show(parse("stmts", body))


def test_errors_in_derived_code_are_shown_at_the_derive():
    (impl,) = derive("PartialEq", "struct S(u8);")
    comparison = impl.members.get()[0].body.get().stmts[0].expr
    for span in (impl.span, impl.self_type.span, comparison.op_span):
        assert span.file.is_library
        assert (span.in_user_code().line, span.in_user_code().text) == (2, "PartialEq")


@pytest.mark.parametrize(
    ("trait", "item"), [("Default", "enum E { A }"), ("PartialEq", "union U { a: u8 }")]
)
def test_impossible_derives(trait, item):
    with pytest.raises(SourceError) as caught:
        derive(trait, item)[0].members.get()
    assert caught.value.line == 2
