//! Operators on tiles of one type and shape.

use crate::core::{ElementType, Tile};
use crate::raw::tile_map;
use crate::scalar::{self, Arithmetic, Logic};
use ::core::ops;

macro_rules! operators {
    ($($Trait:ident $method:ident = $f:expr;)*) => {$(
        impl<E: ElementType, const S: [i32]> ops::$Trait for Tile<E, S> {
            type Output = Self;

            fn $method(self, other: Self) -> Self { tile_map((self, other), $f) }
        }
    )*};
}

operators! {
    Add add = scalar::add::<E::AsNumber>;
    Sub sub = scalar::sub::<E::AsNumber>;
    Mul mul = scalar::mul::<E::AsNumber>;
    Div div = <E::AsNumber as Arithmetic>::quotient;
    Rem rem = <E::AsNumber as Arithmetic>::remainder;
    BitAnd bitand = <E::AsLogic as Logic>::and;
    BitOr bitor = <E::AsLogic as Logic>::or;
    BitXor bitxor = <E::AsLogic as Logic>::xor;
    Shl shl = scalar::shl::<E::AsInt>;
    Shr shr = scalar::shr::<E::AsInt>;
}
