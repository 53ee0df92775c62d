"""Passes that apply to a kernel's entry function as a whole."""
