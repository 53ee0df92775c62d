//! Indices, barriers and clocks. RingKernel's indices are signed.

use core::gpu::{barrier, thread};

pub fn thread_idx_x() -> i32 { thread::thread_idx_x() as i32 }
pub fn thread_idx_y() -> i32 { thread::thread_idx_y() as i32 }
pub fn thread_idx_z() -> i32 { thread::thread_idx_z() as i32 }
pub fn block_idx_x() -> i32 { thread::block_idx_x() as i32 }
pub fn block_idx_y() -> i32 { thread::block_idx_y() as i32 }
pub fn block_idx_z() -> i32 { thread::block_idx_z() as i32 }
pub fn block_dim_x() -> i32 { thread::block_dim_x() as i32 }
pub fn block_dim_y() -> i32 { thread::block_dim_y() as i32 }
pub fn block_dim_z() -> i32 { thread::block_dim_z() as i32 }
pub fn grid_dim_x() -> i32 { thread::grid_dim_x() as i32 }
pub fn grid_dim_y() -> i32 { thread::grid_dim_y() as i32 }
pub fn grid_dim_z() -> i32 { thread::grid_dim_z() as i32 }
pub fn global_thread_id_x() -> i32 { block_idx_x() * block_dim_x() + thread_idx_x() }
pub fn global_thread_id_y() -> i32 { block_idx_y() * block_dim_y() + thread_idx_y() }
pub fn global_thread_id_z() -> i32 { block_idx_z() * block_dim_z() + thread_idx_z() }
pub fn warp_size() -> i32 { 32 }
pub fn lane_id() -> i32 { (thread::thread_rank() % 32) as i32 }
pub fn warp_id() -> i32 { (thread::thread_rank() / 32) as i32 }

pub fn sync_threads() { barrier::sync_threads() }
pub fn sync_threads_count(vote: bool) -> i32 { barrier::sync_threads_count(vote) as i32 }
pub fn sync_threads_and(vote: bool) -> i32 { barrier::sync_threads_and(vote) as i32 }
pub fn sync_threads_or(vote: bool) -> i32 { barrier::sync_threads_or(vote) as i32 }
pub fn thread_fence() { barrier::fence_device() }
pub fn thread_fence_block() { barrier::fence_block() }
pub fn thread_fence_system() { barrier::fence_system() }

pub fn clock() -> u32 { thread::clock() }
pub fn clock64() -> u64 { thread::clock64() }
pub fn nanosleep(nanoseconds: u32) { thread::nanosleep(nanoseconds) }
