"""The move and borrow checker, and the other checks that run on a finished typed tree.

It follows rustc's design. `exprs` builds a control-flow graph of accesses to places (`mir`), while
`inference` collects outlives constraints between regions. `moves`, `loans` and `lifetimes` then
check the graph. `checker` is the entry point.

It must never refuse valid Rust. So wherever something is unknown, a constraint is left out.
"""
