//! Types that can be lent to a kernel, and shared memory.

pub mod adapter;
pub mod aliasing;
mod buffer;
pub mod shared;

pub mod exchange {
    pub mod buffer {
        pub use crate::utils::buffer::{CudaExchangeBuffer, CudaExchangeItem};
    }
}
