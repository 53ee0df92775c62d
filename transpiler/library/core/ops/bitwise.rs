//! `& | ^ ! << >>`. The impls serve generic code and references; plain numbers bypass them.

use crate::builtin::Int;

pub trait BitAnd<Rhs = Self> { type Output; fn bitand(self, rhs: Rhs) -> Self::Output; }
pub trait BitOr<Rhs = Self> { type Output; fn bitor(self, rhs: Rhs) -> Self::Output; }
pub trait BitXor<Rhs = Self> { type Output; fn bitxor(self, rhs: Rhs) -> Self::Output; }
pub trait Shl<Rhs = Self> { type Output; fn shl(self, rhs: Rhs) -> Self::Output; }
pub trait Shr<Rhs = Self> { type Output; fn shr(self, rhs: Rhs) -> Self::Output; }
pub trait Not { type Output; fn not(self) -> Self::Output; }

pub trait BitAndAssign<Rhs = Self> { fn bitand_assign(&mut self, rhs: Rhs); }
pub trait BitOrAssign<Rhs = Self> { fn bitor_assign(&mut self, rhs: Rhs); }
pub trait BitXorAssign<Rhs = Self> { fn bitxor_assign(&mut self, rhs: Rhs); }
pub trait ShlAssign<Rhs = Self> { fn shl_assign(&mut self, rhs: Rhs); }
pub trait ShrAssign<Rhs = Self> { fn shr_assign(&mut self, rhs: Rhs); }

macro_rules! operators {
    ($([$($g:tt)*] $A:ident $op:tt $B:ident: $Op:ident $f:ident $Set:ident $set:ident;)*) => {$(
        impl<$($g)*> $Op<$B> for $A {
            type Output = $A;
            #[inherit_overflow_checks]
            fn $f(self, b: $B) -> $A { self $op b }
        }
        impl<$($g)*> $Op<&$B> for $A {
            type Output = $A;
            #[inherit_overflow_checks]
            fn $f(self, b: &$B) -> $A { self $op *b }
        }
        impl<$($g)*> $Op<$B> for &$A {
            type Output = $A;
            #[inherit_overflow_checks]
            fn $f(self, b: $B) -> $A { *self $op b }
        }
        impl<$($g)*> $Op<&$B> for &$A {
            type Output = $A;
            #[inherit_overflow_checks]
            fn $f(self, b: &$B) -> $A { *self $op *b }
        }
        impl<$($g)*> $Set<$B> for $A {
            #[inherit_overflow_checks]
            fn $set(&mut self, b: $B) { *self = *self $op b }
        }
        impl<$($g)*> $Set<&$B> for $A {
            #[inherit_overflow_checks]
            fn $set(&mut self, b: &$B) { *self = *self $op *b }
        }
    )*};
}

operators! {
    [T: Int] T & T: BitAnd bitand BitAndAssign bitand_assign;
    [T: Int] T | T: BitOr bitor BitOrAssign bitor_assign;
    [T: Int] T ^ T: BitXor bitxor BitXorAssign bitxor_assign;
    [] bool & bool: BitAnd bitand BitAndAssign bitand_assign;
    [] bool | bool: BitOr bitor BitOrAssign bitor_assign;
    [] bool ^ bool: BitXor bitxor BitXorAssign bitxor_assign;
    [T: Int, U: Int] T << U: Shl shl ShlAssign shl_assign;
    [T: Int, U: Int] T >> U: Shr shr ShrAssign shr_assign;
}

impl<T: Int> Not for T { type Output = T; fn not(self) -> T { !self } }
impl<T: Int> Not for &T { type Output = T; fn not(self) -> T { !*self } }
impl Not for bool { type Output = bool; fn not(self) -> bool { !self } }
impl Not for &bool { type Output = bool; fn not(self) -> bool { !*self } }
