//! A slice of which each thread sees only its own few elements, which may be none.

use crate::device::thread::Thread;
use core::borrow::{Borrow, BorrowMut};
use core::ops::{Deref, DerefMut};
use core::slice::{from_raw_parts, from_raw_parts_mut};

pub struct SplitSliceOverCudaThreadsConstStride<T, const STRIDE: usize> {
    inner: T,
}

pub struct SplitSliceOverCudaThreadsDynamicStride<T> {
    inner: T,
    stride: usize,
}

/// Where this thread's part starts, and its length.
fn part(len: usize, stride: usize) -> (usize, usize) {
    let start = Thread::this().index() * stride;
    (start, len.saturating_sub(start).min(stride))
}

fn own<E>(all: &[E], stride: usize) -> &[E] {
    let (start, len) = part(all.len(), stride);
    unsafe { from_raw_parts(all.as_ptr().add(start), len) }
}

fn own_mut<E>(all: &mut [E], stride: usize) -> &mut [E] {
    let (start, len) = part(all.len(), stride);
    unsafe { from_raw_parts_mut(all.as_mut_ptr().add(start), len) }
}

macro_rules! split {
    ([$($params:tt)*] $Split:ty, $this:ident => $stride:expr) => {
        impl<T, $($params)*> $Split {
            pub const unsafe fn alias_unchecked(&self) -> &T { &self.inner }
            pub unsafe fn alias_mut_unchecked(&mut self) -> &mut T { &mut self.inner }
        }

        impl<E, T: Deref<Target = [E]>, $($params)*> Deref for $Split {
            type Target = [E];
            fn deref(&$this) -> &[E] { own::<E>(&*$this.inner, $stride) }
        }

        impl<E, T: DerefMut<Target = [E]>, $($params)*> DerefMut for $Split {
            fn deref_mut(&mut $this) -> &mut [E] { own_mut::<E>(&mut *$this.inner, $stride) }
        }

        impl<E, T: Deref<Target = [E]>, $($params)*> AsRef<[E]> for $Split {
            fn as_ref(&self) -> &[E] { self }
        }

        impl<E, T: DerefMut<Target = [E]>, $($params)*> AsMut<[E]> for $Split {
            fn as_mut(&mut self) -> &mut [E] { self }
        }

        impl<E, T: Deref<Target = [E]>, $($params)*> Borrow<[E]> for $Split {
            fn borrow(&self) -> &[E] { self }
        }

        impl<E, T: DerefMut<Target = [E]>, $($params)*> BorrowMut<[E]> for $Split {
            fn borrow_mut(&mut self) -> &mut [E] { self }
        }
    };
}

split!([const STRIDE: usize] SplitSliceOverCudaThreadsConstStride<T, STRIDE>, self => STRIDE);
split!([] SplitSliceOverCudaThreadsDynamicStride<T>, self => self.stride);
