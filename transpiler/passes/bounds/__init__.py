"""Bounds-check elimination and 32-bit index narrowing, under preconditions on the launch.

`prover` interprets a kernel symbolically, so that each integer is a polynomial (`polynomials`,
`integers`, `symbolic`). `upper_bounds` reduces an inequality on those to conditions on the launch's
arguments and geometry. `rewrite` applies the findings, and `variant` is the entry point. The
conditions are tested by the launcher (`preconditions`) or by the kernel itself
(`kernel_versioning`).

These terms are used throughout:

    symbol      a non-negative unknown in a polynomial
    uniform     the same in every thread and iteration of one launch; the opposite is varying
    fact        a polynomial that is known to be at least 0 at some point of the kernel
    condition   an inequality on uniform symbols, which can be tested before the kernel runs
    premise     the conditions and loop invariants that a result depends on
    small       fits in an `i32`
    natural     is at least 0
"""
