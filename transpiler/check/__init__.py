"""The type checker. It turns each body's syntax tree into a typed tree, once for all instances."""
