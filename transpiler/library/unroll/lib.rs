//! The `unroll` crate. `expand/unroll.py` implements its one attribute.

#[macro_export] macro_rules! unroll_for_loops { () => {}; }
