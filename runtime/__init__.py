"""Compiles and launches translated kernels, on a GPU or on the CPU."""
