//! Conversions of whole slices, between the 16-bit floats and their bits or wider floats.

use core::slice::{from_raw_parts, from_raw_parts_mut};

pub trait HalfFloatSliceExt {
    fn reinterpret_cast(&self) -> &[u16];
    fn reinterpret_cast_mut(&mut self) -> &mut [u16];
    fn convert_from_f32_slice(&mut self, from: &[f32]);
    fn convert_from_f64_slice(&mut self, from: &[f64]);
    fn convert_to_f32_slice(&self, to: &mut [f32]);
    fn convert_to_f64_slice(&self, to: &mut [f64]);
}

pub trait HalfBitsSliceExt {
    fn reinterpret_cast<H: Format>(&self) -> &[H];
    fn reinterpret_cast_mut<H: Format>(&mut self) -> &mut [H];
}

/// `f16` or `bf16`.
pub trait Format {}

fn convert<A: Copy, B>(from: &[A], to: &mut [B], cast: impl Fn(A) -> B) {
    assert!(from.len() == to.len(), "the two slices must have the same length");
    for index in 0..from.len() {
        to[index] = cast(from[index]);
    }
}

macro_rules! formats {
    ($($T:ident)*) => {$(
        impl Format for $T {}

        impl HalfFloatSliceExt for [$T] {
            fn reinterpret_cast(&self) -> &[u16] {
                unsafe { from_raw_parts(self.as_ptr().cast(), self.len()) }
            }
            fn reinterpret_cast_mut(&mut self) -> &mut [u16] {
                unsafe { from_raw_parts_mut(self.as_mut_ptr().cast(), self.len()) }
            }
            fn convert_from_f32_slice(&mut self, from: &[f32]) { convert(from, self, |x| x as $T) }
            fn convert_from_f64_slice(&mut self, from: &[f64]) { convert(from, self, |x| x as $T) }
            fn convert_to_f32_slice(&self, to: &mut [f32]) { convert(self, to, |x| x as f32) }
            fn convert_to_f64_slice(&self, to: &mut [f64]) { convert(self, to, |x| x as f64) }
        }
    )*};
}

formats!(f16 bf16);

impl HalfBitsSliceExt for [u16] {
    fn reinterpret_cast<H: Format>(&self) -> &[H] {
        unsafe { from_raw_parts(self.as_ptr().cast(), self.len()) }
    }
    fn reinterpret_cast_mut<H: Format>(&mut self) -> &mut [H] {
        unsafe { from_raw_parts_mut(self.as_mut_ptr().cast(), self.len()) }
    }
}
