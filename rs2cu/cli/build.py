"""`rs2cu build`: compile the kernels to PTX or a cubin, for use by other host code."""

from __future__ import annotations

from argparse import Namespace

from rs2cu.cli.output import write_file
from rs2cu.cli.transpile import translate
from rs2cu.errors import OptionError
from rs2cu.runtime.cuda.build import compile_cached
from rs2cu.typemap.abi.tiles import is_cuda_tile


def run(arguments: Namespace) -> int:
    translation = translate(arguments, tuned=True)
    compiled = compile_cached(
        translation.cuda, arguments.arch, translation.options, translation.kernels
    )
    emit = arguments.emit or ("cubin" if arguments.output.endswith(".cubin") else "ptx")
    if emit == "ptx" and is_cuda_tile(translation.options):
        raise OptionError("the `cuda_tile` back end makes no PTX; use `--emit cubin`")
    write_file(arguments.output, compiled.cubin if emit == "cubin" else compiled.ptx.encode())
    return 0
