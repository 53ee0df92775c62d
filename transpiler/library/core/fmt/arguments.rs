//! What `format_args!` expands to: a list of texts, each with a value that follows it.

use super::{__Options, Binary, Debug, Display, Formatter, LowerExp, LowerHex, Octal, Pointer};
use super::{Result, UpperExp, UpperHex, Write};

#[derive(Clone, Copy)]
pub struct Arguments<'a> {
    pieces: &'a [__Piece<'a>],
}

/// `value` points to a value of the type that `show` was instantiated for.
pub struct __Piece<'a> {
    text: &'static str,
    value: *const u8,
    show: Option<fn(*const u8, &mut Formatter<'_>) -> Result>,
    options: __Options,
}

macro_rules! constructors {
    ($($Trait:ident)*) => {$(
        impl<'a> __Piece<'a> {
            pub fn $Trait<T: $Trait>(text: &'static str, value: &'a T, options: __Options) -> Self {
                let show: fn(*const u8, &mut Formatter<'_>) -> Result =
                    |value, f| <T as $Trait>::fmt(unsafe { &*(value as *const T) }, f);
                __Piece { text, value: value as *const T as *const u8, show: Some(show), options }
            }
        }
    )*};
}

constructors! { Binary Debug Display LowerExp LowerHex Octal Pointer UpperExp UpperHex }

impl<'a> __Piece<'a> {
    pub const fn last(text: &'static str) -> Self {
        __Piece { text, value: crate::ptr::null(), show: None, options: __Options::PLAIN }
    }
}

impl<'a> Arguments<'a> {
    pub const fn __new(pieces: &'a [__Piece<'a>]) -> Self { Arguments { pieces } }

    pub const fn as_str(&self) -> Option<&'static str> {
        if self.pieces.len() == 1 { Some(self.pieces[0].text) } else { None }
    }

    #[inline(never)]
    pub(super) fn show(self, outer: &mut Formatter<'_>) -> Result {
        for piece in self.pieces {
            if !piece.text.is_empty() {
                outer.write_str(piece.text)?;
            }
            if let Some(show) = piece.show {
                show(piece.value, &mut outer.with_options(piece.options))?;
            }
        }
        Ok(())
    }
}

pub fn write<W: ?Sized + Write>(mut output: &mut W, arguments: Arguments<'_>) -> Result {
    arguments.show(&mut Formatter::over(&mut output, __Options::PLAIN))
}

impl Display for Arguments<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result { self.show(f) }
}

impl Debug for Arguments<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result { self.show(f) }
}
