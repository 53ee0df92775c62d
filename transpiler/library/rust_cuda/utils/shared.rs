//! A block's shared memory, which starts uninitialised.

use core::builtin::{dynamic_shared, shared};
use core::ptr::slice_from_raw_parts_mut;
use core::slice::SliceIndex;

#[transparent]
pub struct ThreadBlockShared<T>(*mut T);

impl<T> ThreadBlockShared<T> {
    /// Each place that calls this has storage of its own.
    pub fn new_uninit() -> Self { ThreadBlockShared(shared::<T>()) }
    pub const fn as_mut_ptr(&self) -> *mut T { self.0 }
}

impl<T, const N: usize> ThreadBlockShared<[T; N]> {
    pub unsafe fn index_mut_unchecked<I: SliceIndex<[T]>>(&self, index: I) -> *mut I::Output {
        ThreadBlockSharedSlice(slice_from_raw_parts_mut(self.0 as *mut T, N))
            .index_mut_unchecked(index)
    }
}

#[transparent]
pub struct ThreadBlockSharedSlice<T>(*mut [T]);

impl<T> ThreadBlockSharedSlice<T> {
    pub fn len(&self) -> usize { self.0.len() }
    pub fn is_empty(&self) -> bool { self.len() == 0 }
    pub const fn as_mut_ptr(&self) -> *mut T { self.0 as *mut T }
    pub const fn as_mut_slice_ptr(&self) -> *mut [T] { self.0 }

    pub unsafe fn index_mut_unchecked<I: SliceIndex<[T]>>(&self, index: I) -> *mut I::Output {
        (*self.0).get_unchecked_mut(index)
    }
}

/// The dialect calls this to make a parameter of fixed size.
#[doc(hidden)]
pub fn fixed<T>() -> ThreadBlockShared<T> { ThreadBlockShared::new_uninit() }

/// The dialect calls this to make a slice, after the `used` bytes of the earlier ones.
#[doc(hidden)]
pub fn carve<T>(used: &mut usize, len: usize) -> ThreadBlockSharedSlice<T> {
    let start = used.next_multiple_of(align_of::<T>());
    *used = start + len * size_of::<T>();
    let data = unsafe { dynamic_shared::<{ align_of::<T>() }>().add(start) };
    ThreadBlockSharedSlice(slice_from_raw_parts_mut(data as *mut T, len))
}
