"""Rules for the loop nests that a C++ compiler vectorises: reductions over arrays, without checks.

Accumulators are carried through the inner loop, and read or reset by the outer one.
"""

from __future__ import annotations

from fuzz.generate.builder import Builder, Rules
from fuzz.generate.marks import mark
from fuzz.generate.types import NUMBERS

RULES = Rules()

# A signed sum wraps through conversions to unsigned, which hide the reduction from a vectoriser.
_TYPES = (*["i32"] * 4, "i64", "i16", "i8", "u32", "u64")
_UPDATES = (*["@ += #;"] * 20, "@ -= #;", "@ ^= #;", "@ |= #;", "@ *= # | 1;", "@ = @.max(#);")


def _update(b: Builder, accumulator: str, value: str) -> str:
    return b.pick(_UPDATES).replace("@", accumulator).replace("#", f"({value})") + "\n"


@RULES.add("reductions", 3, "statement")
def nested_reduction(b: Builder, depth: int) -> str | None:
    if not b.scope.has_output:
        return None
    ty = NUMBERS[b.pick(_TYPES)]
    rows, columns = (b.pick((19, 32, 32, 64, 64, 64)) for _ in range(2))
    by_row, by_column, inner, outer, i, j = (b.fresh() for _ in range(6))
    text = f"let (mut {inner}, mut {outer}) = ({b.from_input(ty)}, 0{ty});\n"
    for name, length in ((by_row, rows), (by_column, columns)):
        text += f"let mut {name} = [0{ty}; {length}];\nlet seed = {b.from_input(ty)};\n"
        text += f"for k in 0..{length} {{\n{name}[k] = seed + k as {ty};\n}}\n"
    row, column = f"{by_row}[{i}]", f"{by_column}[{j}]"
    term = b.pick((*[column] * 4, f"{column} * {row}", f"{column} ^ {j} as {ty}", row))
    loop = f"for {j} in 0..{columns} {{\n{_update(b, inner, term)}}}\n"
    extras = (_update(b, inner, row), f"{row} += {inner};\n", f"{inner} = {row};\n")
    before, after = (mark(b.pick(extras)) if b.chance(0.15) else "" for _ in range(2))
    after = (
        _update(b, outer, b.pick((*[f"{row} + {inner}", inner] * 2, f"{row} ^ {inner}"))) + after
    )
    text += f"for {i} in 0..{rows} {{\n{before}{loop}{after}}}\n"
    # Reading a value after the loops changes how they are vectorised, so some stay unread.
    results = [outer, *(name for name in (inner, f"{by_row}[{rows - 2}]") if b.chance(0.25))]
    return f"{{\n{text}{''.join(map(b.note, results))}}}\n"
