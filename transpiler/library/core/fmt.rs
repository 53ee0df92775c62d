//! The formatting traits, so that bounds and impls resolve. The compiler formats a value by its
//! structure, and never calls `fmt`.

pub type Result = crate::result::Result<(), Error>;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Error;

pub struct Formatter<'a>;
pub struct Arguments<'a>;

pub trait Debug { fn fmt(&self, f: &mut Formatter<'_>) -> Result; }
pub trait Display { fn fmt(&self, f: &mut Formatter<'_>) -> Result; }
pub trait Binary { fn fmt(&self, f: &mut Formatter<'_>) -> Result; }
pub trait Octal { fn fmt(&self, f: &mut Formatter<'_>) -> Result; }
pub trait LowerHex { fn fmt(&self, f: &mut Formatter<'_>) -> Result; }
pub trait UpperHex { fn fmt(&self, f: &mut Formatter<'_>) -> Result; }
pub trait LowerExp { fn fmt(&self, f: &mut Formatter<'_>) -> Result; }
pub trait UpperExp { fn fmt(&self, f: &mut Formatter<'_>) -> Result; }
pub trait Pointer { fn fmt(&self, f: &mut Formatter<'_>) -> Result; }

pub trait Write {
    fn write_str(&mut self, text: &str) -> Result;

    fn write_char(&mut self, c: char) -> Result {
        let mut buffer = [0u8; 4];
        self.write_str(c.encode_utf8(&mut buffer))
    }
}
