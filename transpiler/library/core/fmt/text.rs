//! Formatting of strings, characters and `bool`.

use super::{Debug, Display, Formatter, Result, Write};

impl Display for str {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result { f.pad(self) }
}

impl Display for char {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        if f.width().is_none() && f.precision().is_none() {
            return f.write_char(*self);
        }
        f.pad(self.encode_utf8(&mut [0; 4]))
    }
}

impl Display for bool {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result { f.pad(if *self { "true" } else { "false" }) }
}

impl Debug for bool {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result { Display::fmt(self, f) }
}

impl Debug for str {
    #[inline(never)]
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        f.write_char('"')?;
        for c in self.chars() {
            escaped(c, '"', f)?;
        }
        f.write_char('"')
    }
}

impl Debug for char {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        f.write_char('\'')?;
        escaped(*self, '\'', f)?;
        f.write_char('\'')
    }
}

/// Unicode's tables decide what is escaped. Without them, only these common blocks are known.
#[inline(never)]
fn escaped(c: char, quote: char, f: &mut Formatter<'_>) -> Result {
    match c {
        '\0' => f.write_str("\\0"),
        '\t' => f.write_str("\\t"),
        '\n' => f.write_str("\\n"),
        '\r' => f.write_str("\\r"),
        _ if c == '\\' || c == quote => f.write_char('\\').and_then(|_| f.write_char(c)),
        '\x01'..='\x1f' | '\x7f'..='\u{a0}' | '\u{ad}' => write!(f, "\\u{{{:x}}}", c as u32),
        ' '..='\u{2ff}' | '\u{391}'..='\u{3a1}' | '\u{3a3}'..='\u{482}' | '\u{2010}'..='\u{2027}'
        | '\u{20a0}'..='\u{20c0}' | '\u{2190}'..='\u{2426}' | '\u{3041}'..='\u{3096}'
        | '\u{30a0}'..='\u{30ff}' | '\u{4e00}'..='\u{9fff}' | '\u{ac00}'..='\u{d7a3}'
        | '\u{1f300}'..='\u{1f6d7}' => f.write_char(c),
        _ => panic!("`{{:?}}` of U+{:04X} needs Unicode's tables, which kernels lack", c as u32),
    }
}
