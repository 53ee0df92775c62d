"""The order of the passes."""

from __future__ import annotations

import os

from rs2cu.transpiler.base.options import Options
from rs2cu.transpiler.ir import nodes as ir
from rs2cu.transpiler.ir import walk
from rs2cu.transpiler.ir.verify import verify
from rs2cu.transpiler.passes.inline import Inliner
from rs2cu.transpiler.passes.restrict import settle_parameters
from rs2cu.transpiler.passes.scopes import close_scopes


def optimize(kernels: list[ir.Kernel], options: Options) -> None:
    functions = walk.reachable_functions(kernel.function for kernel in kernels)
    if os.environ.get("RS2CU_VERIFY_IR"):
        for function in functions:
            verify(function, "lowering")
    inliner = Inliner(functions, lambda function, body: body)
    bodies = [inliner.body_of(function) for function in functions]
    for function, body in zip(functions, bodies, strict=True):
        function.body = close_scopes(body, function.params)
    for kernel in kernels:
        settle_parameters(kernel)
