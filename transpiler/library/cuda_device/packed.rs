//! Two 16-bit floats in a `u32`, the first in its low half.

use core::builtin::{Float, Number, transmute};
use core::gpu::maths::hfma;

pub fn halves<T: Number>(packed: u32) -> (T, T) {
    unsafe { (transmute(packed as u16), transmute((packed >> 16) as u16)) }
}

pub fn pair<T: Number>(low: T, high: T) -> u32 {
    unsafe { transmute::<T, u16>(low) as u32 | (transmute::<T, u16>(high) as u32) << 16 }
}

pub fn map<T: Float>(a: u32, operation: impl Fn(T) -> T) -> u32 {
    let a = halves(a);
    pair(operation(a.0), operation(a.1))
}

pub fn zip<T: Float>(a: u32, b: u32, operation: impl Fn(T, T) -> T) -> u32 {
    let (a, b) = (halves(a), halves(b));
    pair(operation(a.0, b.0), operation(a.1, b.1))
}

pub fn fma<T: Float>(a: u32, b: u32, c: u32) -> u32 {
    let (a, b, c) = (halves::<T>(a), halves::<T>(b), halves::<T>(c));
    pair(hfma(a.0, b.0, c.0), hfma(a.1, b.1, c.1))
}

/// A NaN stays NaN.
pub fn relu<T: Float>(x: T) -> T { if x <= 0.0 { 0.0 } else { x } }

// Each of these rounds its own result, and is never fused into an FMA.
#[cuda("__hadd_rn({0}, {1})", pure)] pub fn add<T: Float>(a: T, b: T) -> T;
#[cuda("__hsub_rn({0}, {1})", pure)] pub fn sub<T: Float>(a: T, b: T) -> T;
#[cuda("__hmul_rn({0}, {1})", pure)] pub fn mul<T: Float>(a: T, b: T) -> T;

#[cuda("__hmin({0}, {1})", pure)] pub fn min<T: Float>(a: T, b: T) -> T;
#[cuda("__hmax({0}, {1})", pure)] pub fn max<T: Float>(a: T, b: T) -> T;
