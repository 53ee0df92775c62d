"""Variants of a kernel that rest on what its launcher knows. `variant.py` is the way in."""
