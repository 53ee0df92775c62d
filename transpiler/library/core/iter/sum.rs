//! Sums and products. Floats are taken in order.

use super::collect::until_error;
use crate::builtin::{Number, same_type, uses_half};

pub trait Sum<A = Self>: Sized {
    fn sum<I: Iterator<Item = A>>(iter: I) -> Self;
}

pub trait Product<A = Self>: Sized {
    fn product<I: Iterator<Item = A>>(iter: I) -> Self;
}

/// The `half` crate keeps the running value in an `f32`, and Rust's own `f16` does not.
struct Widens<T>;

impl<T> Widens<T> {
    const YES: bool = same_type::<T, bf16>() || same_type::<T, f16>() && uses_half();
}

// The sum of no floats is -0.0, which is the only additive identity.
impl<T: Number> Sum<T> for T {
    #[inherit_overflow_checks]
    fn sum<I: Iterator<Item = T>>(iter: I) -> T {
        if Widens::<T>::YES {
            iter.fold(-0.0f32, |sum, x| sum + x as f32) as T
        } else {
            iter.fold(-(0 as T), |sum, x| sum + x)
        }
    }
}

impl<'a, T: Number> Sum<&'a T> for T {
    #[inherit_overflow_checks]
    fn sum<I: Iterator<Item = &'a T>>(iter: I) -> T {
        if Widens::<T>::YES { iter.copied().sum() } else { iter.fold(-(0 as T), |sum, x| sum + *x) }
    }
}

impl<T: Number> Product<T> for T {
    #[inherit_overflow_checks]
    fn product<I: Iterator<Item = T>>(iter: I) -> T {
        if Widens::<T>::YES {
            iter.fold(1.0f32, |product, x| product * x as f32) as T
        } else {
            iter.fold(1 as T, |product, x| product * x)
        }
    }
}

impl<'a, T: Number> Product<&'a T> for T {
    #[inherit_overflow_checks]
    fn product<I: Iterator<Item = &'a T>>(iter: I) -> T {
        if Widens::<T>::YES {
            iter.copied().product()
        } else {
            iter.fold(1 as T, |product, x| product * *x)
        }
    }
}

impl<T: Sum<U>, U, E> Sum<Result<U, E>> for Result<T, E> {
    fn sum<I: Iterator<Item = Result<U, E>>>(iter: I) -> Self {
        until_error(iter, |values| T::sum(values))
    }
}

impl<T: Product<U>, U, E> Product<Result<U, E>> for Result<T, E> {
    fn product<I: Iterator<Item = Result<U, E>>>(iter: I) -> Self {
        until_error(iter, |values| T::product(values))
    }
}

impl<T: Sum<U>, U> Sum<Option<U>> for Option<T> {
    fn sum<I: Iterator<Item = Option<U>>>(iter: I) -> Self {
        until_error(iter.map(|item| item.ok_or(())), |values| T::sum(values)).ok()
    }
}

impl<T: Product<U>, U> Product<Option<U>> for Option<T> {
    fn product<I: Iterator<Item = Option<U>>>(iter: I) -> Self {
        until_error(iter.map(|item| item.ok_or(())), |values| T::product(values)).ok()
    }
}
