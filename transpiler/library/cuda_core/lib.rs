//! The one item of cuda-oxide's host crate that a kernel's bounds may name.

#[always] pub unsafe trait DeviceCopy: Copy {}
