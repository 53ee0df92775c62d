"""Builds a `Translation` and launches it, on a GPU or on the CPU. It never sees Rust."""
