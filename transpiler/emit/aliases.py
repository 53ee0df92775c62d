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
    meanings = {mapper.spell(type): type.to_cuda_string() for type in SCALARS.values()}
    before, after = [], []
    for name, meaning in meanings.items():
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
