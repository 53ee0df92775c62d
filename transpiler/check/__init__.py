"""Type inference: a syntax tree in, a typed tree out, once for each generic body."""
