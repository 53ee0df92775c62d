"""Scalar optimisations, which remove the cost of library abstractions."""
