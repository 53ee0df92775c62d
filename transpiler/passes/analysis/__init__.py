"""Analyses of a function's IR. They compute facts for the passes and change nothing."""
