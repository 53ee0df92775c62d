//! The `seq-macro` crate, which repeats tokens with a counter. `expand/seq.py` implements it.

#[builtin] #[macro_export] macro_rules! seq {}
