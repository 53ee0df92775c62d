//! What `use cutile::core::*` brings in.

mod elements;
mod elementwise;
mod mapped;
mod markers;
mod partitions;
mod pointers;
mod shapes;
mod tensors;
mod tiles;

pub use crate::{const_array, const_shape, cuda_tile_assert, cuda_tile_print};
pub use elements::*;
pub use elementwise::*;
pub use mapped::*;
pub use markers::*;
pub use partitions::*;
pub use pointers::*;
pub use shapes::*;
pub use tensors::*;
pub use tiles::*;
