"""Constant evaluation: an interpreter for the IR. `interpret.py` is the entry point."""
