"""Name resolution: crates, modules, imports, macros and the index of impls."""
