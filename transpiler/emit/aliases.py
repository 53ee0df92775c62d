"""Type aliases, which define the names that a user's `TypeMapper` gives to scalars."""

from __future__ import annotations

import re

from rs2cu.typemap.mapper import TypeMapper
from rs2cu.typemap.types import SCALARS

_BUILT_IN = {"signed", *(word for t in SCALARS.values() for word in t.to_cuda_string().split())}
_MAY_BE_LONG = r"(?:std::)?(u?int(?:64|ptr|max)_t|s?size_t|ptrdiff_t)"
"""A host's headers define these as `long`, which CUDA's functions do not take for `long long`."""


def with_aliases(code: str, mapper: TypeMapper) -> str:
    """Return the code, after a definition of each such name that it uses."""
    before, after = [], []
    for name, meaning in _meanings(mapper).items():
        is_name = re.fullmatch(r"\w+(::\w+)*", name) and name not in _BUILT_IN
        if not is_name or not re.search(rf"\b{name}\b", code):
            continue
        namespace, _, alias = name.rpartition("::")
        macro = re.fullmatch(_MAY_BE_LONG, name)
        definition = f"using {f'rs_{alias}' if macro else alias} = {meaning};"
        before.append(f"namespace {namespace} {{ {definition} }}" if namespace else definition)
        if macro:
            before.append(f"#define {alias} rs_{alias}")
            after.append(f"#undef {alias}")
    return "\n\n".join(filter(None, ["\n".join(before), code, "\n".join(after)]))


def _meanings(mapper: TypeMapper) -> dict[str, str]:
    """Return the C++ type for each of the mapper's spellings of a scalar.

    A name of `<stdint.h>` keeps its standard meaning. Any other that stands for several types is
    left for the user to define.
    """
    found: dict[str, set[str]] = {}
    for type in SCALARS.values():
        name = mapper.spell(type)
        standard = re.fullmatch(r"(?:\w+::)*(u?)int(8|16|32|64)_t", name)
        meant = SCALARS[f"{standard[1] or 'i'}{standard[2]}"] if standard else type
        found.setdefault(name, set()).add(meant.to_cuda_string())
    return {name: types.pop() for name, types in found.items() if len(types) == 1}
