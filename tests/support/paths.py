"""The checkout's root, for tests at any depth of folder."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
