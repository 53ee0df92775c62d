//! Constant memory, which starts as zeros and which only the host writes.

use core::builtin::{Number, zeroed};
use core::cell::UnsafeCell;

pub unsafe trait ConstantMemoryValue: Copy {}

unsafe impl<T: Number> ConstantMemoryValue for T {}
unsafe impl<T: ConstantMemoryValue, const N: usize> ConstantMemoryValue for [T; N] {}
unsafe impl<T: ?Sized> ConstantMemoryValue for *const T {}
unsafe impl<T: ?Sized> ConstantMemoryValue for *mut T {}

macro_rules! tuples {
    ($(($($T:ident)*))*) => {$(
        unsafe impl<$($T: ConstantMemoryValue),*> ConstantMemoryValue for ($($T,)*) {}
    )*};
}

tuples! {
    () (A) (A B) (A B C) (A B C D) (A B C D E) (A B C D E F) (A B C D E F G) (A B C D E F G H)
}

#[space(constant)]
#[transparent]
pub struct ConstantMemory<T: ConstantMemoryValue>(UnsafeCell<T>);

unsafe impl<T: ConstantMemoryValue> Sync for ConstantMemory<T> {}

impl<T: ConstantMemoryValue> ConstantMemory<T> {
    pub const UNINIT: Self = unsafe { zeroed() };

    pub fn get_ref(&self) -> &T { unsafe { &*self.0.get() } }
    pub fn get(&self) -> T { *self.get_ref() }
}
