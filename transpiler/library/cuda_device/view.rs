//! Parts of a slice whose bounds were checked once, with 32-bit indices.

use crate::disjoint::DisjointSlice;

pub use matrix::{ColView32, ColViewIter32, MatrixView32, RowView32, RowViewIter32, ZipView32};

mod matrix;

pub enum LinearTiles<const N: usize> {}
pub enum RowMajorTiles<const ROWS: usize, const COLS: usize, const ROW_STRIDE: usize> {}
pub enum RuntimeRowMajorTiles<const ROWS: usize, const COLS: usize> {}

/// An index that is known to be below `N`.
#[transparent]
pub struct LocalIndex32<const N: usize>(u32);

impl<const N: usize> LocalIndex32<N> {
    pub const fn new(index: u32) -> Option<Self> {
        if (index as usize) < N && N <= u32::MAX as usize { Some(Self(index)) } else { None }
    }

    pub const fn constant<const I: u32>() -> Self {
        const { assert!((I as usize) < N, "this index lies outside the view") };
        Self(I)
    }

    pub const fn get(&self) -> u32 { self.0 }
}

#[transparent]
pub struct InBounds32<'a, T>(&'a T);

impl<T> InBounds32<T> {
    pub fn get(&self) -> &T { self.0 }
    pub fn read(&self) -> T where T: Copy { *self.0 }
}

#[transparent]
pub struct InBoundsMut32<'a, T>(pub(crate) &'a mut T);

impl<T> InBoundsMut32<T> {
    fn at(first: *mut T, index: usize) -> Self { Self(unsafe { &mut *first.add(index) }) }

    pub fn get(&self) -> &T { self.0 }
    pub fn get_mut(&mut self) -> &mut T { self.0 }
    pub fn read(&self) -> T where T: Copy { *self.0 }
    pub fn write(&mut self, value: T) { *self.0 = value }
}

#[transparent]
pub struct StaticView32<T, const N: usize>(*const T);

impl<T, const N: usize> StaticView32<T, N> {
    pub fn from_slice(items: &[T]) -> Option<Self> {
        (N != 0 && items.len() == N).then_some(Self(items.as_ptr()))
    }

    pub fn at(&self, index: LocalIndex32<N>) -> InBounds32<T> {
        InBounds32(unsafe { &*self.0.add(index.0 as usize) })
    }

    pub fn at_const<const I: u32>(&self) -> InBounds32<T> { self.at(LocalIndex32::constant::<I>()) }
    pub const fn len(&self) -> u32 { N as u32 }
    pub const fn is_empty(&self) -> bool { false }
}

#[transparent]
pub struct StaticViewMut32<T, const N: usize>(pub(crate) *mut T);

impl<T, const N: usize> StaticViewMut32<T, N> {
    pub fn from_slice(items: &mut [T]) -> Option<Self> {
        (size_of::<[T; N]>() != 0 && items.len() == N).then_some(Self(items.as_mut_ptr()))
    }

    pub fn at(&mut self, index: LocalIndex32<N>) -> InBoundsMut32<T> {
        InBoundsMut32::at(self.0, index.0 as usize)
    }

    pub fn at_const<const I: u32>(&mut self) -> InBoundsMut32<T> {
        self.at(LocalIndex32::constant::<I>())
    }

    pub const fn len(&self) -> u32 { N as u32 }
    pub const fn is_empty(&self) -> bool { false }
}

pub struct RuntimeViewMut32<T> {
    pub(crate) first: *mut T,
    pub(crate) len: u32,
}

impl<T> RuntimeViewMut32<T> {
    pub fn at(&mut self, index: u32) -> Option<InBoundsMut32<T>> {
        if index < self.len { Some(InBoundsMut32::at(self.first, index as usize)) } else { None }
    }

    pub const fn len(&self) -> u32 { self.len }
    pub const fn is_empty(&self) -> bool { self.len == 0 }
}

pub enum ThreadRunMut32<T, const N: usize> {
    Full(StaticViewMut32<T, N>),
    Clipped(RuntimeViewMut32<T>),
}

impl<T, const N: usize> ThreadRunMut32<T, N> {
    fn view(&self) -> RuntimeViewMut32<T> {
        match self {
            Self::Full(whole) => RuntimeViewMut32 { first: whole.0, len: N as u32 },
            Self::Clipped(part) => RuntimeViewMut32 { first: part.first, len: part.len },
        }
    }

    pub fn len(&self) -> u32 { self.view().len }
    pub fn is_empty(&self) -> bool { false }
    pub fn is_clipped(&self) -> bool { !matches!(self, Self::Full(_)) }
    pub fn at(&mut self, index: u32) -> Option<InBoundsMut32<T>> { self.view().at(index) }
}

pub struct GridStrideRuns32<'a, T, const N: usize> {
    pub(crate) slice: &'a mut DisjointSlice<T, LinearTiles<N>>,
    pub(crate) next: u64,
    pub(crate) period: u64,
}

impl<T, const N: usize> GridStrideRuns32<T, N> {
    pub fn next_run(&mut self) -> Option<ThreadRunMut32<T, N>> {
        let run = self.slice.run(self.next as usize)?;
        self.next += self.period;
        Some(run)
    }

    pub const fn period(&self) -> u64 { self.period }
}

#[transparent]
pub struct StaticTileMut32<T, const R: usize, const C: usize, const STRIDE: usize>(
    pub(crate) *mut T,
);

impl<T, const R: usize, const C: usize, const STRIDE: usize> StaticTileMut32<T, R, C, STRIDE> {
    pub fn at(&mut self, row: LocalIndex32<R>, col: LocalIndex32<C>) -> InBoundsMut32<T> {
        InBoundsMut32::at(self.0, row.0 as usize * STRIDE + col.0 as usize)
    }

    pub fn at_const<const ROW: u32, const COL: u32>(&mut self) -> InBoundsMut32<T> {
        self.at(LocalIndex32::constant::<ROW>(), LocalIndex32::constant::<COL>())
    }

    pub const fn rows(&self) -> u32 { R as u32 }
    pub const fn cols(&self) -> u32 { C as u32 }
}

pub struct RuntimeTileMut32<T, const R: usize, const C: usize> {
    pub(crate) corner: *mut T,
    pub(crate) stride: u32,
}

impl<T, const R: usize, const C: usize> RuntimeTileMut32<T, R, C> {
    pub fn at(&mut self, row: LocalIndex32<R>, col: LocalIndex32<C>) -> InBoundsMut32<T> {
        InBoundsMut32::at(self.corner, row.0 as usize * self.stride as usize + col.0 as usize)
    }

    pub fn at_const<const ROW: u32, const COL: u32>(&mut self) -> InBoundsMut32<T> {
        self.at(LocalIndex32::constant::<ROW>(), LocalIndex32::constant::<COL>())
    }

    pub const fn rows(&self) -> u32 { R as u32 }
    pub const fn cols(&self) -> u32 { C as u32 }
    pub const fn stride(&self) -> u32 { self.stride }
}
