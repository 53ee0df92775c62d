//! Loads and stores with special rules.

#[cuda("rs::read_volatile({0})", atomic)] pub unsafe fn read_volatile<T>(source: *const T) -> T;

#[cuda("rs::write_volatile({0}, {1})", atomic)]
pub unsafe fn write_volatile<T>(p: *mut T, value: T);

#[cuda("rs::prefetch_l1({0})", writes)] pub fn prefetch_l1<T>(address: *const T);
#[cuda("rs::prefetch_l2({0})", writes)] pub fn prefetch_l2<T>(address: *const T);

/// Returns its argument, and hides it from our optimiser.
#[cuda("rs::black_box({0})", writes)] pub fn black_box<T>(value: T) -> T;
