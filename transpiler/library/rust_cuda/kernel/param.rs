//! The marker types of parameters. No value of one ever exists.

use core::marker::PhantomData;

pub struct PerThreadShallowCopy<T>(PhantomData<T>);
pub struct ShallowInteriorMutable<T>(PhantomData<T>);
pub struct DeepPerThreadBorrow<T>(PhantomData<T>);

/// A hint to bake the value into the code, which changes no result.
pub struct PtxJit<T>(PhantomData<T>);

#[always] pub trait InteriorMutableSync {}

/// The dialect calls this to rebuild an `Option` from its two parameters.
#[doc(hidden)]
pub fn lent_option<T>(payload: T, is_some: bool) -> Option<T> {
    if is_some {
        Some(payload)
    } else {
        core::mem::forget(payload);
        None
    }
}
