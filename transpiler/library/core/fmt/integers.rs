//! Formatting of integers.

use super::{Binary, Debug, Display, Formatter, LowerHex, Octal, Result, UpperHex};
use crate::builtin::{Int, Unsigned};
use crate::str::from_utf8_unchecked;

/// Writes a magnitude in a radix. `ten` is the character for that digit.
#[inline(never)]
fn digits<T: Unsigned, const RADIX: u8>(
    mut value: T,
    is_nonnegative: bool,
    prefix: &str,
    ten: u8,
    f: &mut Formatter<'_>,
) -> Result {
    let mut buffer = [0u8; size_of::<T>() * 8];
    let mut start = buffer.len();
    loop {
        let digit = (value % RADIX as T) as u8;
        start -= 1;
        buffer[start] = if digit < 10 { b'0' + digit } else { ten + digit - 10 };
        value /= RADIX as T;
        if value == 0 {
            break;
        }
    }
    f.pad_integral(is_nonnegative, prefix, unsafe { from_utf8_unchecked(&buffer[start..]) })
}

impl<T: Int> Display for T {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let magnitude = if *self < 0 { self.wrapping_neg() } else { *self };
        digits::<T::Unsigned, 10>(magnitude as T::Unsigned, *self >= 0, "", b'a', f)
    }
}

impl<T: Int> Debug for T {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match f.options.debug_hex {
            b'x' => LowerHex::fmt(self, f),
            b'X' => UpperHex::fmt(self, f),
            _ => Display::fmt(self, f),
        }
    }
}

macro_rules! radixes {
    ($($Trait:ident $radix:literal $prefix:literal $ten:literal;)*) => {$(
        impl<T: Int> $Trait for T {
            fn fmt(&self, f: &mut Formatter<'_>) -> Result {
                digits::<T::Unsigned, $radix>(*self as T::Unsigned, true, $prefix, $ten, f)
            }
        }
    )*};
}

radixes! {
    Binary 2 "0b" b'a';
    Octal 8 "0o" b'a';
    LowerHex 16 "0x" b'a';
    UpperHex 16 "0x" b'A';
}
