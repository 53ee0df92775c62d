//! The results of comparing vectors lane by lane.

use core::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, BitXorAssign, Not};

macro_rules! logic {
    ($B:ident $lanes:tt $($Op:ident $f:ident $Assign:ident $assign:ident $op:tt;)*) => {$(
        impl $Op for $B {
            type Output = $B;
            fn $f(self, b: $B) -> $B { zip!($B $lanes self $op b) }
        }
        impl $Assign for $B { fn $assign(&mut self, b: $B) { *self = *self $op b } }
    )*};
}

macro_rules! mask {
    ($B:ident $make:ident $N:tt [$($x:ident $i:tt)*]) => {
        #[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
        #[repr(C)]
        pub struct $B { $(pub $x: bool),* }

        pub const fn $make($($x: bool),*) -> $B { $B { $($x),* } }

        impl $B {
            pub const FALSE: $B = $B::splat(false);
            pub const TRUE: $B = $B::splat(true);

            pub const fn new($($x: bool),*) -> $B { $B { $($x),* } }
            pub const fn splat(value: bool) -> $B { $B { $($x: value),* } }
            pub const fn from_array(lanes: [bool; $N]) -> $B { $B { $($x: lanes[$i]),* } }
            pub fn bitmask(self) -> u32 { $((self.$x as u32) << $i)|* }
            pub fn any(self) -> bool { $(self.$x)||* }
            pub fn all(self) -> bool { $(self.$x)&&* }

            pub fn test(&self, index: usize) -> bool {
                match index { $($i => self.$x,)* _ => panic!("index out of bounds") }
            }

            pub fn set(&mut self, index: usize, value: bool) {
                match index { $($i => self.$x = value,)* _ => panic!("index out of bounds") }
            }
        }

        impl Not for $B { type Output = $B; fn not(self) -> $B { $B { $($x: !self.$x),* } } }
        impl From<[bool; $N]> for $B { fn from(lanes: [bool; $N]) -> $B { $B::from_array(lanes) } }
        impl From<$B> for [bool; $N] { fn from(mask: $B) -> Self { [$(mask.$x),*] } }

        logic! {
            $B [$($x)*]
            BitAnd bitand BitAndAssign bitand_assign &;
            BitOr bitor BitOrAssign bitor_assign |;
            BitXor bitxor BitXorAssign bitxor_assign ^;
        }
    };
}

mask!(BVec2 bvec2 2 [x 0 y 1]);
mask!(BVec3 bvec3 3 [x 0 y 1 z 2]);
mask!(BVec4 bvec4 4 [x 0 y 1 z 2 w 3]);
