//! The paths under which RingKernel's code generator exports its device API.

pub use ringkernel::dsl;
pub use ringkernel::dsl::{GridPos, SharedArray, SharedTile};

pub mod shared {
    pub use ringkernel::dsl::{SharedArray, SharedTile};
}

pub mod stencil {
    pub use ringkernel::dsl::GridPos;
}
