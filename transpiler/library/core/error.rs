//! The trait of error types, so that impls of it resolve.

pub trait Error: crate::fmt::Debug + crate::fmt::Display {}
