//! Atomic types whose name gives their scope.

use core::builtin::{Int, Number};
use core::cell::UnsafeCell;
use core::gpu::atomic::{self as native, BLOCK, DEVICE, SYSTEM};
use core::sync::atomic::Ordering;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum AtomicOrdering {
    Relaxed,
    Acquire,
    Release,
    AcqRel,
    SeqCst,
}

impl AtomicOrdering {
    fn of_core(self) -> Ordering {
        match self {
            Self::Relaxed => Ordering::Relaxed,
            Self::Acquire => Ordering::Acquire,
            Self::Release => Ordering::Release,
            Self::AcqRel => Ordering::AcqRel,
            Self::SeqCst => Ordering::SeqCst,
        }
    }
}

#[transparent]
pub struct ScopedAtomic<T, const SCOPE: u8>(UnsafeCell<T>);

unsafe impl<T, const SCOPE: u8> Sync for ScopedAtomic<T, SCOPE> {}

macro_rules! updates {
    ($($name:ident)*) => {$(
        pub fn $name(&self, value: T, order: AtomicOrdering) -> T {
            unsafe { native::$name::<SCOPE, T>(self.0.get(), value, order.of_core()) }
        }
    )*};
}

impl<T: Number, const SCOPE: u8> ScopedAtomic<T, SCOPE> {
    pub const fn new(value: T) -> Self { Self(UnsafeCell::new(value)) }
    pub const unsafe fn from_ptr<'a>(cell: *mut T) -> &'a Self { &*(cell as *const Self) }

    pub fn load(&self, order: AtomicOrdering) -> T {
        unsafe { native::load::<SCOPE, T>(self.0.get(), order.of_core()) }
    }

    pub fn store(&self, value: T, order: AtomicOrdering) {
        unsafe { native::store::<SCOPE, T>(self.0.get(), value, order.of_core()) }
    }

    updates!(swap fetch_add fetch_sub);
}

impl<T: Int, const SCOPE: u8> ScopedAtomic<T, SCOPE> {
    updates!(fetch_and fetch_or fetch_xor fetch_min fetch_max);

    pub fn compare_exchange(
        &self,
        expected: T,
        new: T,
        success: AtomicOrdering,
        failure: AtomicOrdering,
    ) -> Result<T, T> {
        let (success, failure) = (success.of_core(), failure.of_core());
        unsafe {
            native::compare_exchange::<SCOPE, T>(self.0.get(), expected, new, success, failure)
        }
    }
}

pub type DeviceAtomicU32 = ScopedAtomic<u32, DEVICE>;
pub type DeviceAtomicI32 = ScopedAtomic<i32, DEVICE>;
pub type DeviceAtomicU64 = ScopedAtomic<u64, DEVICE>;
pub type DeviceAtomicI64 = ScopedAtomic<i64, DEVICE>;
pub type DeviceAtomicF16 = ScopedAtomic<f16, DEVICE>;
pub type DeviceAtomicF32 = ScopedAtomic<f32, DEVICE>;
pub type DeviceAtomicF64 = ScopedAtomic<f64, DEVICE>;

pub type BlockAtomicU32 = ScopedAtomic<u32, BLOCK>;
pub type BlockAtomicI32 = ScopedAtomic<i32, BLOCK>;
pub type BlockAtomicU64 = ScopedAtomic<u64, BLOCK>;
pub type BlockAtomicI64 = ScopedAtomic<i64, BLOCK>;
pub type BlockAtomicF16 = ScopedAtomic<f16, BLOCK>;
pub type BlockAtomicF32 = ScopedAtomic<f32, BLOCK>;
pub type BlockAtomicF64 = ScopedAtomic<f64, BLOCK>;

pub type SystemAtomicU32 = ScopedAtomic<u32, SYSTEM>;
pub type SystemAtomicI32 = ScopedAtomic<i32, SYSTEM>;
pub type SystemAtomicU64 = ScopedAtomic<u64, SYSTEM>;
pub type SystemAtomicI64 = ScopedAtomic<i64, SYSTEM>;
pub type SystemAtomicF16 = ScopedAtomic<f16, SYSTEM>;
pub type SystemAtomicF32 = ScopedAtomic<f32, SYSTEM>;
pub type SystemAtomicF64 = ScopedAtomic<f64, SYSTEM>;

/// As on the device, each half is updated atomically, but not the two together.
unsafe fn add_halves<T: Number>(cell: *mut u32, value: u32) -> u32 {
    let (cell, order) = (cell as *mut T, Ordering::Relaxed);
    let (low, high) = crate::packed::halves::<T>(value);
    let low = native::fetch_add::<DEVICE, T>(cell, low, order);
    crate::packed::pair(low, native::fetch_add::<DEVICE, T>(cell.add(1), high, order))
}

pub unsafe fn atom_add_f16x2(cell: *mut u32, value: u32) -> u32 { add_halves::<f16>(cell, value) }
pub unsafe fn atom_add_bf16x2(cell: *mut u32, value: u32) -> u32 { add_halves::<bf16>(cell, value) }
