//! Values that are the same in every thread of a launch.

use crate::thread;

#[derive(Clone, Copy, Debug)]
#[transparent]
pub struct Uniform<T> {
    value: T,
}

impl<T> Uniform<T> {
    pub const unsafe fn new_unchecked(value: T) -> Self { Uniform { value } }
    pub const fn get(&self) -> T where T: Copy { self.value }
}

const fn of(value: u32) -> Uniform<u32> { Uniform { value } }

impl Uniform<u32> {
    pub fn wrapping_add(self, other: Self) -> Self { of(self.value + other.value) }
    pub fn wrapping_sub(self, other: Self) -> Self { of(self.value - other.value) }
    pub fn wrapping_mul(self, other: Self) -> Self { of(self.value * other.value) }
    pub fn saturating_add(self, other: Self) -> Self { of(self.value.saturating_add(other.value)) }
    pub fn saturating_sub(self, other: Self) -> Self { of(self.value.saturating_sub(other.value)) }
    pub fn min(self, other: Self) -> Self { of(self.value.min(other.value)) }
    pub fn max(self, other: Self) -> Self { of(self.value.max(other.value)) }
    pub const fn wrapping_add_const<const C: u32>(self) -> Self { of(self.value + C) }
    pub const fn wrapping_mul_const<const C: u32>(self) -> Self { of(self.value * C) }
}

pub fn block_dim_x() -> Uniform<u32> { of(thread::blockDim_x()) }
pub fn block_dim_y() -> Uniform<u32> { of(thread::blockDim_y()) }
pub fn block_dim_z() -> Uniform<u32> { of(thread::blockDim_z()) }
pub fn grid_dim_x() -> Uniform<u32> { of(thread::gridDim_x()) }
pub fn grid_dim_y() -> Uniform<u32> { of(thread::gridDim_y()) }
pub fn grid_dim_z() -> Uniform<u32> { of(thread::gridDim_z()) }
