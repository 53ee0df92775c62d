"""A syntax error is raised at its line, only when reached, and harms nothing around it."""

from textwrap import indent

import pytest

from rs2cu.transpiler.base.diagnostics import SourceError, Unsupported
from rs2cu.transpiler.syntax import ast
from rs2cu.transpiler.syntax.lexer import MAX_CHAIN, MAX_NESTING
from support.trees import parse, parse_file, show


@pytest.mark.parametrize(
    ("body", "line", "message"),
    [
        ("let x = 1\nlet y = 2;", 1, "expected `;`"),
        ("f(1,\n2\n3,\n4);", 3, "unexpected `3`"),
        ("let x = a.b\n.c(1,, 2)\n.d();", 2, "unexpected `,`"),
        ("f(a,\nb +\n);", 3, "unexpected `)`"),
        ("a;\nlet x = 1 +;\nb;", 2, "expected expression"),
        ("if a {\nif b {\nx++;\n}\n}", 3, "expected expression"),
        ("let fn = 1;", 1, "expected pattern"),
        ("match x {\n1 => 2\n3 => 4 }", 3, "expected `,`"),
        ("S {\na: 1\nb: 2 }", 3, "expected `,` or `}`"),
        ("a < b < c", 1, "cannot be chained"),
        ("a..b..c", 1, "cannot be chained"),
        ("a.. || b", 1, "the end of the range"),
        ("a..=", 1, "inclusive range with no end"),
        ("a...b", 1, "`...`"),
        ("a;\nif x as usize < n { 1 }\nb;", 2, "starts generic arguments"),
        ("x as T.f()", 1, "needs parentheses"),
        ("if let a = b || c {}", 1, "only by `&&`"),
        ("x.y::<u8>;", 1, "cannot have generic arguments"),
        ("$x", 1, "expected expression"),
        ("1.0f", 1, "invalid suffix `f`"),
        ("1u7", 1, "invalid suffix `u7`"),
        ("0b102", 1, "base 2"),
        ("9" * 5000, 1, "too large"),
        (r'"\q"', 1, "invalid character escape"),
        (r"'\u{d800}'", 1, "invalid character escape"),
        ('b"é"', 1, "non-ASCII"),
        ("#[cfg(a, b)] x;", 1, "malformed `cfg`"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_error_in_a_body_waits_until_it_is_needed(body, line, message):
    file = parse_file(f"fn a() {{ 1 }}\nfn broken() {{\n{body}\n}}\nfn b() {{ 2 }}")
    a, broken, b = file.items
    assert (show(a.body), show(b.body)) == ("(Block [1])", "(Block [2])")
    assert broken.error is None
    assert not file.errors
    with pytest.raises(SourceError) as caught:
        broken.body.get()
    assert message in caught.value.message
    assert caught.value.line == line + 2


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("fn broken(a: u8,\nb u8) {}", ast.Fn),
        ("fn broken<T\n(a: u8) {}", ast.Fn),
        ("fn broken(\nu8) {}", ast.Fn),
        ("struct broken { a: u8\nb: u8 }", ast.Adt),
        ("const broken:\nu8 = 1", ast.Const),
        ("fn broken() {\nf(1; }", ast.Fn),
        ("fn broken() {\n    1 }}\n    let x = 1;", ast.Fn),
        ("fn broken() { 1 }\nlet x = 1; }", ast.Fn),
        ("fn broken() {\n'ab' }", ast.Fn),
        ("fn broken() {\n1 − 2 }", ast.Fn),
    ],
)
@pytest.mark.parametrize("margin", ["", "    "])
def test_a_broken_item_keeps_its_name_attributes_and_neighbours(text, kind, margin):
    source = indent(f"fn a() {{}}\n#[kernel]\n{text}\nfn b() {{ 2 }}\n", margin)
    a, broken, b = parse_file(source).items
    assert (a.name, a.error, b.name, b.error) == ("a", None, "b", None)
    assert show(b.body) == "(Block [2])"
    assert isinstance(broken, kind)
    assert (broken.name, broken.error.line) == ("broken", 4)
    assert broken.attribute("kernel")


def test_an_unclosed_brace_is_reported_at_the_end_with_a_guess():
    a, b = parse_file("fn a() {\n    if x {\n        1\n}\nfn b() {}\n").items
    assert (a.error.line, a.error.notes[0].span.line, b.error) == (5, 2, None)


def test_an_unclosed_macro_call_spares_the_item_before_it():
    file = parse_file("fn a() {}\nm! { (\n}\nfn b() {}")
    assert [(item.name, item.error) for item in file.items] == [("a", None), ("b", None)]
    assert [error.line for error in file.errors] == [2]


def test_errors_without_an_item_belong_to_the_file():
    file = parse_file("use a b;\nfn f() {}\nimpl {}\nlet x = 1;\nmod m {\n1;\nfn g() {} }")
    *others, module = file.items
    assert [item.name for item in (*others, *module.items.get())] == ["b", "f", "g"]
    assert [error.line for error in file.errors] == [1, 3, 4, 6]


def test_a_nameless_error_among_members_is_raised():
    (impl,) = parse_file("impl A for B {\nfun f() {} }").items
    with pytest.raises(SourceError) as caught:
        impl.members.get()
    assert caught.value.line == 2


def test_what_cfg_removes_is_not_parsed():
    file = parse_file("#[cfg(off)] fn f(1 2) {}\nfn g() { #[cfg(off)] f(1 2); }")
    assert (show(file.items), file.errors) == ("[(Fn g (Block))]", [])
    assert parse_file("#![cfg(off)]\nfn f() {}").items == []


def test_a_missing_semicolon_does_not_hide_an_item():
    with pytest.raises(SourceError, match="expected `;`"):
        parse("items", "a!() b!();")


def _length(node, kind, link):
    count = 0
    while isinstance(node, kind):
        count, node = count + 1, getattr(node, link)
    return count


def test_long_input_needs_no_deep_recursion():
    assert _length(parse("expr", " + ".join(["a"] * 1500)), ast.Binary, "left") == 1499
    assert _length(parse("expr", "a" + ".f()" * 1500), ast.MethodCall, "receiver") == 1500
    assert _length(parse("expr", " else ".join(["if a {}"] * 1500)), ast.If, "otherwise") == 1500
    assert show(parse("expr", "(" * 100 + "a" + ")" * 100)) == "a"
    (table,) = parse_file(f"const T: [u32; 20000] = {list(range(20_000))};").items
    assert [element.value for element in table.value.get().elements] == list(range(20_000))


@pytest.mark.parametrize(
    "text",
    [
        "(" * (MAX_NESTING + 1) + ")" * (MAX_NESTING + 1),
        "a" + "?" * (MAX_CHAIN + 1),
        "a" + "+a" * (MAX_CHAIN + 1),
        "!" * (MAX_NESTING + 1) + "a",
    ],
    ids=["brackets", "suffixes", "operators", "prefixes"],
)
def test_input_beyond_the_limits_is_refused(text):
    with pytest.raises(Unsupported):
        parse("expr", text)
