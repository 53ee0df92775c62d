"""Decodes and formats the panics and prints that a kernel recorded."""
