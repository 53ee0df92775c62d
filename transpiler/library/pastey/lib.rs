//! The `pastey` crate, which is the successor of `paste`.

pub use ::paste::{expr, item, paste};
