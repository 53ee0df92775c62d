"""Rust types as CUDA types: spelling, layout and NumPy dtypes."""
