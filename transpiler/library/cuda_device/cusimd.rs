//! A few values that stay in registers together.

use core::ops::Index;

pub trait SimdElement: Copy {}

impl<T: core::builtin::Number> SimdElement for T {}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct CuSimd<T, const N: usize> {
    data: [T; N],
}

impl<T: SimdElement, const N: usize> CuSimd<T, N> {
    pub const fn new(data: [T; N]) -> Self { CuSimd { data } }
    pub const fn to_array(self) -> [T; N] { self.data }
    pub fn at(&self, index: usize) -> T { self[index] }
    pub const fn get<const I: usize>(&self) -> T { self.data[I] }
    pub const fn len(&self) -> usize { N }
    pub const fn is_empty(&self) -> bool { N == 0 }

    pub const fn x(&self) -> T { self.get::<0>() }
    pub const fn y(&self) -> T { self.get::<1>() }
}

impl<T: SimdElement> CuSimd<T, 2> {
    pub const fn xy(self) -> (T, T) { (self.x(), self.y()) }
}

impl<T: SimdElement> CuSimd<T, 4> {
    pub const fn z(&self) -> T { self.get::<2>() }
    pub const fn w(&self) -> T { self.get::<3>() }
    pub const fn xyzw(self) -> (T, T, T, T) { (self.x(), self.y(), self.z(), self.w()) }
    pub const fn lo(&self) -> CuSimd<T, 2> { CuSimd::new([self.x(), self.y()]) }
    pub const fn hi(&self) -> CuSimd<T, 2> { CuSimd::new([self.z(), self.w()]) }
}

impl<T, const N: usize> Index<usize> for CuSimd<T, N> {
    type Output = T;

    fn index(&self, index: usize) -> &T { &self.data[index] }
}

impl<T: SimdElement + Default, const N: usize> Default for CuSimd<T, N> {
    fn default() -> Self { Self::new([T::default(); N]) }
}

pub type Float2 = CuSimd<f32, 2>;
pub type Float4 = CuSimd<f32, 4>;
pub type Double2 = CuSimd<f64, 2>;
pub type Int2 = CuSimd<i32, 2>;
pub type Int4 = CuSimd<i32, 4>;
pub type Uint2 = CuSimd<u32, 2>;
pub type Uint4 = CuSimd<u32, 4>;
pub type TmemRegs4 = CuSimd<f32, 4>;
pub type TmemRegs8 = CuSimd<f32, 8>;
pub type TmemRegs16 = CuSimd<f32, 16>;
pub type TmemRegs32 = CuSimd<f32, 32>;
