"""Fragments, hygiene, spans and limits of `macro_rules!`, and the standard macros."""

import pytest

from rs2cu.transpiler.base.diagnostics import SourceError, Unsupported
from rs2cu.transpiler.base.reading import read_source
from rs2cu.transpiler.expand import expander, transcriber
from rs2cu.typemap.abi.signature import Placeholder
from support.macros import Expansion, expand
from support.trees import CFG, PARSER, parse, show


@pytest.mark.parametrize(
    ("matcher", "body", "arguments", "meaning"),
    [
        ("$e:expr", "$e * 2; -$e; $e.f(); $e as u8;", "a + b",
         "(a + b) * 2; -(a + b); (a + b).f(); (a + b) as u8;"),
        ("$e:expr", "$e(1); if $e {}", "S { f }.f", "(S { f }.f)(1); if (S { f }.f) {}"),
        ("$l:literal", "$l.abs(); f::<$l>(); let ($l | $l..=0) = x;", "-1",
         "(-1).abs(); f::<-1>(); let (-1 | -1..=0) = x;"),
        ("$t:ty", "x as $t << 2; <$t>::MAX; let a: &$t;", "u8",
         "(x as u8) << 2; <u8>::MAX; let a: &u8;"),
        ("$p:path", "$p(1); $p { a }; let $p(a) = $p; fn f<T: $p>() {}", "B<u8>",
         "B::<u8>(1); B::<u8> { a }; let B::<u8>(a) = B::<u8>; fn f<T: B<u8>>() {}"),
        ("$p:path", "use $p;", "a::b", "use a::b;"),
        ("$p:pat", "let x @ $p = 1;", "1 | 2", "let x @ (1 | 2) = 1;"),
        ("$b:block", "fn f() $b if a $b else $b $b *p = 1;", "{ 1 }",
         "fn f() { 1 } if a { 1 } else { 1 } { 1 } *p = 1;"),
        ("$($s:stmt);*", "$($s;)*", "let a = 1; f()", "let a = 1; f();"),
        ("$i:item", "#[inline] $i", "fn f() {}", "#[inline] fn f() {}"),
        ("#[$m:meta] $v:vis $n:ident", "#[$m] $v struct $n($v u8);", "#[repr(C)] pub(crate) S",
         "#[repr(C)] pub(crate) struct S(pub(crate) u8);"),
        ("$c:meta", "#[cfg(not($c))] f(); #[cfg($c)] g();", 'feature = "fast"', "g();"),
        ("$($g:ident)*", "impl<$($g),*> A<$($g),*> for B where u8: $($g +)* {}", "",
         "impl A for B {}"),
        ("$l:lifetime $i:tt", "$l: loop { break $l x.$i.0 }", "'a 1",
         "'a: loop { break 'a x.1.0 }"),
    ],
)  # fmt: skip
def test_a_fragment_is_one_unit(matcher, body, arguments, meaning):
    stmts = expand(f"macro_rules! m {{ ({matcher}) => {{ {body} }} }} m!({arguments});")
    assert show(stmts) == show(expand(meaning))


def test_every_position():
    text = "macro_rules! m { ($($t:tt)*) => { $($t)* } }"
    text += "impl m!(S) { m!(const N: u8 = m!(1);); } let m!((a, b)) = m!(f(););"
    assert show(expand(text)) == show(
        parse("stmts", "impl S { const N: u8 = 1; } let (a, b) = f();")
    )


def test_a_tail_call_is_an_expression():
    (block,) = expand("macro_rules! square { ($e:expr) => { $e * $e } } { square!({ a }) }")
    assert show(block) == "(Block [(* (Block [a]) (Block [a]))])"


def _ident(expr):
    return expr.path.segments[0].ident


def test_hygiene_marks():
    text = "macro_rules! m { ($a:ident) => { (x, x, $a, $crate::y) } } m!(x); m!(x);"
    first, second = ([_ident(e) for e in stmt.expr.elements] for stmt in expand(text))
    assert first[0].mark is first[1].mark is not second[0].mark
    assert (first[0].mark.macro.name, first[0].mark.parent, first[2].mark) == ("m", None, None)
    assert (first[3].name, first[3].mark.crate) == ("$crate", "the crate")


def test_marks_chain_through_a_macro_that_defines_a_macro():
    text = "macro_rules! a { ($x:ident) => { macro_rules! b { () => { (y, $x) } } } } a!(y); b!()"
    own, passed = (_ident(each).mark for each in expand(text)[0].expr.elements)
    assert (own.macro.name, own.parent.macro.name) == ("b", "a")
    assert (passed.macro.name, passed.parent) == ("b", None)


def test_a_captured_name_has_the_hygiene_of_its_string():
    text = 'macro_rules! m { ($s:expr) => { print!("{x}"); print!($s); } } m!("{x}");'
    own, passed = (_ident(stmt.expr.args[0]).mark for stmt in expand(text))
    assert (own.macro.name, passed) == ("m", None)


def test_spans():
    (stmt,) = expand("macro_rules! m { ($a:ident, $b:expr) => {\n$a + $b } }\nm!(\nx,\ny * z)")
    total = stmt.expr
    assert (total.span.line, total.span.expansion.line, total.op_span.line) == (2, 3, 2)
    assert (total.left.span.line, total.left.span.expansion) == (4, None)
    assert (total.right.span.text, total.right.span.expansion) == ("y * z", None)


def test_a_standard_macro_is_located_at_the_user_s_call():
    (stmt,) = expand("macro_rules! m { () => {\nunreachable!() } }\nm!()")
    assert (stmt.expr.span.in_user_code().line, stmt.expr.span.outermost().line) == (2, 3)
    (stmt,) = expand("macro_rules! m { () => { (line!(), column!(), file!()) } }\n  m!()")
    assert show(stmt) == "(TupleExpr [2u32 3u32 b'<source>'])"


@pytest.mark.parametrize("body", ["m!($e)", "m!($e + $e)", "(m!($e), m!($e))"])
def test_runaway_macros_are_refused(monkeypatch, body):
    monkeypatch.setattr(expander, "MAX_DEPTH", 30)
    monkeypatch.setattr(transcriber, "MAX_TOKENS", 10_000)
    with pytest.raises(Unsupported, match="more than"):
        expand(f"macro_rules! m {{ ($e:expr) => {{ {body} }} }} m!(1)")


def test_a_long_repetition():
    text = f"macro_rules! m {{ ($($e:expr),*) => {{ [$($e),*] }} }} m!{list(range(3000))}"
    assert [each.value for each in expand(text)[0].expr.elements] == list(range(3000))


@pytest.mark.parametrize(
    ("arguments", "template", "args"),
    [
        ('"{1}{}{{{0:?}}}", a, b',
         (Placeholder(1), Placeholder(0), "{", Placeholder(0, "?"), "}"), "a b"),
        ('"{x}{y}{x}{}", y = 1',
         (Placeholder(1), Placeholder(0), Placeholder(1), Placeholder(0)), "1 x"),
        ('"{:é^+#08.3e}", a', (Placeholder(0, "e", "é", "^", True, True, True, 8, 3),), "a"),
        ('"{:0$}", a', (Placeholder(0, width_argument=0),), "a"),
        ('"{:01$x?}", a, w', (Placeholder(0, "x?", zero=True, width_argument=1),), "a w"),
        ('"{:.*}", p, a', (Placeholder(1, precision_argument=0),), "p a"),
        ('"{a:>w$.p$}"',
         (Placeholder(0, align=">", precision_argument=1, width_argument=2),), "a p w"),
        ('concat!("{", "}"), a,', (Placeholder(0),), "a"),
        ('"{} {} {:3}", "s", format_args!("<{}>", a), "t"',
         ("s <", Placeholder(0), "> ", Placeholder(1, width=3)), "a b't'"),
    ],
)  # fmt: skip
def test_format_strings(arguments, template, args):
    printed = expand(f"print!({arguments})")[0].expr
    assert (printed.action, printed.template, show(printed.args)) == (
        "print",
        template,
        f"[{args}]",
    )


def test_println_ends_the_line():
    assert [s.expr.template for s in expand('println!(); eprintln!("a")')] == [("\n",), ("a\n",)]


def test_a_lone_panic_argument_is_not_a_format_before_2021():
    assert expand('panic!("{x}")', edition=2018)[0].expr.template == ("{x}",)


@pytest.mark.parametrize(
    ("call", "test", "opening"),
    [
        ("assert_eq!(a, b,)", "(! (== (* left) (* right)))", "assertion `left == right` failed"),
        (
            'assert_ne!(a, b, "no")',
            "(== (* left) (* right))",
            "assertion `left != right` failed: no",
        ),
    ],
)
def test_comparing_assertions(call, test, opening):
    check = expand(call)[0].expr.arms[0].body
    left, right = Placeholder(0, "?"), Placeholder(1, "?")
    assert show(check.condition) == test
    assert check.then.stmts[0].expr.template == (opening + "\n  left: ", left, "\n right: ", right)


@pytest.mark.parametrize(
    ("call", "meaning"),
    [
        ("matches!(x, 1 | 2 if y,)", "match x { 1 | 2 if y => true, _ => false }"),
        ("debug_assert_eq!(a, b)", "if false { assert_eq!(a, b); }"),
        ("addr_of_mut!((*p).x)", "&raw mut (*p).x"),
        ('cfg!(all(on, not(off), any(feature = "fast", false),))', "true"),
        ('cfg!(feature = "slow")', "false"),
        ("dbg!(a + 1)",
         'match a + 1 { value => { println!("[<source>:1:1] a + 1 = {value:#?}"); value } }'),
    ],
)  # fmt: skip
def test_standard_macros(call, meaning):
    assert show(expand(call)) == show(expand(meaning))


def test_env_is_refused():
    with pytest.raises(Unsupported, match="neither Cargo nor a build script sets"):
        expand('include!(concat!(env!("OUT_DIR"), "/table.rs"))')


def _expand_files(folder, **files):
    for name, text in files.items():
        (folder / f"{name}.rs").write_bytes(text.encode())
    expansion = Expansion()
    return expansion.walk(PARSER.file(read_source(folder / "main.rs")).items), expansion.expander


def test_includes_are_relative_to_their_file(tmp_path):
    (tmp_path / "sub").mkdir()
    files = {
        "main": 'include!("sub/a.rs");',
        "sub/a": '\nconst A: T = (include!("b.rs"), include_str!("b.rs"), include_bytes!("b.rs"));',
        "sub/b": "1\r\n",
    }
    (constant,), used = _expand_files(tmp_path, **files)
    assert show(constant.value) == r"(TupleExpr [1 b'1\r\n' b'1\r\n'])"
    assert (constant.span.file.path, constant.span.line) == (str(tmp_path / "sub/a.rs"), 2)
    assert [file.path for file in used.files] == [str(tmp_path / f"sub/{x}.rs") for x in "ab"]


def test_a_cycle_of_includes(tmp_path):
    with pytest.raises(SourceError, match="includes itself"):
        _expand_files(tmp_path, main='include!("a.rs");', a='include!("./main.rs");')


def test_cfg_attr_nests():
    (item,) = parse("items", "#[cfg_attr(on, a, cfg_attr(off, b), cfg_attr(true, c(1)))] struct S;")
    assert show(item.attrs) == "[(Attribute a) (Attribute c [1])]"
    assert CFG.configure(item.attrs) == item.attrs
    assert parse("items", "#[cfg_attr(on, cfg(off))] struct S;") == []
