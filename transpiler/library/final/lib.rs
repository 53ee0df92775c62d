//! The `final` crate, whose wrapper rust-cuda can pass to a kernel.

use core::ops::Deref;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Final<T>(T);

impl<T> Final<T> {
    pub const fn new(value: T) -> Self { Final(value) }
    pub fn unwrap(self) -> T { self.0 }
}

impl<T> Deref for Final<T> { type Target = T; fn deref(&self) -> &T { &self.0 } }
