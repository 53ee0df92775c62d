"""The verifier names each kind of broken IR."""

import pytest

from rs2cu.errors import InternalError
from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir.verify import verify
from rs2cu.typemap.types import BOOL, I8, U8, VOID
from support.ir_programs import SPAN, binary, load

X, LABEL, ONE = ir.Local(U8, "x"), ir.Label(), ir.Const(U8, 1)
TRUE = ir.Const(BOOL, True)
BROKEN = {
    "`x` is out of scope": [ir.If(SPAN, TRUE, [ir.Let(SPAN, X)], []), ir.Assign(SPAN, X, ONE)],
    "`x` is declared twice": [ir.Let(SPAN, X), ir.Let(SPAN, X)],
    "expected u8, found i8": [ir.Let(SPAN, X, binary(ONE, "+", ir.Const(I8, 1)))],
    "a constant out of range": [ir.Let(SPAN, X, ir.Const(U8, 256))],
    "a break outside its block": [ir.Block(SPAN, LABEL, []), ir.Break(SPAN, LABEL)],
    "a continue outside its loop": [ir.Block(SPAN, LABEL, [ir.Continue(SPAN, LABEL)])],
    "a loop's variable is assigned": [
        ir.For(SPAN, LABEL, X, ONE, TRUE, load(X), [ir.Assign(SPAN, X, ONE)])
    ],
}


@pytest.mark.parametrize("fault", BROKEN)
def test_fault_is_named(fault):
    with pytest.raises(InternalError, match=f"`f` after lowering: {fault}"):
        verify(ir.Function("f", [], VOID, BROKEN[fault], SPAN), "lowering")
