//! Shapes, permutations and strides as values, and indices of tiles.

use crate::raw::{Axes, tile_axes, tile_extents, tile_permuted, tile_rank};
use ::core::ops::{Index, Range};

macro_rules! lists {
    ($($name:ident)*) => {$(
        /// In a struct literal, `{ dims: &[..] }` supplies the extents that are -1 in `S`.
        #[from_dims]
        #[derive(Clone, Copy)]
        pub struct $name<const S: [i32]>(pub(crate) Axes);

        impl<const S: [i32]> $name<S> {
            pub fn from_dims(dims: &[i32]) -> Self { Self(tile_extents::<S>(dims)) }
        }

        impl<const S: [i32]> Index<usize> for $name<S> {
            type Output = i32;

            fn index(&self, axis: usize) -> &i32 {
                ::core::builtin::check_index(axis, tile_rank::<S>() as usize);
                &self.0[axis]
            }
        }
    )*};
}

lists! { Shape Array }

pub fn get_shape_dim<const S: [i32]>(shape: Shape<S>, axis: i32) -> i32 { shape[axis as usize] }

pub fn permute_array<const N: usize, const I: [i32]>(values: [i32; N], _: Array<I>) -> [i32; N] {
    tile_permuted::<I, _>(values)
}

/// A shape, with the array that has a number for each of its axes.
pub trait Ranked {
    type Numbers;

    fn numbers(axes: Axes) -> Self::Numbers;
}

macro_rules! ranks {
    ($($rank:literal: $($A:ident $axis:literal)*;)*) => {$(
        impl<$(const $A: i32),*> Ranked for Shape<{ [$($A),*] }> {
            type Numbers = [i32; $rank];

            fn numbers(axes: Axes) -> [i32; $rank] { [$(axes[$axis]),*] }
        }
    )*};
}

ranks! {
    1: A 0;
    2: A 0 B 1;
    3: A 0 B 1 C 2;
    4: A 0 B 1 C 2 D 3;
    5: A 0 B 1 C 2 D 3 E 4;
    6: A 0 B 1 C 2 D 3 E 4 F 5;
}

/// The index of a tile of shape `S`.
pub trait TileIndex {
    fn axes<const S: [i32]>(self) -> Axes;
}

impl<const N: usize> TileIndex for [i32; N] {
    fn axes<const S: [i32]>(self) -> Axes { tile_axes::<S, N>(self) }
}

pub type Coord2 = [i32; 2];
pub type Coord3 = [i32; 3];

pub trait CoordTuple {
    type Coord;

    fn to_coord(self) -> Self::Coord;
}

impl CoordTuple for (i32, i32) {
    type Coord = Coord2;

    fn to_coord(self) -> Coord2 { [self.0, self.1] }
}

impl CoordTuple for (i32, i32, i32) {
    type Coord = Coord3;

    fn to_coord(self) -> Coord3 { [self.0, self.1, self.2] }
}

pub fn coord<C: CoordTuple>(index: C) -> C::Coord { index.to_coord() }

/// A count of tiles, which a loop can run over.
#[derive(Clone, Copy)]
pub struct Dim(i32);

impl Dim {
    pub fn new(size: i32) -> Dim { Dim(size) }
    pub fn value(self) -> i32 { self.0 }
}

pub trait IntoDim {
    fn into_dim(self) -> Dim;
}

impl IntoDim for Dim {
    fn into_dim(self) -> Dim { self }
}

impl IntoDim for i32 {
    fn into_dim(self) -> Dim { Dim(self) }
}

impl IntoIterator for Dim {
    type Item = i32;
    type IntoIter = Range<i32>;

    fn into_iter(self) -> Range<i32> { 0..self.0 }
}
