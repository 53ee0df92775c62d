"""Rust GPU kernels as CUDA C++."""
