//! Chunks and windows. All use one iterator, which counts through the pieces that a `Cut` locates.

use super::{from_raw_parts, from_raw_parts_mut};
use crate::builtin::{exact_add, exact_mul, exact_sub, offset, unchecked_rem};
use crate::gpu::integer::min;
use crate::iter::FusedIterator;

pub type Windows<'a, T> = Pieces<&'a [T], Sliding>;
pub type Chunks<'a, T> = Pieces<&'a [T], Ragged>;
pub type ChunksMut<'a, T> = Pieces<&'a mut [T], Ragged>;
pub type ChunksExact<'a, T> = Pieces<&'a [T], Exact>;
pub type ChunksExactMut<'a, T> = Pieces<&'a mut [T], Exact>;
pub type RChunks<'a, T> = Pieces<&'a [T], FromEnd<Ragged>>;
pub type RChunksMut<'a, T> = Pieces<&'a mut [T], FromEnd<Ragged>>;
pub type RChunksExact<'a, T> = Pieces<&'a [T], FromEnd<Exact>>;
pub type RChunksExactMut<'a, T> = Pieces<&'a mut [T], FromEnd<Exact>>;
pub type ArrayWindows<'a, T, const N: usize> = Pieces<AsArrays<'a, T, N>, Sliding>;

/// A shared or a mutable slice, from which pieces are taken without borrowing it.
pub trait Whole {
    type Piece;
    fn size(whole: &Self) -> usize;
    unsafe fn piece(whole: &Self, start: usize, len: usize) -> Self::Piece;
}

impl<'a, T> Whole for &'a [T] {
    type Piece = &'a [T];
    fn size(whole: &Self) -> usize { (**whole).len() }

    unsafe fn piece(whole: &Self, start: usize, len: usize) -> &'a [T] {
        from_raw_parts(offset((**whole).as_ptr(), start), len)
    }
}

impl<'a, T> Whole for &'a mut [T] {
    type Piece = &'a mut [T];
    fn size(whole: &Self) -> usize { (**whole).len() }

    unsafe fn piece(whole: &Self, start: usize, len: usize) -> &'a mut [T] {
        let slice: &mut [T] = crate::builtin::read(whole as *const Self);
        from_raw_parts_mut(offset(slice.as_mut_ptr(), start), len)
    }
}

pub struct AsArrays<'a, T, const N: usize>(pub(super) &'a [T]);

impl<T, const N: usize> Clone for AsArrays<'_, T, N> {
    fn clone(&self) -> Self { AsArrays(self.0) }
}

impl<'a, T, const N: usize> Whole for AsArrays<'a, T, N> {
    type Piece = &'a [T; N];
    fn size(whole: &Self) -> usize { whole.0.len() }

    unsafe fn piece(whole: &Self, start: usize, _len: usize) -> &'a [T; N] {
        &*(offset(whole.0.as_ptr(), start) as *const [T; N])
    }
}

/// How `total` elements divide into pieces of `size`.
pub trait Cut {
    /// Panics if `size` is zero.
    fn count(total: usize, size: usize) -> usize;

    /// The start and length of a piece.
    unsafe fn locate(total: usize, size: usize, index: usize) -> (usize, usize);
}

pub struct Sliding;
pub struct Ragged;
pub struct Exact;
pub struct FromEnd<C>(C);

impl Cut for Sliding {
    fn count(total: usize, size: usize) -> usize {
        assert!(size != 0, "window size must be non-zero");
        if total < size { 0 } else { unsafe { exact_sub(total, size - 1) } }
    }

    unsafe fn locate(_total: usize, size: usize, index: usize) -> (usize, usize) { (index, size) }
}

impl Cut for Exact {
    fn count(total: usize, size: usize) -> usize {
        assert!(size != 0, "chunk size must be non-zero");
        unsafe { crate::builtin::unchecked_div(total, size) }
    }

    unsafe fn locate(_total: usize, size: usize, index: usize) -> (usize, usize) {
        (exact_mul(index, size), size)
    }
}

impl Cut for Ragged {
    fn count(total: usize, size: usize) -> usize {
        Exact::count(total, size) + (unsafe { unchecked_rem(total, size) } != 0) as usize
    }

    unsafe fn locate(total: usize, size: usize, index: usize) -> (usize, usize) {
        let start = exact_mul(index, size);
        (start, min(size, exact_sub(total, start)))
    }
}

impl<C: Cut> Cut for FromEnd<C> {
    fn count(total: usize, size: usize) -> usize { C::count(total, size) }

    unsafe fn locate(total: usize, size: usize, index: usize) -> (usize, usize) {
        let (start, len) = C::locate(total, size, index);
        (exact_sub(exact_sub(total, start), len), len)
    }
}

pub struct Pieces<S, C> {
    whole: S,
    size: usize,
    index: usize,
    end: usize,
}

impl<S: Whole, C: Cut> Pieces<S, C> {
    pub(super) fn new(whole: S, size: usize) -> Self {
        let end = C::count(S::size(&whole), size);
        Pieces { whole, size, index: 0, end }
    }

    unsafe fn piece(&self, index: usize) -> S::Piece {
        let (start, len) = C::locate(S::size(&self.whole), self.size, index);
        S::piece(&self.whole, start, len)
    }

    fn left_over(&self) -> usize { unsafe { unchecked_rem(S::size(&self.whole), self.size) } }
}

impl<S: Whole> Pieces<S, Exact> {
    pub fn into_remainder(self) -> S::Piece { self.remainder() }

    pub fn remainder(&self) -> S::Piece {
        let len = self.left_over();
        unsafe { S::piece(&self.whole, S::size(&self.whole) - len, len) }
    }
}

impl<S: Whole> Pieces<S, FromEnd<Exact>> {
    pub fn into_remainder(self) -> S::Piece { self.remainder() }
    pub fn remainder(&self) -> S::Piece { unsafe { S::piece(&self.whole, 0, self.left_over()) } }
}

impl<S: Clone, C> Clone for Pieces<S, C> {
    fn clone(&self) -> Self {
        Pieces { whole: S::clone(&self.whole), size: self.size, index: self.index, end: self.end }
    }
}

impl<S: Whole, C: Cut> Iterator for Pieces<S, C> {
    type Item = S::Piece;

    fn next(&mut self) -> Option<S::Piece> {
        if self.index < self.end {
            let index = self.index;
            self.index = unsafe { exact_add(index, 1) };
            Some(unsafe { self.piece(index) })
        } else {
            None
        }
    }

    const __INDEXED: bool = true;
    fn __len(&self) -> usize { unsafe { exact_sub(self.end, self.index) } }
    unsafe fn __at(&self, index: usize) -> S::Piece { self.piece(exact_add(self.index, index)) }
    unsafe fn __skip(&mut self, count: usize) { self.index = exact_add(self.index, count) }
    unsafe fn __keep(&mut self, count: usize) { self.end = exact_add(self.index, count) }
}

impl<S: Whole, C: Cut> DoubleEndedIterator for Pieces<S, C> {
    fn next_back(&mut self) -> Option<S::Piece> {
        if self.index < self.end {
            self.end = unsafe { exact_sub(self.end, 1) };
            Some(unsafe { self.piece(self.end) })
        } else {
            None
        }
    }
}

impl<S: Whole, C: Cut> ExactSizeIterator for Pieces<S, C> {}
impl<S: Whole, C: Cut> FusedIterator for Pieces<S, C> {}
