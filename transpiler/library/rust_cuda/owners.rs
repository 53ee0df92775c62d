//! A lent `Box` or `Arc` is a view of memory that the host owns. A kernel can make neither.

use core::borrow::Borrow;
use core::ops::{Deref, DerefMut};
use core::sync::Arc;

macro_rules! views {
    ($($Owner:ident)*) => {$(
        impl<T> $Owner<T> {
            #[refuse("this allocates, and kernels have no heap", "keep the value itself")]
            pub fn new(value: T) {}
        }

        impl<T: ?Sized> Deref for $Owner<T> { type Target = T; fn deref(&self) -> &T { self.0 } }
        impl<T: ?Sized> AsRef<T> for $Owner<T> { fn as_ref(&self) -> &T { self.0 } }
        impl<T: ?Sized> Borrow<T> for $Owner<T> { fn borrow(&self) -> &T { self.0 } }
    )*};
}

views!(Box Arc);

impl<T: ?Sized> Clone for Arc<T> { fn clone(&self) -> Self { Arc(self.0) } }
impl<T: ?Sized> AsMut<T> for Box<T> { fn as_mut(&mut self) -> &mut T { self } }

impl<T: ?Sized> DerefMut for Box<T> {
    fn deref_mut(&mut self) -> &mut T { unsafe { &mut *(self.0 as *const T as *mut T) } }
}

impl<'a, T> IntoIterator for &'a Box<[T]> {
    type Item = &'a T;
    type IntoIter = core::slice::Iter<'a, T>;
    fn into_iter(self) -> Self::IntoIter { self.iter() }
}
