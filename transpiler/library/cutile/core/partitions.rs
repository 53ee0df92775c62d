//! Tensors cut into tiles.

use super::{ElementType, Ranked, Shape, Tensor, Tile, TileIndex, Token};
use super::{dim_map, ordering, padding, scope, tma};
use crate::raw::*;
use ::core::builtin::same_type;

/// A tensor cut into tiles. Index 0 is tile `first` of the view, and indices must be below
/// `limits`.
pub struct Partition<E, const S: [i32]> {
    pub(crate) view: View<E>,
    pub(crate) padding: E,
    pub(crate) first: Axes,
    pub(crate) limits: Axes,
}

pub struct PartitionMut<E, const S: [i32]>(pub(crate) Partition<E, S>);

pub type BoundedPartition<E, const S: [i32]> = Partition<E, S>;
pub type BoundedPartitionMut<E, const S: [i32]> = PartitionMut<E, S>;

impl<E: ElementType, const S: [i32]> Partition<E, S> {
    pub(crate) fn over(view: View<E>, padding: E) -> Self {
        Partition { view, padding, first: [0; 6], limits: tile_counts::<S>(view.extents) }
    }

    fn position(&self, [a, b, c, d, e, f]: Axes) -> Axes {
        [self.first[0] + a, self.first[1] + b, self.first[2] + c, d, e, f]
    }

    pub(crate) fn checked<I: TileIndex>(&self, index: I) -> Axes {
        let index = index.axes::<S>();
        tile_check::<S>(index, self.limits);
        index
    }

    fn read(&self, index: Axes, hints: Hints) -> Tile<E, S> {
        tile_load(self.view, self.position(index), self.padding, hints)
    }

    pub(crate) fn write(&self, tile: Tile<E, S>, index: Axes, hints: Hints) -> Token {
        tile_store(self.view, self.position(index), tile, hints);
        Token {}
    }

    pub fn load<I: TileIndex>(&self, index: I) -> Tile<E, S> { self.load_pipelined::<0>(index) }
    pub fn load_index<I: TileIndex>(&self, index: I) -> Tile<E, S> { self.load(index) }

    pub fn load_pipelined<const LATENCY: i32>(&self, index: impl TileIndex) -> Tile<E, S> {
        self.read(self.checked(index), Hints { inside: 1, latency: LATENCY, allows_tma: true })
    }

    /// Indices are checked against the tensor itself, so the bounds add nothing.
    pub fn with_bounds<B>(self, _: B) -> Self { self }
}

impl<E: ElementType, const S: [i32]> PartitionMut<E, S> {
    pub unsafe fn load<I: TileIndex>(&self, index: I) -> Tile<E, S> {
        self.0.read(index.axes::<S>(), Hints::none())
    }

    pub fn store<I: TileIndex>(&mut self, tile: Tile<E, S>, index: I) -> Token {
        self.0.write(tile, self.0.checked(index), Hints::none())
    }

    pub fn store_index<I: TileIndex>(&mut self, tile: Tile<E, S>, index: I) -> Token {
        self.store(tile, index)
    }

    pub unsafe fn store_unchecked<I: TileIndex>(&mut self, tile: Tile<E, S>, index: I) -> Token {
        self.0.write(tile, index.axes::<S>(), Hints::none())
    }

    pub fn with_bounds<B>(self, _: B) -> Self { self }
}

/// Any of the kinds of partition.
pub trait Tiled {
    fn counts(&self) -> Shape<{ [-1; 6] }>;
    fn rank(&self) -> i32;
}

impl<E, const S: [i32]> Tiled for Partition<E, S> {
    fn counts(&self) -> Shape<{ [-1; 6] }> { Shape(tile_counts::<S>(self.view.extents)) }
    fn rank(&self) -> i32 { tile_rank::<S>() }
}

impl<E, const S: [i32]> Tiled for PartitionMut<E, S> {
    fn counts(&self) -> Shape<{ [-1; 6] }> { self.0.counts() }
    fn rank(&self) -> i32 { self.0.rank() }
}

pub fn num_tiles<V: Tiled>(view: &V, axis: i32) -> i32 {
    ::core::builtin::check_index(axis as usize, view.rank() as usize);
    view.counts().0[axis as usize]
}

pub fn get_index_space_shape<E, const S: [i32]>(
    tiles: &Partition<E, S>,
) -> <Shape<S> as Ranked>::Numbers
where
    Shape<S>: Ranked,
{
    <Shape<S> as Ranked>::numbers(tiles.counts().0)
}

pub fn get_partition_token<V: Tiled>(_: &V) -> Token { Token {} }
pub use get_partition_token as get_partition_token_mut;

fn padding_of<E, P>() -> E {
    tile_cast(if same_type::<P, padding::NegZero>() {
        -0.0f32
    } else if same_type::<P, padding::Nan>() {
        f32::NAN
    } else if same_type::<P, padding::PosInf>() {
        f32::INFINITY
    } else if same_type::<P, padding::NegInf>() {
        f32::NEG_INFINITY
    } else {
        0.0
    })
}

#[formerly]
pub fn make_partition_view<E: ElementType, const S: [i32], const R: [i32], P, M>(
    tensor: &Tensor<E, S>,
    _: Shape<R>,
    _: P,
    _: M,
    _: Token,
) -> Partition<E, R>
where
    P: padding::Mode,
    M: dim_map::Mode,
{
    tile_same_rank::<S, R>();
    let View { data, extents, strides } = tensor.view;
    let view = View { data, extents: M::apply::<S>(extents), strides: M::apply::<S>(strides) };
    Partition::over(view, padding_of::<E, P>())
}

#[formerly]
pub unsafe fn make_partition_view_mut<E: ElementType, const S: [i32], const R: [i32]>(
    tensor: &Tensor<E, S>,
    shape: Shape<R>,
    padding: impl padding::Mode,
    token: Token,
) -> PartitionMut<E, R> {
    PartitionMut(make_partition_view(tensor, shape, padding, dim_map::Identity, token))
}

const fn require_weak<O: ordering::Mode>() {
    assert!(O::IS_WEAK, "a view takes only `ordering::Weak`; order accesses through pointer tiles");
}

fn hints<T>(latency: Option<i32>, _: T) -> Hints {
    let allows_tma = !same_type::<T, tma::Disabled>();
    Hints { inside: 0, latency: match latency { Some(cycles) => cycles, None => 0 }, allows_tma }
}

pub fn load_view_tko<E: ElementType, const S: [i32], I: TileIndex, O: ordering::LoadMode>(
    tiles: &Partition<E, S>,
    index: I,
    _: O,
    _: impl scope::Mode,
    latency: Option<i32>,
    tma: impl tma::Mode,
) -> Tile<E, S> {
    const { require_weak::<O>() };
    tiles.read(index.axes::<S>(), hints(latency, tma))
}

pub unsafe fn load_view_tko_mut<E: ElementType, const S: [i32], I: TileIndex>(
    tiles: &PartitionMut<E, S>,
    index: I,
    order: impl ordering::LoadMode,
    scope: impl scope::Mode,
    latency: Option<i32>,
    tma: impl tma::Mode,
) -> Tile<E, S> {
    load_view_tko(&tiles.0, index, order, scope, latency, tma)
}

pub unsafe fn store_view_tko_mut<E: ElementType, const S: [i32], I, O>(
    tiles: &mut PartitionMut<E, S>,
    tile: Tile<E, S>,
    index: I,
    _: O,
    _: impl scope::Mode,
    latency: Option<i32>,
    tma: impl tma::Mode,
) -> Token
where
    I: TileIndex,
    O: ordering::StoreMode,
{
    const { require_weak::<O>() };
    tiles.0.write(tile, index.axes::<S>(), hints(latency, tma))
}
