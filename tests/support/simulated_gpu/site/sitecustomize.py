"""Python imports this at start-up in a process that has `simulated_gpu.environment()`."""

import sys

if "ziglang" not in sys.orig_argv:  # That is the C++ compiler, which `install` itself runs.
    from support import simulated_gpu

    simulated_gpu.install()
