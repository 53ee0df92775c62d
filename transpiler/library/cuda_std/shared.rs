//! A block's shared memory, which starts uninitialised.

use core::builtin::{dynamic_shared, shared};

#[doc(hidden)]
pub fn array<T, const N: usize>() -> *mut T { shared::<[T; N]>() as *mut T }

pub fn dynamic_shared_mem<T>() -> *mut T { dynamic_shared::<16>() as *mut T }
