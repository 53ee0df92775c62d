"""Benchmarks of Rust kernels against hand-written CUDA. Those that need a GPU are in `gpu`."""

from pathlib import Path

ROOT = Path(__file__).parents[1]
