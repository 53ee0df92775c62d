"""The CPU device: the host's C++ compiler builds the same CUDA text against a shim."""
