//! The `bytemuck_derive` crate. `expand/derive_bytes.py` implements its derives.

#[macro_export] macro_rules! AnyBitPattern { () => {}; }
#[macro_export] macro_rules! ByteEq { () => {}; }
#[macro_export] macro_rules! ByteHash { () => {}; }
#[macro_export] macro_rules! CheckedBitPattern { () => {}; }
#[macro_export] macro_rules! Contiguous { () => {}; }
#[macro_export] macro_rules! NoUninit { () => {}; }
#[macro_export] macro_rules! Pod { () => {}; }
#[macro_export] macro_rules! TransparentWrapper { () => {}; }
#[macro_export] macro_rules! Zeroable { () => {}; }

// A derived impl states its requirements as bounds, so an unsound one fails where it is used.

/// The number of bytes in a type that belong to no field.
pub struct PaddingBytes<const N: usize>;

pub trait IsZero {}
impl IsZero for PaddingBytes<0> {}

/// Nothing implements this. It is required of a type whose `repr` leaves its layout open.
pub trait HasSuitableRepr {}
