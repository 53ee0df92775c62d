//! Thread and block indices, block barriers and memory fences.

use core::gpu::{barrier, thread, warp};

pub use barrier::{fence_device as device_fence, fence_system as system_fence, sync_threads};
pub use thread::{block_dim_x, block_dim_y, block_dim_z, block_idx_x, block_idx_y, block_idx_z};
pub use thread::{grid_dim_x, grid_dim_y, grid_dim_z, thread_idx_x, thread_idx_y, thread_idx_z};
pub use thread::nanosleep;

/// Despite its name, Rust-CUDA's `grid_fence` orders memory only within a block.
pub use barrier::fence_block as grid_fence;

macro_rules! vectors {
    ($($name:ident: $x:ident $y:ident $z:ident;)*) => {$(
        pub fn $name() -> glam::UVec3 { glam::UVec3 { x: $x(), y: $y(), z: $z() } }
    )*};
}

vectors! {
    thread_idx: thread_idx_x thread_idx_y thread_idx_z;
    block_idx: block_idx_x block_idx_y block_idx_z;
    block_dim: block_dim_x block_dim_y block_dim_z;
    grid_dim: grid_dim_x grid_dim_y grid_dim_z;
    index_3d: index_1d row layer;
}

pub fn index_1d() -> u32 { block_idx_x() * block_dim_x() + thread_idx_x() }
fn row() -> u32 { block_idx_y() * block_dim_y() + thread_idx_y() }
fn layer() -> u32 { block_idx_z() * block_dim_z() + thread_idx_z() }
pub fn index_2d() -> glam::UVec2 { glam::UVec2 { x: index_1d(), y: row() } }

/// The thread's linear index over the three grid and the three block dimensions.
pub fn index() -> u32 {
    let block = (block_idx_z() * grid_dim_y() + block_idx_y()) * grid_dim_x() + block_idx_x();
    block * (block_dim_x() * block_dim_y() * block_dim_z()) + thread::thread_rank()
}

pub fn first() -> bool {
    block_idx_x() | block_idx_y() | block_idx_z() == 0 && thread::thread_rank() == 0
}

pub fn warp_size() -> u32 { warp::WARP_SIZE }
pub fn sync_threads_count(vote: u32) -> u32 { barrier::sync_threads_count(vote != 0) }
pub fn sync_threads_and(vote: u32) -> u32 { barrier::sync_threads_and(vote != 0) as u32 }
pub fn sync_threads_or(vote: u32) -> u32 { barrier::sync_threads_or(vote != 0) as u32 }
