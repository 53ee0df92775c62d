//! The types whose values select a variant of an operation.

macro_rules! markers {
    ($($module:ident: $($name:ident)*;)*) => {$(
        pub mod $module {
            pub trait Mode {}
            $(
                #[derive(Clone, Copy)]
                pub struct $name;
                impl Mode for $name {}
            )*
        }
    )*};
}

markers! {
    atomic: Add AddF And Or Xor Max Min Umax Umin Xchg;
    cmp_ordering: Ordered Unordered;
    ftz: Enabled Disabled;
    nan: Enabled Disabled;
    overflow: None NoSignedWrap NoUnsignedWrap NoWrap;
    padding: None Zero NegZero Nan PosInf NegInf;
    predicate: Equal NotEqual LessThan LessThanOrEqual GreaterThan GreaterThanOrEqual;
    reverse: Forward Reverse;
    rounding: NearestEven PositiveInf NegativeInf Zero Approx Full;
    scope: TileBlock Device System;
    signedness: Signed Unsigned;
    tma: Enabled Disabled;
}

pub mod ordering {
    use ::core::sync::atomic::Ordering;

    pub trait Mode {
        const IS_WEAK: bool;
        const ORDER: Ordering;
    }

    pub trait LoadMode: Mode {}
    pub trait StoreMode: Mode {}
    pub trait AtomicMode: Mode {}

    macro_rules! orderings {
        ($($name:ident = $order:ident, $weak:literal: $($kind:ident)*;)*) => {$(
            #[derive(Clone, Copy)]
            pub struct $name;

            impl Mode for $name {
                const IS_WEAK: bool = $weak;
                const ORDER: Ordering = Ordering::$order;
            }

            $(impl $kind for $name {})*
        )*};
    }

    orderings! {
        Weak = Relaxed, true: LoadMode StoreMode;
        Relaxed = Relaxed, false: LoadMode StoreMode AtomicMode;
        Acquire = Acquire, false: LoadMode AtomicMode;
        Release = Release, false: StoreMode AtomicMode;
        AcqRel = AcqRel, false: AtomicMode;
    }
}

pub mod dim_map {
    use crate::core::Array;
    use crate::raw::{Axes, tile_permuted, tile_same_rank};

    pub trait Mode {
        fn apply<const S: [i32]>(axes: Axes) -> Axes;
    }

    #[derive(Clone, Copy)]
    pub struct Identity;

    impl Mode for Identity {
        fn apply<const S: [i32]>(axes: Axes) -> Axes { axes }
    }

    impl<const I: [i32]> Mode for Array<I> {
        fn apply<const S: [i32]>(axes: Axes) -> Axes {
            tile_same_rank::<S, I>();
            tile_permuted::<I, Axes>(axes)
        }
    }
}

#[derive(Clone, Copy)]
pub struct Latency<const CYCLES: u32>;

/// Tokens order memory operations. They are empty here, as all operations run in program order.
#[derive(Clone, Copy)]
pub struct Token {}

pub fn new_token_unordered() -> Token { Token {} }
pub fn join_tokens(_tokens: &[Token]) -> Token { Token {} }
