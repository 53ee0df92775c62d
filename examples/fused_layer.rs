//! A bias and a SiLU in one pass over memory, and their gradient in another.

use core::arch::nvptx::{_block_dim_x, _block_idx_x, _thread_idx_x};
use half::bf16;

/// A type that numbers are stored in. The arithmetic is always in `f32`.
pub trait Stored: Copy {
    fn load(self) -> f32;
    fn store(value: f32) -> Self;
}

impl Stored for f32 {
    fn load(self) -> f32 {
        self
    }
    fn store(value: f32) -> Self {
        value
    }
}

impl Stored for bf16 {
    fn load(self) -> f32 {
        self.to_f32()
    }
    fn store(value: f32) -> Self {
        bf16::from_f32(value)
    }
}

fn index() -> usize {
    unsafe { _block_idx_x() as usize * _block_dim_x() as usize + _thread_idx_x() as usize }
}

fn sigmoid(z: f32) -> f32 {
    1.0 / (1.0 + (-z).exp())
}

#[kernel]
pub fn bias_silu<T: Stored>(x: &[T], bias: &[T], y: &mut [T]) {
    let i = index();
    if i < y.len() {
        let z = x[i].load() + bias[i % bias.len()].load();
        y[i] = T::store(z * sigmoid(z));
    }
}

#[kernel]
pub fn bias_silu_backward<T: Stored>(x: &[T], bias: &[T], dy: &[T], dx: &mut [T]) {
    let i = index();
    if i < dx.len() {
        let z = x[i].load() + bias[i % bias.len()].load();
        let s = sigmoid(z);
        dx[i] = T::store(dy[i].load() * s * (1.0 + z * (1.0 - s)));
    }
}
