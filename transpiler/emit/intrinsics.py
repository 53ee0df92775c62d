"""Print a call of an intrinsic from its template, and infer its precedence and C++ type."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache

from rs2cu.transpiler.emit.code import Code, Level
from rs2cu.transpiler.emit.text import QUOTED
from rs2cu.transpiler.ir.nodes import Intrinsic
from rs2cu.typemap.types import I32, U32, U64, Bool, CudaType, Int

_HOLE = re.compile(r"\{(\w+)\}")
_ADDRESS_DEREFERENCED = re.compile(r"\(\*\(&(\w+)\)\)")
_GROUP = re.compile(r"\([^()]*\)|\[[^][]*\]|\{[^{}]*\}|<[\w\s:,@*]*>(?=@)")
_POSTFIX = re.compile(r"\w(?:[\w.@]|::|->)*|@")
_PREFIX = re.compile(r"(?:[-!~*&]|@)+[\w.:@]*")

# CUDA's own result types and largest values. Rust may declare another type of the same width.
_RESULTS = [
    (U32, 1024, re.compile(r"(threadIdx|blockDim)\.[xyz]")),
    (U32, I32.max, re.compile(r"(blockIdx|gridDim)\.[xyz]")),
    (I32, 64, re.compile(r"__(popc|clz|ffs)(ll)?@")),
    (U32, U32.max, re.compile(r"__(brev|umulhi|byte_perm|funnelshift_.|ballot_sync|activemask)@")),
    (U64, U64.max, re.compile(r"__(brevll|umul64hi)@")),
]
_AS_DECLARED = re.compile(r"rs::|(min|max|atomic[A-Z]\w*|__shfl\w*|__ldg)\(")


def spell_call(intrinsic: Intrinsic, args: list[Code], spell: Callable[[CudaType], str]) -> Code:
    spelling = intrinsic.spelling

    def fill(hole: re.Match[str]) -> str:
        if hole[1] in intrinsic.types:
            return spell(intrinsic.types[hole[1]])
        if not hole[1].isdigit():
            return hole[0]
        before, after = spelling[: hole.start()].rstrip(), spelling[hole.end() :].lstrip()
        if before.endswith(("(", ",", "[")) and after.startswith((")", ",", "]")):
            return args[int(hole[1])].text
        return args[int(hole[1])].at(Level.POSTFIX)

    result = intrinsic.result
    text = _HOLE.sub(fill, spelling)
    code = Code(_ADDRESS_DEREFERENCED.sub(r"(\1)", text), _level(spelling), result)
    if isinstance(result, Int):
        for known, largest, pattern in _RESULTS:
            if result.bits == known.bits and pattern.fullmatch(_shape(spelling)):
                return Code(code.text, code.level, known, 0, largest)
        code.low, code.high = result.min, result.max
    if isinstance(result, Int | Bool):
        is_call = code.level == Level.POSTFIX and _AS_DECLARED.match(spelling) is not None
        is_promoted = isinstance(result, Int) and result.bits < 32 and "rs::" not in spelling[:4]
        code.is_untyped = not is_call or is_promoted
    return code


@cache
def _shape(spelling: str) -> str:
    """Return `spelling` with each bracketed group reduced to `@`."""
    shape = _HOLE.sub("x", QUOTED.sub("x", spelling))
    count = 1
    while count:
        shape, count = _GROUP.subn("@", shape)
    return shape


def _level(spelling: str) -> Level:
    if _POSTFIX.fullmatch(_shape(spelling)):
        return Level.POSTFIX
    return Level.PREFIX if _PREFIX.fullmatch(_shape(spelling)) else Level.TERNARY
