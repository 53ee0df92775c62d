"""Describes the public interface of whichever rs2cu is imported.

`python interface.py > fixtures/interface/VERSION.json` records it at a release.
"""

import argparse
import enum
import inspect
import json

import rs2cu
from rs2cu import typemap
from rs2cu.actor import Counters
from rs2cu.cli.parser import make_parser
from rs2cu.options import Settings
from rs2cu.stencil import Stencil
from rs2cu.tile_kernel import TileKernel
from rs2cu.typemap import strategies

NOT_CONSTRUCTED_BY_USERS = (rs2cu.Actor, rs2cu.Kernel, rs2cu.Module)
SPECIAL = ("__init__", "__call__", "__getitem__", "__iter__", "__contains__", "__enter__")


def parameters(function):
    """Each parameter as `KIND name` or `KIND name=default`."""
    return [
        f"{p.kind.name} {p.name}" + ("" if p.default is p.empty else f"={p.default!r}")
        for p in inspect.signature(function).parameters.values()
    ]


def members(kind):
    yield from ((f"inherits {base.__name__}", []) for base in kind.__mro__[1:-1])
    if issubclass(kind, enum.Enum):
        yield from ((each.name, []) for each in kind)
    for name, value in inspect.getmembers(kind):
        if name.startswith("_") and (name not in SPECIAL or not inspect.isfunction(value)):
            continue
        if name == "__init__" and issubclass(kind, (*NOT_CONSTRUCTED_BY_USERS, enum.Enum)):
            continue
        if not hasattr(BaseException, name) or name in SPECIAL:
            yield name, parameters(value) if inspect.isfunction(value) else []


def python_interface():
    """Map each public name to its parameters."""
    public = {kind.__name__: kind for kind in (Counters, Stencil, TileKernel)}
    for module in (rs2cu, typemap, strategies):
        public |= {f"{module.__name__}.{name}": getattr(module, name) for name in module.__all__}
    found = {f"option {name}": [] for name in Settings.__annotations__}
    for name, value in public.items():
        found[name] = parameters(value) if inspect.isfunction(value) else []
        if inspect.isclass(value):
            found |= {f"{name}: {member}": each for member, each in members(value)}
    return found


def flags(parser, prefix="rs2cu"):
    """Map each flag and positional argument to how it is parsed."""
    found = {}
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for name, command in action.choices.items():
                found |= flags(command, f"{prefix} {name}")
            continue
        for flag in action.option_strings or [action.dest]:
            how = [f"nargs={action.nargs}", f"required={action.required}"]
            found[f"{prefix} {flag}"] = how + [f"accepts {each}" for each in action.choices or ()]
    return found


if __name__ == "__main__":
    sections = {"python": python_interface(), "flags": flags(make_parser())}
    rows = {
        section: ",\n".join(f"{json.dumps(name)}: {json.dumps(x)}" for name, x in entries.items())
        for section, entries in sections.items()
    }
    print("{" + ",\n".join(f'"{section}": {{\n{text}\n}}' for section, text in rows.items()) + "}")
