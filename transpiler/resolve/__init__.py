"""Crates, modules and what each name refers to."""
