"""Writes well-typed Rust programs. `programs` is the way in, and `builder` has the method."""
