use core::hash::{Hash, Hasher};

struct Bytes(u64);

impl Hasher for Bytes {
    fn finish(&self) -> u64 { self.0 }
    fn write(&mut self, bytes: &[u8]) { self.0 = mix(self.0, bytes.digest()) }
}

fn hashed(value: impl Hash) -> u64 {
    let mut hasher = Bytes(0);
    value.hash(&mut hasher);
    hasher.finish()
}

fn character(o: &mut [u64], c: char) {
    see!(o, c.is_ascii(), c.is_ascii_alphabetic(), c.is_ascii_alphanumeric(), c.is_ascii_control());
    see!(o, c.is_ascii_digit(), c.is_ascii_graphic());
    see!(o, c.is_ascii_hexdigit(), c.is_ascii_lowercase());
    see!(o, c.is_ascii_punctuation(), c.is_ascii_uppercase(), c.is_ascii_whitespace());
    see!(o, c.is_control(), c.is_whitespace(), c.len_utf8());
    see!(o, c.len_utf16(), c.eq_ignore_ascii_case(&'k'));
    see!(o, c.to_ascii_lowercase(), c.to_ascii_uppercase(), c.to_digit(36), c.is_digit(10));
    see!(o, char::from_digit(c as u32, 16), u8::try_from(c).ok(), u64::from(c), c.max('m'));
    let byte = c as u8;
    see!(o, byte.is_ascii_punctuation(), byte.to_ascii_uppercase(), char::from(byte));
    let mut buffer = [0; 4];
    let text = &*c.encode_utf8(&mut buffer);
    see!(o, text, text.chars().next(), text.chars().next_back());
}

pub fn run(input: &[u64], o: &mut [u64]) {
    for code in (0..0x3100).chain((0xd7f0..0x11_0100).step_by(253)) {
        see!(o, char::from_u32(code + input[0] as u32), char::try_from(code).ok());
        if let Some(c) = char::from_u32(code) {
            character(o, c);
        }
    }
    for &i in &input[..4] {
        let s = ["", "abc", " aé€😀 ", "ABC"][i as usize];
        see!(o, s.len(), s.is_empty(), all(s.bytes()), all(s.chars()), all(s.char_indices().rev()));
        see!(o, s == "abc", s < "ab", s.eq_ignore_ascii_case("abc"));
        see!(o, s.is_ascii(), s.is_char_boundary(3));
        see!(o, s.starts_with("ab"), s.ends_with(' '), s.contains("€"), s.find('é'), s.find(""));
        see!(o, s.trim(), s.trim_start(), s.trim_end(), s.trim_matches(['a', ' ']), s.get(1..3));
        see!(o, s.strip_prefix('a'), s.strip_suffix("BC"), s.rfind(char::is_whitespace));
        see!(o, all(s.split('b')), all(s.split("")), s.split_once("é€"), s.rsplit_once(' '));
        see!(o, all(s.split_whitespace()), s.trim_start_matches(""), s.trim_end_matches("c"));
        let bytes = [&b"a\xe2\x82"[..], b"\xed\xa0\x80", b"\xf4\x8f\xbf\xbf", b"ab\xc0\x80"];
        let text = core::str::from_utf8(bytes[i as usize]);
        see!(o, text.map_err(|e| (e.valid_up_to(), e.error_len())));
        see!(o, s.as_bytes().trim_ascii(), all(s.char_indices()));
        see!(o, hashed(s), hashed((i, 'x', true)), hashed([i as u16, 2]), hashed(i.checked_sub(2)));
    }
}
