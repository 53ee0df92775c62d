"""The version of rs2cu."""

__version__ = "0.1.0"
