//! The operations as release 0.0.1 has them, both as published and at its older git tag.
//!
//! A call of a function that is marked `#[formerly]` resolves to its namesake here, or to the one
//! in `#[formerly(name)]`, if only that signature fits it. `#[words(..)]` names the markers that
//! its string and `bool` literals stand for.

use crate::core::{self as now, Array, ElementType, Latency, Partition, PartitionMut, Shape};
use crate::core::{Tensor, Tile, TileIndex, Token, dim_map, ordering, overflow, padding, scope, tma};
use crate::core::{ftz, nan, rounding};
use crate::raw::{View, tile_rank};

/// In 0.0.1, a block sees only its own tile of a mutable parameter.
fn window<E: ElementType, const S: [i32]>(tensor: &Tensor<E, S>) -> Tensor<E, S> {
    let (View { mut data, mut extents, strides }, shape) = (tensor.view, tensor.shape().0);
    let block = now::get_tile_block_id();
    macro_rules! narrow {
        ($($axis:tt)*) => {$(
            if tensor.is_output && $axis < tile_rank::<S>() {
                let start = block.$axis * shape[$axis];
                data = unsafe { data.offset(start as isize * strides[$axis] as isize) };
                extents[$axis] = shape[$axis].min(extents[$axis] - start);
            }
        )*};
    }
    narrow!(0 1 2);
    Tensor { view: View { data, extents, strides }, is_output: false }
}

pub fn make_partition_view<E: ElementType, const S: [i32], const R: [i32]>(
    tensor: &Tensor<E, S>,
    shape: Shape<R>,
    token: Token,
) -> Partition<E, R> {
    make_partition_view_padded(tensor, shape, padding::None, token)
}

#[words(padding)]
pub fn make_partition_view_padded<E: ElementType, const S: [i32], const R: [i32]>(
    tensor: &Tensor<E, S>,
    shape: Shape<R>,
    padding: impl padding::Mode,
    token: Token,
) -> Partition<E, R> {
    now::make_partition_view(&window(tensor), shape, padding, dim_map::Identity, token)
}

pub fn make_partition_view_permuted<E: ElementType, const S: [i32], const R: [i32], const I: [i32]>(
    tensor: &Tensor<E, S>,
    shape: Shape<R>,
    map: Array<I>,
    _: Token,
) -> Partition<E, R> {
    window(tensor).partition_permuted(shape, map)
}

pub unsafe fn make_partition_view_mut<E: ElementType, const S: [i32], const R: [i32]>(
    tensor: &Tensor<E, S>,
    shape: Shape<R>,
    token: Token,
) -> PartitionMut<E, R> {
    PartitionMut(make_partition_view(tensor, shape, token))
}

#[words(padding)]
pub unsafe fn make_partition_view_mut_padded<E: ElementType, const S: [i32], const R: [i32]>(
    tensor: &Tensor<E, S>,
    shape: Shape<R>,
    padding: impl padding::Mode,
    token: Token,
) -> PartitionMut<E, R> {
    PartitionMut(make_partition_view_padded(tensor, shape, padding, token))
}

#[formerly(load_without_hints)]
pub fn load_from_view<E: ElementType, const S: [i32]>(
    tiles: &Partition<E, S>,
    index: impl TileIndex,
    latency: Option<i32>,
    _disallow_tma: bool,
) -> Tile<E, S> {
    now::load_view_tko(tiles, index, ordering::Weak, scope::TileBlock, latency, tma::Enabled)
}

pub fn load_without_hints<E: ElementType, const S: [i32]>(
    tiles: &Partition<E, S>,
    index: impl TileIndex,
) -> Tile<E, S> {
    load_from_view(tiles, index, None, false)
}

pub fn load_from_view_latency<E: ElementType, const S: [i32]>(
    tiles: &Partition<E, S>,
    index: impl TileIndex,
    latency: i32,
) -> Tile<E, S> {
    load_from_view(tiles, index, Some(latency), false)
}

pub fn check_partition_access<E: ElementType, const S: [i32]>(
    tiles: &Partition<E, S>,
    index: impl TileIndex,
) {
    tiles.checked(index);
}

pub unsafe fn load_from_view_mut<E: ElementType, const S: [i32]>(
    tiles: &PartitionMut<E, S>,
    index: impl TileIndex,
) -> Tile<E, S> {
    tiles.load(index)
}

#[formerly(store_without_hints)]
pub unsafe fn store_to_view_mut<E: ElementType, const S: [i32]>(
    tiles: &mut PartitionMut<E, S>,
    tile: Tile<E, S>,
    index: impl TileIndex,
    _latency: Option<i32>,
    _disallow_tma: bool,
) -> Token {
    tiles.store_unchecked(tile, index)
}

pub unsafe fn store_without_hints<E: ElementType, const S: [i32]>(
    tiles: &mut PartitionMut<E, S>,
    tile: Tile<E, S>,
    index: impl TileIndex,
) -> Token {
    tiles.store_unchecked(tile, index)
}

#[words(ordering, scope)]
pub fn load_ptr_tko<E: ElementType, const S: [i32], Hint = i32>(
    cells: Tile<*mut E, S>,
    order: impl ordering::LoadMode,
    scope: impl scope::Mode,
    mask: Option<Tile<bool, S>>,
    fill: Option<E>,
    token: Option<Token>,
    _: Option<Hint>,
) -> (Tile<E, S>, Token) {
    now::load_ptr_tko(cells, order, Some(scope), mask, fill, token, Latency::<0>)
}

#[words(ordering, scope)]
pub fn store_ptr_tko<E: ElementType, const S: [i32], Hint = i32>(
    cells: Tile<*mut E, S>,
    values: Tile<E, S>,
    order: impl ordering::StoreMode,
    scope: impl scope::Mode,
    mask: Option<Tile<bool, S>>,
    token: Option<Token>,
    _: Option<Hint>,
) -> Token {
    now::store_ptr_tko(cells, values, order, Some(scope), mask, token, Latency::<0>)
}

/// Each row gives a function's operands, and the markers that it later came to take.
macro_rules! without_markers {
    ($($name:ident($($x:ident),*; $($marker:expr),*);)*) => {$(
        pub fn $name<E: ElementType, const S: [i32]>($($x: Tile<E, S>),*) -> Tile<E, S> {
            now::$name($($x,)* $($marker),*)
        }
    )*};
}

without_markers! {
    exp2(x; ftz::Disabled);
    rsqrt(x; ftz::Disabled);
    negi(x; overflow::None);
    maxf(a, b; nan::Disabled, ftz::Disabled);
    minf(a, b; nan::Disabled, ftz::Disabled);
    fma(a, b, c; rounding::NearestEven, ftz::Disabled);
}

#[words(rounding)]
pub fn sqrt<E: ElementType, const S: [i32], R: rounding::Mode>(x: Tile<E, S>, r: R) -> Tile<E, S> {
    now::sqrt(x, r, ftz::Disabled)
}

#[words(rounding)]
pub fn fma_op<E: ElementType, const S: [i32]>(
    a: Tile<E, S>,
    b: Tile<E, S>,
    c: Tile<E, S>,
    mode: impl rounding::Mode,
) -> Tile<E, S> {
    now::fma(a, b, c, mode, ftz::Disabled)
}

pub fn ceil<E: ElementType, const S: [i32], R>(x: Tile<E, S>, _: R) -> Tile<E, S> { now::ceil(x) }

pub fn shli<E: ElementType, const S: [i32]>(a: Tile<E, S>, b: Tile<E, S>) -> Tile<E, S> { a << b }

pub fn trunci<A: ElementType, B: ElementType, const S: [i32]>(x: Tile<A, S>) -> Tile<B, S> {
    now::trunci(x, overflow::None)
}
