"""Checks a launch's Python arguments and geometry, and packs them as CUDA parameters."""
