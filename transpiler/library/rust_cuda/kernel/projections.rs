//! The type that the kernel's body sees for each declared parameter type.

use super::CudaKernelParameter;
use super::param::{DeepPerThreadBorrow, PerThreadShallowCopy, PtxJit, ShallowInteriorMutable};
use crate::utils::shared::{ThreadBlockShared, ThreadBlockSharedSlice};

macro_rules! parameters {
    ($($Declared:ty => $Seen:ty;)*) => {$(
        impl<T> CudaKernelParameter for $Declared { type DeviceType<'b> = $Seen; }
    )*};
}

parameters! {
    PerThreadShallowCopy<T> => T;
    &PerThreadShallowCopy<T> => &'b T;
    &PtxJit<PerThreadShallowCopy<T>> => &'b T;
    &ShallowInteriorMutable<T> => &'b T;
    DeepPerThreadBorrow<T> => T;
    &DeepPerThreadBorrow<T> => &'b T;
    &mut DeepPerThreadBorrow<T> => &'b mut T;
    PtxJit<DeepPerThreadBorrow<T>> => T;
    &PtxJit<DeepPerThreadBorrow<T>> => &'b T;
    &mut PtxJit<DeepPerThreadBorrow<T>> => &'b mut T;
    &mut ThreadBlockShared<T> => &'b mut ThreadBlockShared<T>;
    &mut ThreadBlockSharedSlice<T> => &'b mut ThreadBlockSharedSlice<T>;
}
