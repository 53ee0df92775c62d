//! A block's shared memory. Each `new` in the source has its own, which starts undefined.
//! Any integer may be an index, and is checked; a negative one is reported as a `usize`.

use core::builtin::{Int, shared};
use core::ops::{Index, IndexMut};

#[transparent]
pub struct SharedArray<T, const N: usize>(*mut [T; N]);

impl<T: Copy, const N: usize> SharedArray<T, N> {
    pub fn new() -> Self { SharedArray(shared::<[T; N]>()) }
    pub const fn size() -> usize { N }
    pub fn get<I: Int>(&self, index: I) -> T { unsafe { (*self.0)[index as usize] } }
    pub fn set<I: Int>(&self, index: I, value: T) { unsafe { (*self.0)[index as usize] = value } }
}

impl<T, const N: usize> Copy for SharedArray<T, N> {}

impl<T, const N: usize> Clone for SharedArray<T, N> {
    fn clone(&self) -> Self { *self }
}

impl<T: Copy, const N: usize> Default for SharedArray<T, N> {
    fn default() -> Self { Self::new() }
}

impl<T, I: Int, const N: usize> Index<I> for SharedArray<T, N> {
    type Output = T;
    fn index(&self, index: I) -> &T { unsafe { &(*self.0)[index as usize] } }
}

impl<T, I: Int, const N: usize> IndexMut<I> for SharedArray<T, N> {
    fn index_mut(&mut self, index: I) -> &mut T { unsafe { &mut (*self.0)[index as usize] } }
}

/// `H` rows of `W` elements.
#[transparent]
pub struct SharedTile<T, const W: usize, const H: usize>(*mut [[T; W]; H]);

impl<T: Copy, const W: usize, const H: usize> SharedTile<T, W, H> {
    pub fn new() -> Self { SharedTile(shared::<[[T; W]; H]>()) }
    pub const fn width() -> usize { W }
    pub const fn height() -> usize { H }
    pub const fn size() -> usize { W * H }

    pub fn get<X: Int, Y: Int>(&self, x: X, y: Y) -> T {
        unsafe { (*self.0)[y as usize][x as usize] }
    }

    pub fn set<X: Int, Y: Int>(&self, x: X, y: Y, value: T) {
        unsafe { (*self.0)[y as usize][x as usize] = value }
    }
}

impl<T: Copy, const W: usize, const H: usize> Default for SharedTile<T, W, H> {
    fn default() -> Self { Self::new() }
}
