//! Thread indices, clocks and traps.

#[cuda("threadIdx.x", pure)] pub fn thread_idx_x() -> u32;
#[cuda("threadIdx.y", pure)] pub fn thread_idx_y() -> u32;
#[cuda("threadIdx.z", pure)] pub fn thread_idx_z() -> u32;
#[cuda("blockIdx.x", pure)] pub fn block_idx_x() -> u32;
#[cuda("blockIdx.y", pure)] pub fn block_idx_y() -> u32;
#[cuda("blockIdx.z", pure)] pub fn block_idx_z() -> u32;
#[cuda("blockDim.x", pure)] pub fn block_dim_x() -> u32;
#[cuda("blockDim.y", pure)] pub fn block_dim_y() -> u32;
#[cuda("blockDim.z", pure)] pub fn block_dim_z() -> u32;
#[cuda("gridDim.x", pure)] pub fn grid_dim_x() -> u32;
#[cuda("gridDim.y", pure)] pub fn grid_dim_y() -> u32;
#[cuda("gridDim.z", pure)] pub fn grid_dim_z() -> u32;

#[cuda("clock()", writes)] pub fn clock() -> u32;
#[cuda("clock64()", writes)] pub fn clock64() -> u64;

/// Marked `atomic`, because a thread sleeps to wait for others and must then see their writes.
#[cuda("__nanosleep({0})", atomic)] pub fn nanosleep(nanoseconds: u32);

/// The thread's number within its block, which decides its warp and lane.
pub fn thread_rank() -> u32 {
    (thread_idx_z() * block_dim_y() + thread_idx_y()) * block_dim_x() + thread_idx_x()
}

/// Panics, because the trap instruction would ruin the CUDA context and name no line.
pub fn trap() -> ! { panic!("trap") }
