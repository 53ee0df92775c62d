//! The `cust_core` crate. Its one trait holds for every type, so that its derive need not run.

#[always] pub unsafe trait DeviceCopy: Copy {}
