//! `Clone` for the built-in types.

use crate::builtin::Number;

impl<T: Number> Clone for T { fn clone(&self) -> T { *self } }
impl Clone for bool { fn clone(&self) -> bool { *self } }
impl Clone for char { fn clone(&self) -> char { *self } }
impl Clone for () { fn clone(&self) {} }
impl<T: ?Sized> Clone for &T { fn clone(&self) -> Self { *self } }
impl<T: ?Sized> Clone for *const T { fn clone(&self) -> Self { *self } }
impl<T: ?Sized> Clone for *mut T { fn clone(&self) -> Self { *self } }

impl<T: Clone, const N: usize> Clone for [T; N] {
    fn clone(&self) -> Self { crate::array::from_fn(|index| T::clone(&self[index])) }
    fn clone_from(&mut self, source: &Self) { self.clone_from_slice(source) }
}

macro_rules! tuples {
    ($(($($T:ident $i:tt)*))*) => {$(
        impl<$($T: Clone),*> Clone for ($($T,)*) {
            fn clone(&self) -> Self { ($($T::clone(&self.$i),)*) }
        }
    )*};
}

crate::tuple::for_each_arity!(tuples);
