//! The modules that are named after number types.

pub mod floats;
pub mod integers;
