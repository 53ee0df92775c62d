"""Typed trees to IR, once for each instance."""
