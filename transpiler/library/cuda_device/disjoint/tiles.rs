//! Slices in which each thread owns a run or a rectangle of elements, under one bounds check.

use core::mem::size_of;

use super::{DisjointSlice, SpaceLayout};
use crate::thread::{self, Index1D, ThreadCoord2D32, ThreadIndex32};
use crate::view::{
    GridStrideRuns32, InBoundsMut32, LinearTiles, RowMajorTiles, RuntimeRowMajorTiles,
    RuntimeTileMut32, RuntimeViewMut32, StaticTileMut32, StaticViewMut32, ThreadRunMut32,
};

const U32_COUNT: usize = 1 << 32;

impl<const N: usize> SpaceLayout for LinearTiles<N> { type Data = (); }

impl<const R: usize, const C: usize, const W: usize> SpaceLayout for RowMajorTiles<R, C, W> {
    type Data = ();
}

impl<const R: usize, const C: usize> SpaceLayout for RuntimeRowMajorTiles<R, C> { type Data = u32; }

impl<T> DisjointSlice<T, Index1D> {
    pub fn element_thread32(&mut self, thread: ThreadIndex32) -> Option<InBoundsMut32<T>> {
        Some(InBoundsMut32(self.element(thread.get() as usize)?))
    }
}

impl<T, const N: usize> DisjointSlice<T, LinearTiles<N>> {
    const IS_USABLE: bool = size_of::<T>() != 0 && 0 < N && N < U32_COUNT;

    pub fn tile_thread32(&mut self, thread: ThreadIndex32) -> Option<StaticViewMut32<T, N>> {
        let start = thread.get() as usize * N;
        if Self::IS_USABLE && start + N <= self.len().min(U32_COUNT) {
            Some(StaticViewMut32(unsafe { self.as_mut_ptr().add(start) }))
        } else {
            None
        }
    }

    pub fn thread_run32(&mut self, thread: ThreadIndex32) -> Option<ThreadRunMut32<T, N>> {
        self.run(thread.get() as usize)
    }

    pub fn grid_stride_runs32(&mut self, thread: ThreadIndex32) -> GridStrideRuns32<T, N> {
        let period = thread::gridDim_x() as u64 * thread::blockDim_x() as u64;
        GridStrideRuns32 { slice: self, next: thread.get() as u64, period }
    }

    /// Returns the run with index `number`, cut short at the end of the slice.
    pub(crate) fn run(&mut self, number: usize) -> Option<ThreadRunMut32<T, N>> {
        let (start, end) = (number * N, self.len().min(U32_COUNT));
        if !Self::IS_USABLE || number >= U32_COUNT || start >= end {
            return None;
        }
        let first = unsafe { self.as_mut_ptr().add(start) };
        Some(if end - start >= N {
            ThreadRunMut32::Full(StaticViewMut32(first))
        } else {
            ThreadRunMut32::Clipped(RuntimeViewMut32 { first, len: (end - start) as u32 })
        })
    }
}

impl<T, Space: SpaceLayout> DisjointSlice<T, Space> {
    /// Returns the offset of a thread's rectangle, if it lies entirely within the rows and the
    /// slice.
    fn corner<const R: usize, const C: usize>(
        &mut self,
        thread: ThreadCoord2D32,
        width: usize,
    ) -> Option<*mut T> {
        let is_usable = size_of::<T>() != 0 && 0 < R && R < U32_COUNT && 0 < C && C < U32_COUNT;
        let (top, left) = (thread.row() as usize * R, thread.col() as usize * C);
        let (bottom, right) = (top + R, left + C);
        let is_within_rows = right <= width && width < U32_COUNT && bottom <= U32_COUNT;
        if is_usable && is_within_rows && (bottom - 1) * width + right <= self.len() {
            Some(unsafe { self.as_mut_ptr().add(top * width + left) })
        } else {
            None
        }
    }
}

impl<T, const R: usize, const C: usize, const W: usize> DisjointSlice<T, RowMajorTiles<R, C, W>> {
    pub fn tile_2d32(&mut self, thread: ThreadCoord2D32) -> Option<StaticTileMut32<T, R, C, W>> {
        Some(StaticTileMut32(self.corner::<R, C>(thread, W)?))
    }
}

impl<T, const R: usize, const C: usize> DisjointSlice<T, RuntimeRowMajorTiles<R, C>> {
    pub fn tile_2d32_rt(&mut self, thread: ThreadCoord2D32) -> Option<RuntimeTileMut32<T, R, C>> {
        let stride = self.width;
        Some(RuntimeTileMut32 { corner: self.corner::<R, C>(thread, stride as usize)?, stride })
    }
}
