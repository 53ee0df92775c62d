//! The indices of `core::arch::nvptx` as older toolchains had them.

use super::thread;

macro_rules! signed {
    ($($name:ident $unsigned:ident)*) => {$(
        pub unsafe fn $name() -> i32 { thread::$unsigned() as i32 }
    )*};
}

signed! {
    _thread_idx_x thread_idx_x _thread_idx_y thread_idx_y _thread_idx_z thread_idx_z
    _block_idx_x block_idx_x _block_idx_y block_idx_y _block_idx_z block_idx_z
    _block_dim_x block_dim_x _block_dim_y block_dim_y _block_dim_z block_dim_z
    _grid_dim_x grid_dim_x _grid_dim_y grid_dim_y _grid_dim_z grid_dim_z
}
