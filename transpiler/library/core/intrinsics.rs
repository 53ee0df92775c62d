//! The compiler intrinsics that kernels for nightly Rust call.

pub use crate::builtin::{exact_add as unchecked_add, exact_mul as unchecked_mul};
pub use crate::builtin::{exact_sub as unchecked_sub, unchecked_div, unchecked_div as exact_div};
pub use crate::builtin::{needs_drop, size_of, transmute, unchecked_rem, unreachable};
pub use crate::builtin::{align_of, offset};
pub use crate::hint::{assert_unchecked as assume, black_box, cold_path, likely, unlikely};
pub use crate::ptr::{copy, copy_nonoverlapping, write_bytes};
pub use crate::ptr::{read_volatile as volatile_load, write_volatile as volatile_store};

use crate::builtin::{Float, Int};
use crate::gpu::atomic::{self, DEVICE};
use crate::sync::atomic::Ordering::{Relaxed, SeqCst};

pub mod mir {
    pub use crate::mir;
}

pub fn abort() -> ! { panic!("aborted") }

pub const fn ctpop<T: Int>(x: T) -> u32 { x.count_ones() }
pub const fn ctlz<T: Int>(x: T) -> u32 { x.leading_zeros() }
pub const fn cttz<T: Int>(x: T) -> u32 { x.trailing_zeros() }
pub const unsafe fn ctlz_nonzero<T: Int>(x: T) -> u32 { x.leading_zeros() }
pub const unsafe fn cttz_nonzero<T: Int>(x: T) -> u32 { x.trailing_zeros() }
pub const fn bswap<T: Int>(x: T) -> T { x.swap_bytes() }
pub const fn bitreverse<T: Int>(x: T) -> T { x.reverse_bits() }
pub const fn rotate_left<T: Int>(x: T, n: u32) -> T { x.rotate_left(n) }
pub const fn rotate_right<T: Int>(x: T, n: u32) -> T { x.rotate_right(n) }
pub const fn wrapping_add<T: Int>(a: T, b: T) -> T { a + b }
pub const fn wrapping_sub<T: Int>(a: T, b: T) -> T { a - b }
pub const fn wrapping_mul<T: Int>(a: T, b: T) -> T { a * b }
pub const fn saturating_add<T: Int>(a: T, b: T) -> T { a.saturating_add(b) }
pub const fn saturating_sub<T: Int>(a: T, b: T) -> T { a.saturating_sub(b) }
pub const fn add_with_overflow<T: Int>(a: T, b: T) -> (T, bool) { a.overflowing_add(b) }
pub const fn sub_with_overflow<T: Int>(a: T, b: T) -> (T, bool) { a.overflowing_sub(b) }
pub const fn mul_with_overflow<T: Int>(a: T, b: T) -> (T, bool) { a.overflowing_mul(b) }
pub unsafe fn float_to_int_unchecked<F: Float, I: Int>(x: F) -> I { x as I }
pub const fn fabs<T: Float>(x: T) -> T { x.abs() }

macro_rules! operators {
    ($($op:tt $fast:ident $algebraic:ident;)*) => {$(
        pub unsafe fn $fast<T: Float>(a: T, b: T) -> T { a $op b }
        pub const fn $algebraic<T: Float>(a: T, b: T) -> T { a $op b }
    )*};
}

operators! {
    + fadd_fast fadd_algebraic;
    - fsub_fast fsub_algebraic;
    * fmul_fast fmul_algebraic;
    / fdiv_fast fdiv_algebraic;
    % frem_fast frem_algebraic;
}

macro_rules! maths {
    ($($single:ident $double:ident = $method:ident($($x:ident),*);)*) => {$(
        pub fn $single($($x: f32),*) -> f32 { f32::$method($($x),*) }
        pub fn $double($($x: f64),*) -> f64 { f64::$method($($x),*) }
    )*};
}

maths! {
    sqrtf32 sqrtf64 = sqrt(x);
    sinf32 sinf64 = sin(x);
    cosf32 cosf64 = cos(x);
    expf32 expf64 = exp(x);
    exp2f32 exp2f64 = exp2(x);
    logf32 logf64 = ln(x);
    log2f32 log2f64 = log2(x);
    log10f32 log10f64 = log10(x);
    fabsf32 fabsf64 = abs(x);
    floorf32 floorf64 = floor(x);
    ceilf32 ceilf64 = ceil(x);
    truncf32 truncf64 = trunc(x);
    roundf32 roundf64 = round(x);
    round_ties_even_f32 round_ties_even_f64 = round_ties_even(x);
    powf32 powf64 = powf(x, y);
    minnumf32 minnumf64 = min(x, y);
    maxnumf32 maxnumf64 = max(x, y);
    copysignf32 copysignf64 = copysign(x, y);
    fmaf32 fmaf64 = mul_add(x, y, z);
    fmuladdf32 fmuladdf64 = mul_add(x, y, z);
}

pub fn powif32(x: f32, n: i32) -> f32 { x.powi(n) }
pub fn powif64(x: f64, n: i32) -> f64 { x.powi(n) }

/// Each row names an operation's relaxed and `SeqCst` intrinsics, and the type that it works in.
macro_rules! atomics {
    ($($relaxed:ident $seqcst:ident = $f:ident in $Word:ty;)*) => {$(
        pub unsafe fn $relaxed<T: Int>(cell: *mut T, value: T) -> T {
            atomic::$f::<DEVICE, $Word>(cell.cast(), value as $Word, Relaxed) as T
        }

        pub unsafe fn $seqcst<T: Int>(cell: *mut T, value: T) -> T {
            atomic::$f::<DEVICE, $Word>(cell.cast(), value as $Word, SeqCst) as T
        }
    )*};
}

atomics! {
    atomic_xadd_relaxed atomic_xadd_seqcst = fetch_add in T;
    atomic_xsub_relaxed atomic_xsub_seqcst = fetch_sub in T;
    atomic_xchg_relaxed atomic_xchg_seqcst = swap in T;
    atomic_and_relaxed atomic_and_seqcst = fetch_and in T;
    atomic_or_relaxed atomic_or_seqcst = fetch_or in T;
    atomic_xor_relaxed atomic_xor_seqcst = fetch_xor in T;
    atomic_min_relaxed atomic_min_seqcst = fetch_min in T::Signed;
    atomic_max_relaxed atomic_max_seqcst = fetch_max in T::Signed;
    atomic_umin_relaxed atomic_umin_seqcst = fetch_min in T::Unsigned;
    atomic_umax_relaxed atomic_umax_seqcst = fetch_max in T::Unsigned;
}
