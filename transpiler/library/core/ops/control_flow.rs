//! The traits and types behind `?` and the `try_` methods of iterators.

use crate::convert::Infallible;

pub trait Try: FromResidual<Self::Residual> {
    type Output;
    type Residual;
    fn from_output(output: Self::Output) -> Self;
    fn branch(self) -> ControlFlow<Self::Residual, Self::Output>;
}

pub trait FromResidual<R> {
    fn from_residual(residual: R) -> Self;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ControlFlow<B, C = ()> {
    Continue(C),
    Break(B),
}

use ControlFlow::{Break, Continue};

impl<B, C> ControlFlow<B, C> {
    pub const fn is_break(&self) -> bool { matches!(*self, Break(_)) }
    pub const fn is_continue(&self) -> bool { matches!(*self, Continue(_)) }

    pub fn break_value(self) -> Option<B> {
        match self { Break(value) => Some(value), Continue(_) => None }
    }

    pub fn continue_value(self) -> Option<C> {
        match self { Continue(value) => Some(value), Break(_) => None }
    }

    pub fn map_break<T, F: FnOnce(B) -> T>(self, f: F) -> ControlFlow<T, C> {
        match self { Break(value) => Break(f(value)), Continue(value) => Continue(value) }
    }

    pub fn map_continue<T, F: FnOnce(C) -> T>(self, f: F) -> ControlFlow<B, T> {
        match self { Continue(value) => Continue(f(value)), Break(value) => Break(value) }
    }
}

impl<B, C> Try for ControlFlow<B, C> {
    type Output = C;
    type Residual = ControlFlow<B, Infallible>;

    fn from_output(output: C) -> Self { Continue(output) }

    fn branch(self) -> ControlFlow<ControlFlow<B, Infallible>, C> {
        match self { Continue(value) => Continue(value), Break(value) => Break(Break(value)) }
    }
}

impl<B, C> FromResidual<ControlFlow<B, Infallible>> for ControlFlow<B, C> {
    fn from_residual(residual: ControlFlow<B, Infallible>) -> Self {
        match residual {
            Break(value) => Break(value),
            Continue(_) => unsafe { crate::builtin::unreachable() },
        }
    }
}
