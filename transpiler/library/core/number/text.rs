//! Integers from text.

use crate::builtin::Int;
use crate::str::parse::{ParseIntError, integer};

impl<T: Int> T {
    pub fn from_str_radix(text: &str, radix: u32) -> Result<T, ParseIntError> {
        integer(text, radix)
    }
}
