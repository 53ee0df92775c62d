//! Block barriers and memory fences.

#[cuda("__syncthreads()", sync)] pub fn sync_threads();
#[cuda("__syncthreads_count({0})", sync)] pub fn sync_threads_count(vote: bool) -> u32;
#[cuda("__syncthreads_and({0})", sync)] pub fn sync_threads_and(vote: bool) -> bool;
#[cuda("__syncthreads_or({0})", sync)] pub fn sync_threads_or(vote: bool) -> bool;

/// Waits for every thread of the grid. A kernel that reaches it is launched cooperatively.
#[cuda("rs::sync_grid()", sync)] pub fn sync_grid();

#[cuda("__threadfence_block()", atomic)] pub fn fence_block();
#[cuda("__threadfence()", atomic)] pub fn fence_device();
#[cuda("__threadfence_system()", atomic)] pub fn fence_system();

/// Keeps the compiler, but not the hardware, from moving memory accesses across it.
#[cuda("rs::compiler_fence()", atomic)] pub fn compiler_fence();
