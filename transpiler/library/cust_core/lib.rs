//! The `cust_core` crate. Its one trait is implemented for every type, so its derive can be
//! ignored.

#[always] pub unsafe trait DeviceCopy: Copy {}
