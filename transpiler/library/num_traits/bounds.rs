//! The least and the greatest finite value.

use core::builtin::{Float, Int};

pub trait Bounded {
    fn min_value() -> Self;
    fn max_value() -> Self;
}

impl<T: Int> Bounded for T {
    fn min_value() -> T { T::MIN }
    fn max_value() -> T { T::MAX }
}

impl<T: Float> Bounded for T {
    fn min_value() -> T { T::MIN }
    fn max_value() -> T { T::MAX }
}
