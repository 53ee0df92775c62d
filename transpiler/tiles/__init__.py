"""Spreads a program on whole tiles over the threads of a block."""
