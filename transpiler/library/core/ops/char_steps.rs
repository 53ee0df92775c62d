//! Counting through `char`, which has no values from U+D800 to U+DFFF.

/// How many characters come before this one.
pub fn rank(c: char) -> usize { if c < '\u{E000}' { c as usize } else { c as usize - 0x800 } }

pub fn after(c: char) -> char {
    if c == '\u{D7FF}' { '\u{E000}' } else { unsafe { char::from_u32_unchecked(c as u32 + 1) } }
}

pub fn before(c: char) -> char {
    if c == '\u{E000}' { '\u{D7FF}' } else { unsafe { char::from_u32_unchecked(c as u32 - 1) } }
}
