"""Differential testing of rs2cu against rustc. `python -m fuzz --help` lists the options."""
