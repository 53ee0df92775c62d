//! Offsets into shared memory that spread a column over its banks.

pub const BANKS: usize = 32;
pub const BANK_WIDTH_BYTES: usize = 4;
pub const WARP_LANES: usize = 32;

/// XORs the `B` bits at position `S` into the `B` bits at position `M`.
pub struct Swizzle<const B: usize, const M: usize, const S: usize>;

impl<const B: usize, const M: usize, const S: usize> Swizzle<B, M, S> {
    pub const BITS: usize = B;
    pub const SPREAD: usize = 1 << B;

    pub const fn apply(offset: usize) -> usize {
        const { assert!(M + B <= S, "the two fields of a swizzle must not overlap") };
        offset ^ ((offset >> S) % Self::SPREAD) << M
    }

    pub const fn undo(offset: usize) -> usize { Self::apply(offset) }
}

pub const fn bank_of(offset: usize, element_size: usize) -> usize {
    offset * element_size / BANK_WIDTH_BYTES % BANKS
}

/// The degree of the worst bank conflict: how many lanes access the busiest bank.
pub const fn conflict_degree(offsets: &[usize; WARP_LANES], element_size: usize) -> usize {
    let hits = |bank| offsets.iter().filter(|at| bank_of(**at, element_size) == bank).count();
    (0..BANKS).map(hits).fold(0, usize::max)
}

pub const fn banks_used(offsets: &[usize; WARP_LANES], element_size: usize) -> usize {
    let banks = offsets.iter().fold(0u32, |banks, at| banks | 1 << bank_of(*at, element_size));
    banks.count_ones() as usize
}

pub const fn column_offsets(row_stride: usize, col: usize) -> [usize; WARP_LANES] {
    core::array::from_fn(|lane| lane * row_stride + col)
}

pub const fn row_offsets(row: usize, row_stride: usize) -> [usize; WARP_LANES] {
    core::array::from_fn(|lane| row * row_stride + lane)
}
