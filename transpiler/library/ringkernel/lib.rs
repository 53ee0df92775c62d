//! The device API of RingKernel's kernels, and the loop that runs a ring kernel's handler.

pub mod dsl;
pub mod ring;

pub mod prelude {
    pub use crate::dsl::*;
}
