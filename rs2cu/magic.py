"""The `%%rs2cu` cell magic, which `%load_ext rs2cu` adds to IPython."""

from __future__ import annotations

import keyword
import shlex
import sys
from argparse import ArgumentParser, Namespace
from typing import Any

from rs2cu.api import load_source
from rs2cu.cli.parser import add_options, settings_of
from rs2cu.errors import CompileError
from rs2cu.session import no_kernels


def register(shell: Any) -> None:
    def rs2cu_cell(line: str, cell: str) -> str | None:
        arguments = _parse(line)
        return None if arguments is None else _load(arguments, cell, shell.user_ns)

    rs2cu_cell.__doc__ = _parser().format_help()
    shell.register_magic_function(rs2cu_cell, "cell", "rs2cu")


def _parser() -> ArgumentParser:
    parser = ArgumentParser("%%rs2cu", description="Load a cell of Rust kernels.")
    add = parser.add_argument
    add("name", nargs="?", help="a variable for the module; default: one for each kernel")
    add("--show", action="store_true", help="display the CUDA")
    add("--device", default="auto", help="auto, cpu, cuda or cuda:N")
    add("--sanitize", action="store_true", help="find races and memory errors (CPU)")
    add_options(parser)
    return parser


def _parse(line: str) -> Namespace | None:
    """None once the usage has been printed."""
    parser = _parser()
    try:
        # On Windows, a backslash is part of a path.
        words = shlex.split(line.replace("\\", "\\\\") if sys.platform == "win32" else line)
        arguments = parser.parse_args(words)
        name = arguments.name
        if name is not None and (not name.isidentifier() or keyword.iskeyword(name)):
            parser.error(f"`{name}` cannot be the name of a variable")
    except SystemExit:
        return None
    return arguments


def _load(arguments: Namespace, cell: str, variables: dict[str, Any]) -> str | None:
    """Nothing is bound unless every kernel translates, so an error shows at its own cell."""
    settings = settings_of(arguments)
    settings["device"], settings["sanitize"] = arguments.device, arguments.sanitize
    try:
        # The magic's own line is the cell's first.
        module = load_source(f"\n{cell}", **settings)
        if not module.kernels:
            raise no_kernels("this cell")
        cuda = module._session.select(None, {}).cuda
    except CompileError as error:
        # IPython then shows the Rust error alone, without our Python frames.
        vars(error)["_render_traceback_"] = [str(error)].copy
        raise
    if arguments.name is None:
        variables.update({name.rpartition("::")[2]: module[name] for name in module})
    else:
        variables[arguments.name] = module
    return cuda if arguments.show else None
