"""Rust kernels beside hand-written CUDA. `python -m benchmarks --help` lists the options."""
