"""Benchmarks of Rust kernels against hand-written CUDA. Those that need a GPU are in `gpu`."""
