"""The GPU device: NVRTC builds a kernel, and CuPy launches it."""
