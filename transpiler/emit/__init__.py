"""Prints the IR as a self-contained CUDA C++ file. `generate.generate` is the entry point."""
