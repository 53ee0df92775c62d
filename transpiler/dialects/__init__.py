"""Dialects: how each Rust GPU toolchain marks its kernels and passes their parameters."""
