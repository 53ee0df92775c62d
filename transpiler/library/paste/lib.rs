//! The `paste` crate, which joins identifiers. `expand/paste.py` implements it.

#[builtin] #[macro_export] macro_rules! paste {}

pub use crate::{paste as expr, paste as item};
