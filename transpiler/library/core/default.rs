//! Default values.

#[impls] mod primitives;

pub trait Default: Sized {
    fn default() -> Self;
}
