"""The CUDA C++ emitter, which prints the IR as one self-contained file.

`generate.generate` is the entry point.
"""
