"""Conditional compilation, macros and derives."""
