"""Lowering: turns typed trees into IR, once for each set of generic arguments."""
