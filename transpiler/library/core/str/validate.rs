//! Bytes as text, if they are well-formed UTF-8.

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Utf8Error {
    valid_up_to: usize,
    error_len: Option<u8>,
}

impl Utf8Error {
    pub const fn valid_up_to(&self) -> usize { self.valid_up_to }

    pub const fn error_len(&self) -> Option<usize> {
        match self.error_len { Some(len) => Some(len as usize), None => None }
    }
}

pub const fn from_utf8(bytes: &[u8]) -> Result<&str, Utf8Error> {
    let mut start = 0;
    while start < bytes.len() {
        // The bounds on the second byte exclude overlong forms, surrogates and values beyond
        // Unicode.
        let (width, mut low, mut high) = match bytes[start] {
            0..=0x7F => (1, 0, 0),
            0xC2..=0xDF => (2, 0x80, 0xBF),
            0xE0 => (3, 0xA0, 0xBF),
            0xED => (3, 0x80, 0x9F),
            0xE1..=0xEF => (3, 0x80, 0xBF),
            0xF0 => (4, 0x90, 0xBF),
            0xF1..=0xF3 => (4, 0x80, 0xBF),
            0xF4 => (4, 0x80, 0x8F),
            _ => return Err(Utf8Error { valid_up_to: start, error_len: Some(1) }),
        };
        let mut seen = 1;
        while seen < width {
            if start + seen == bytes.len() {
                return Err(Utf8Error { valid_up_to: start, error_len: None });
            }
            if bytes[start + seen] < low || bytes[start + seen] > high {
                return Err(Utf8Error { valid_up_to: start, error_len: Some(seen as u8) });
            }
            (low, high, seen) = (0x80, 0xBF, seen + 1);
        }
        start += width;
    }
    Ok(unsafe { super::from_utf8_unchecked(bytes) })
}
