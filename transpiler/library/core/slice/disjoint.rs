//! The overlap check of `get_disjoint_mut`.

use super::SliceIndex;
use crate::ops::{Range, RangeInclusive};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GetDisjointMutError {
    IndexOutOfBounds,
    OverlappingIndices,
}

pub trait Extent {
    /// The positions covered, or None if the start is after the end as written.
    fn extent(index: &Self) -> Option<Range<usize>>;
}

impl Extent for usize {
    fn extent(index: &usize) -> Option<Range<usize>> { Some(*index..*index + 1) }
}

impl Extent for Range<usize> {
    fn extent(index: &Self) -> Option<Range<usize>> { Some(index.start..index.end) }
}

impl Extent for RangeInclusive<usize> {
    fn extent(index: &Self) -> Option<Range<usize>> {
        if index.start <= index.end { Some(index.start..index.end + 1) } else { None }
    }
}

pub fn check<T, I>(indices: &[I], len: usize) -> Result<(), GetDisjointMutError>
where I: Extent + SliceIndex<[T]> {
    for (position, index) in indices.iter().enumerate() {
        let Some(a) = I::extent(index).filter(|_| I::fits(index, len)) else {
            return Err(GetDisjointMutError::IndexOutOfBounds);
        };
        for earlier in indices.iter().take(position) {
            if I::extent(earlier).is_some_and(|b| a.start < b.end && b.start < a.end) {
                return Err(GetDisjointMutError::OverlappingIndices);
            }
        }
    }
    Ok(())
}
