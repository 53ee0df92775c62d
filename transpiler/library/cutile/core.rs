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

pub use crate::legacy::{load_from_view, load_from_view_mut, store_to_view_mut};
pub use crate::legacy::{make_partition_view_mut_padded, make_partition_view_padded};
pub use crate::legacy::{check_partition_access, fma_op, load_from_view_latency};
pub use crate::legacy::make_partition_view_permuted;
pub use tensors::{load_tile_like as load_tile_like_1d, load_tile_like as load_tile_like_2d};
