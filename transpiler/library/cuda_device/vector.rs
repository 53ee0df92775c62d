//! Arrays aligned to their size, which one instruction loads or stores.

use core::slice;

pub unsafe trait Vector: Copy {
    type Elem: Copy;
    const LANES: usize;
}

macro_rules! vectors {
    ($($Name:ident = [$T:ident; $N:literal] in $bytes:literal;)*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq)]
        #[repr(C, align($bytes))]
        pub struct $Name(pub [$T; $N]);

        unsafe impl Vector for $Name {
            type Elem = $T;
            const LANES: usize = $N;
        }

        impl $Name {
            pub const fn new(lanes: [$T; $N]) -> Self { $Name(lanes) }
            pub const fn splat(lane: $T) -> Self { $Name([lane; $N]) }
            pub const fn to_array(self) -> [$T; $N] { self.0 }
            pub fn as_slice(&self) -> &[$T] { &self.0 }
            pub fn as_mut_slice(&mut self) -> &mut [$T] { &mut self.0 }
        }
    )*};
}

vectors! {
    F32x2 = [f32; 2] in 8;
    F32x4 = [f32; 4] in 16;
    F64x2 = [f64; 2] in 16;
    U16x4 = [u16; 4] in 8;
    U16x8 = [u16; 8] in 16;
    U32x2 = [u32; 2] in 8;
    U32x4 = [u32; 4] in 16;
}

/// Whether the slice is empty, or is aligned and holds whole vectors.
pub fn is_viewable<V: Vector>(items: &[V::Elem]) -> bool {
    const { assert!(size_of::<V>() == V::LANES * size_of::<V::Elem>(), "a vector has no padding") };
    let is_aligned = items.as_ptr() as usize % align_of::<V>() == 0;
    items.is_empty() || (is_aligned && items.len() % V::LANES == 0)
}

pub fn as_vectors<V: Vector>(items: &[V::Elem]) -> Option<&[V]> {
    let vectors = unsafe { slice::from_raw_parts(items.as_ptr().cast(), items.len() / V::LANES) };
    is_viewable::<V>(items).then_some(vectors)
}

pub fn as_vectors_mut<V: Vector>(items: &mut [V::Elem]) -> Option<&mut [V]> {
    let count = items.len() / V::LANES;
    let vectors = unsafe { slice::from_raw_parts_mut(items.as_mut_ptr().cast(), count) };
    is_viewable::<V>(items).then_some(vectors)
}
