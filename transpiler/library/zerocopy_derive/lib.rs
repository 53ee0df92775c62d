//! The `zerocopy-derive` crate. `expand/derive_bytes.py` implements its derives.

#[macro_export] macro_rules! AsBytes { () => {}; }
#[macro_export] macro_rules! ByteEq { () => {}; }
#[macro_export] macro_rules! ByteHash { () => {}; }
#[macro_export] macro_rules! FromBytes { () => {}; }
#[macro_export] macro_rules! FromZeroes { () => {}; }
#[macro_export] macro_rules! FromZeros { () => {}; }
#[macro_export] macro_rules! Immutable { () => {}; }
#[macro_export] macro_rules! IntoBytes { () => {}; }
#[macro_export] macro_rules! KnownLayout { () => {}; }
#[macro_export] macro_rules! SplitAt { () => {}; }
#[macro_export] macro_rules! TryFromBytes { () => {}; }
#[macro_export] macro_rules! Unaligned { () => {}; }
