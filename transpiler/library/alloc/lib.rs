//! Rust's `alloc`. Kernels have no heap, so these paths lead to a refusal that says so.

pub use core::{alloc, borrow, boxed, collections, fmt, format, rc, slice, str, string, sync, vec};
