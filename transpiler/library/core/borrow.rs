//! Borrowed forms of values.

pub trait Borrow<B: ?Sized> { fn borrow(&self) -> &B; }
pub trait BorrowMut<B: ?Sized>: Borrow<B> { fn borrow_mut(&mut self) -> &mut B; }

impl<T: ?Sized> Borrow<T> for T { fn borrow(&self) -> &T { self } }
impl<T: ?Sized> Borrow<T> for &T { fn borrow(&self) -> &T { &**self } }
impl<T: ?Sized> Borrow<T> for &mut T { fn borrow(&self) -> &T { &**self } }
impl<T, const N: usize> Borrow<[T]> for [T; N] { fn borrow(&self) -> &[T] { self } }
impl<T: ?Sized> BorrowMut<T> for T { fn borrow_mut(&mut self) -> &mut T { self } }
impl<T: ?Sized> BorrowMut<T> for &mut T { fn borrow_mut(&mut self) -> &mut T { &mut **self } }
impl<T, const N: usize> BorrowMut<[T]> for [T; N] { fn borrow_mut(&mut self) -> &mut [T] { self } }

pub trait ToOwned {
    type Owned;
    fn to_owned(&self) -> Self::Owned;
}

impl<T: Clone> ToOwned for T {
    type Owned = T;
    fn to_owned(&self) -> T { T::clone(self) }
}

#[refuse("`Cow` may allocate, and kernels have no heap", "use a reference")]
pub struct Cow<'a, T: ?Sized>;
