"""IR rewrites that make library abstractions vanish."""
