//! CUDA's own relaxed atomics, each in its three scopes. `T` must be a type that CUDA accepts.

use super::{BLOCK, DEVICE};

#[cuda("rs::atomic_load({0})", atomic)] pub unsafe fn load<T>(cell: *const T) -> T;
#[cuda("rs::atomic_store({0}, {1})", atomic)] pub unsafe fn store<T>(cell: *mut T, value: T);

/// For 8 and 16 bits, in every scope.
#[cuda("rs::atomic_cas_narrow({0}, {1}, {2})", atomic)]
pub unsafe fn cas_narrow<T>(cell: *mut T, expected: T, new: T) -> T;

#[cuda("atomicAdd_block({0}, {1})", atomic)] fn add_block<T>(p: *mut T, v: T) -> T;
#[cuda("atomicAdd({0}, {1})", atomic)] fn add_device<T>(p: *mut T, v: T) -> T;
#[cuda("atomicAdd_system({0}, {1})", atomic)] fn add_system<T>(p: *mut T, v: T) -> T;

#[cuda("atomicMin_block({0}, {1})", atomic)] fn min_block<T>(p: *mut T, v: T) -> T;
#[cuda("atomicMin({0}, {1})", atomic)] fn min_device<T>(p: *mut T, v: T) -> T;
#[cuda("atomicMin_system({0}, {1})", atomic)] fn min_system<T>(p: *mut T, v: T) -> T;

#[cuda("atomicMax_block({0}, {1})", atomic)] fn max_block<T>(p: *mut T, v: T) -> T;
#[cuda("atomicMax({0}, {1})", atomic)] fn max_device<T>(p: *mut T, v: T) -> T;
#[cuda("atomicMax_system({0}, {1})", atomic)] fn max_system<T>(p: *mut T, v: T) -> T;

#[cuda("atomicAnd_block({0}, {1})", atomic)] fn and_block<T>(p: *mut T, v: T) -> T;
#[cuda("atomicAnd({0}, {1})", atomic)] fn and_device<T>(p: *mut T, v: T) -> T;
#[cuda("atomicAnd_system({0}, {1})", atomic)] fn and_system<T>(p: *mut T, v: T) -> T;

#[cuda("atomicOr_block({0}, {1})", atomic)] fn or_block<T>(p: *mut T, v: T) -> T;
#[cuda("atomicOr({0}, {1})", atomic)] fn or_device<T>(p: *mut T, v: T) -> T;
#[cuda("atomicOr_system({0}, {1})", atomic)] fn or_system<T>(p: *mut T, v: T) -> T;

#[cuda("atomicXor_block({0}, {1})", atomic)] fn xor_block<T>(p: *mut T, v: T) -> T;
#[cuda("atomicXor({0}, {1})", atomic)] fn xor_device<T>(p: *mut T, v: T) -> T;
#[cuda("atomicXor_system({0}, {1})", atomic)] fn xor_system<T>(p: *mut T, v: T) -> T;

#[cuda("atomicExch_block({0}, {1})", atomic)] fn exchange_block<T>(p: *mut T, v: T) -> T;
#[cuda("atomicExch({0}, {1})", atomic)] fn exchange_device<T>(p: *mut T, v: T) -> T;
#[cuda("atomicExch_system({0}, {1})", atomic)] fn exchange_system<T>(p: *mut T, v: T) -> T;

#[cuda("atomicInc_block({0}, {1})", atomic)] fn inc_block<T>(p: *mut T, v: T) -> T;
#[cuda("atomicInc({0}, {1})", atomic)] fn inc_device<T>(p: *mut T, v: T) -> T;
#[cuda("atomicInc_system({0}, {1})", atomic)] fn inc_system<T>(p: *mut T, v: T) -> T;

#[cuda("atomicDec_block({0}, {1})", atomic)] fn dec_block<T>(p: *mut T, v: T) -> T;
#[cuda("atomicDec({0}, {1})", atomic)] fn dec_device<T>(p: *mut T, v: T) -> T;
#[cuda("atomicDec_system({0}, {1})", atomic)] fn dec_system<T>(p: *mut T, v: T) -> T;

#[cuda("atomicCAS_block({0}, {1}, {2})", atomic)] fn cas_block<T>(p: *mut T, e: T, v: T) -> T;
#[cuda("atomicCAS({0}, {1}, {2})", atomic)] fn cas_device<T>(p: *mut T, e: T, v: T) -> T;
#[cuda("atomicCAS_system({0}, {1}, {2})", atomic)] fn cas_system<T>(p: *mut T, e: T, v: T) -> T;

macro_rules! scoped {
    ($($name:ident($($value:ident),*): $block:ident $device:ident $system:ident;)*) => {$(
        pub fn $name<const SCOPE: u8, T>(cell: *mut T, $($value: T),*) -> T {
            if SCOPE == BLOCK {
                $block(cell, $($value),*)
            } else if SCOPE == DEVICE {
                $device(cell, $($value),*)
            } else {
                $system(cell, $($value),*)
            }
        }
    )*};
}

scoped! {
    add(value): add_block add_device add_system;
    min(value): min_block min_device min_system;
    max(value): max_block max_device max_system;
    and(value): and_block and_device and_system;
    or(value): or_block or_device or_system;
    xor(value): xor_block xor_device xor_system;
    exchange(value): exchange_block exchange_device exchange_system;
    inc(value): inc_block inc_device inc_system;
    dec(value): dec_block dec_device dec_system;
    cas(expected, new): cas_block cas_device cas_system;
}
