"""Macro expansion: conditional compilation, `macro_rules!`, built-in macros and derives."""
