//! Wrappers that lend a plain value bit for bit.

use core::ops::{Deref, DerefMut};
use core::slice::{from_raw_parts, from_raw_parts_mut};

macro_rules! wrappers {
    ($($Wrapper:ident)*) => {$(
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(transparent)]
        pub struct $Wrapper<T>(T);

        impl<T> From<T> for $Wrapper<T> { fn from(value: T) -> Self { $Wrapper(value) } }
        impl<T> Deref for $Wrapper<T> { type Target = T; fn deref(&self) -> &T { &self.0 } }
        impl<T> DerefMut for $Wrapper<T> { fn deref_mut(&mut self) -> &mut T { &mut self.0 } }

        impl<T> $Wrapper<T> {
            pub const fn into_inner(self) -> T { self.0 }
            pub const fn into_ref(&self) -> &T { &self.0 }
            pub fn into_mut(&mut self) -> &mut T { &mut self.0 }
            pub const fn from_copy(value: &T) -> Self where T: Copy { $Wrapper(*value) }
            pub fn from_clone(value: &T) -> Self where T: Clone { $Wrapper(value.clone()) }
            pub const fn from_ref(value: &T) -> &Self { unsafe { &*(value as *const T).cast() } }
            pub fn from_mut(value: &mut T) -> &mut Self {
                unsafe { &mut *(value as *mut T).cast() }
            }

            pub const fn from_slice(values: &[T]) -> &[Self] {
                unsafe { from_raw_parts(values.as_ptr().cast(), values.len()) }
            }

            pub const fn into_slice(values: &[Self]) -> &[T] {
                unsafe { from_raw_parts(values.as_ptr().cast(), values.len()) }
            }

            pub fn from_mut_slice(values: &mut [T]) -> &mut [Self] {
                unsafe { from_raw_parts_mut(values.as_mut_ptr().cast(), values.len()) }
            }

            pub fn into_mut_slice(values: &mut [Self]) -> &mut [T] {
                unsafe { from_raw_parts_mut(values.as_mut_ptr().cast(), values.len()) }
            }
        }
    )*};
}

wrappers! {
    RustToCudaWithPortableBitCopySemantics
    RustToCudaWithPortableBitCloneSemantics
    DeviceCopyWithPortableBitSemantics
}
