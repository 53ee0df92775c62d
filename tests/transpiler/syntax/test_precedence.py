"""Random trees, printed with only the parentheses that Rust needs, parse back to themselves."""

from typing import NamedTuple

from hypothesis import given, settings
from hypothesis import strategies as st

from support.trees import parse, show

JUMP, ASSIGN, RANGE, OR, AND, COMPARE = range(6)
CAST, UNARY, SUFFIX = 12, 13, 14
LEVELS = ["||", "&&", "== != < > <= >=", "|", "^", "&", "<< >>", "+ -", "* / %"]
PRECEDENCE = {op: power for power, ops in enumerate(LEVELS, OR) for op in ops.split()}


class Written(NamedTuple):
    text: str
    tree: str
    power: int

    def at(self, power):
        return self.text if self.power >= power else f"({self.text})"


def binary(op, a, b):
    power = PRECEDENCE[op]
    left = a.at(power + (power == COMPARE))
    if op in ("<", "<<") and left.endswith("as T"):
        left = f"({left})"
    return Written(f"{left} {op} {b.at(power + 1)}", f"({op} {a.tree} {b.tree})", power)


def assign(op, a, b):
    value = b.text if b.power == JUMP else b.at(ASSIGN)
    power = JUMP if b.power == JUMP else ASSIGN
    return Written(f"{a.at(OR)} {op} {value}", f"({op} {a.tree} {b.tree})", power)


def range_(op, a, b):
    op = op if b else ".."
    text = f"{a.at(OR) if a else ''} {op} {b.at(OR) if b else ''}"
    return Written(text, f"({op} {a and a.tree} {b and b.tree})", RANGE)


FORMS = [
    ("- {}", UNARY, "(- {})", UNARY),
    ("! {}", UNARY, "(! {})", UNARY),
    ("* {}", UNARY, "(* {})", UNARY),
    ("& {}", UNARY, "(Borrow {})", UNARY),
    ("&mut {}", UNARY, "(Borrow {} mutable)", UNARY),
    ("{} as T", CAST, "(Cast {} T)", CAST),
    ("{}?", SUFFIX, "(Try {})", SUFFIX),
    ("{}[i]", SUFFIX, "(Index {} i)", SUFFIX),
    ("{} .0", SUFFIX, "(FieldExpr {} 0)", SUFFIX),
    ("{} .f()", SUFFIX, "(MethodCall {} (Segment f))", SUFFIX),
    ("[{}]", JUMP, "(ArrayExpr [{}])", SUFFIX),
    ("return {}", JUMP, "(Return {})", JUMP),
    ("break {}", JUMP, "(Break {})", JUMP),
    ("break 'a {}", JUMP, "(Break 'a {})", JUMP),
    ("|x| {}", JUMP, "(Closure [[x None]] {})", JUMP),
    ("|| {}", JUMP, "(Closure {})", JUMP),
]


def wrapped(form, a):
    text, operand_power, tree, power = form
    return Written(text.format(a.at(operand_power)), tree.format(a.tree), power)


def larger(operands):
    maybe = st.none() | operands
    return st.one_of(
        st.builds(binary, st.sampled_from(list(PRECEDENCE)), operands, operands),
        st.builds(assign, st.sampled_from(["=", "+=", "<<="]), operands, operands),
        st.builds(range_, st.sampled_from(["..", "..="]), maybe, maybe),
        st.builds(wrapped, st.sampled_from(FORMS), operands),
    )


ATOMS = [("a", "a"), ("1", "1"), ("<T>::N", "<T>::N"), ("::a", "::a"), ("{ a }", "(Block [a])")]
TREES = st.recursive(
    st.sampled_from([Written(*atom, SUFFIX) for atom in ATOMS]), larger, max_leaves=8
)


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(TREES)
def test_printed_trees_parse_back(written):
    assert show(parse("expr", written.text)) == written.tree
