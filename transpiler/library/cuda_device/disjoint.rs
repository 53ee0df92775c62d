//! A slice that all threads share, in which each may write only its own part.

use core::marker::PhantomData;
use core::mem::size_of;
use core::slice;

use crate::thread::{
    FlatIndexSpace, Index1D, Index2D, IndexFormula, Runtime2DIndex, ThreadIndex, WarpIndex,
};

/// `Data` is what a slice knows at run time besides its length: nothing, or the width of a row.
pub trait SpaceLayout {
    type Data: Copy;
}

impl SpaceLayout for Index1D { type Data = (); }
impl<const ROW_STRIDE: usize> SpaceLayout for Index2D<ROW_STRIDE> { type Data = (); }
impl SpaceLayout for WarpIndex { type Data = (); }
impl SpaceLayout for Runtime2DIndex { type Data = u32; }

#[impls] mod tiles;

#[passed_as_field]
pub struct DisjointSlice<'a, T, Space: SpaceLayout = Index1D> {
    items: &'a mut [T],
    width: Space::Data,
    space: PhantomData<Space>,
}

impl<T, Space: SpaceLayout<Data = ()>> DisjointSlice<T, Space> {
    pub unsafe fn from_raw_parts(data: *mut T, len: usize) -> Self {
        Self::from_raw_parts_with_space(data, len, ())
    }

    pub unsafe fn from_mut_slice(items: &mut [T]) -> Self {
        DisjointSlice { items, width: (), space: PhantomData }
    }
}

impl<T, Space: SpaceLayout> DisjointSlice<T, Space> {
    pub unsafe fn from_raw_parts_with_space(data: *mut T, len: usize, width: Space::Data) -> Self {
        DisjointSlice { items: slice::from_raw_parts_mut(data, len), width, space: PhantomData }
    }

    pub fn len(&self) -> usize { self.items.len() }
    pub fn is_empty(&self) -> bool { self.len() == 0 }
    pub fn as_mut_ptr(&mut self) -> *mut T { self.items.as_mut_ptr() }

    pub unsafe fn get_unchecked_mut(&mut self, index: usize) -> &mut T {
        &mut *self.as_mut_ptr().add(index)
    }

    /// Zero-sized elements share an address, so no thread owns one.
    fn element(&mut self, index: usize) -> Option<&mut T> {
        if size_of::<T>() != 0 && index < self.len() {
            Some(unsafe { self.get_unchecked_mut(index) })
        } else {
            None
        }
    }
}

impl<T, Space: SpaceLayout<Data = u32>> DisjointSlice<T, Space> {
    pub fn row_width(&self) -> u32 { self.width }
}

impl<T, Space: FlatIndexSpace + SpaceLayout> DisjointSlice<T, Space> {
    pub fn get_mut(&mut self, index: ThreadIndex<Space>) -> Option<&mut T> {
        self.element(index.get())
    }
}

impl<T> DisjointSlice<T, Runtime2DIndex> {
    pub fn get_mut(&mut self, index: ThreadIndex<Runtime2DIndex>) -> Option<&mut T> {
        let width = self.width as usize;
        if index.col() < width { self.element(index.row() * width + index.col()) } else { None }
    }
}

impl<T, Space: IndexFormula + SpaceLayout> DisjointSlice<T, Space> {
    pub fn get_mut_indexed(&mut self) -> Option<(&mut T, ThreadIndex<Space>)> {
        let index = Space::own_index()?;
        Some((self.element(index.get())?, index))
    }
}
