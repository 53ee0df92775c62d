//! Searching, trimming and splitting text.

use super::from_utf8_unchecked;

/// A search pattern: a string, a character, a set of characters, or a predicate.
pub trait Pattern {
    /// The length of the match that `text` starts with, or ends with.
    fn at_edge(pattern: &mut Self, text: &str, is_end: bool) -> Option<usize>;
}

impl Pattern for &str {
    fn at_edge(pattern: &mut Self, text: &str, is_end: bool) -> Option<usize> {
        let (text, wanted) = (text.as_bytes(), pattern.as_bytes());
        let is_there = if is_end { text.ends_with(wanted) } else { text.starts_with(wanted) };
        is_there.then_some(wanted.len())
    }
}

macro_rules! of_characters {
    ($([$($generics:tt)*] $P:ty, |$pattern:ident, $c:ident| $test:expr;)*) => {$(
        impl<$($generics)*> Pattern for $P {
            fn at_edge($pattern: &mut Self, text: &str, is_end: bool) -> Option<usize> {
                let $c = if is_end { text.chars().next_back() } else { text.chars().next() }?;
                $test.then_some($c.len_utf8())
            }
        }
    )*};
}

of_characters! {
    [] char, |one, c| c == *one;
    [] &[char], |several, c| several.contains(&c);
    [const N: usize] [char; N], |several, c| several.contains(&c);
    [const N: usize] &[char; N], |several, c| several.contains(&c);
    [F: FnMut(char) -> bool] F, |test, c| test(c);
}

fn head(text: &str, end: usize) -> &str {
    unsafe { from_utf8_unchecked(text.as_bytes().get_unchecked(..end)) }
}

fn tail(text: &str, start: usize) -> &str {
    unsafe { from_utf8_unchecked(text.as_bytes().get_unchecked(start..)) }
}

/// The start and the end of the first match that starts at `from` or later.
fn first<P: Pattern>(text: &str, pattern: &mut P, from: usize) -> Option<(usize, usize)> {
    (from..text.len() + 1)
        .filter(|&at| text.is_char_boundary(at))
        .find_map(|at| Some((at, at + P::at_edge(pattern, tail(text, at), false)?)))
}

fn last<P: Pattern>(text: &str, pattern: &mut P) -> Option<(usize, usize)> {
    (0..text.len() + 1)
        .rev()
        .filter(|&at| text.is_char_boundary(at))
        .find_map(|at| Some((at - P::at_edge(pattern, head(text, at), true)?, at)))
}

fn trimmed<'a, P: Pattern>(mut text: &'a str, pattern: &mut P, is_end: bool) -> &'a str {
    while let Some(len @ 1..) = P::at_edge(pattern, text, is_end) {
        text = if is_end { head(text, text.len() - len) } else { tail(text, len) };
    }
    text
}

impl str {
    pub fn starts_with<P: Pattern>(&self, pattern: P) -> bool {
        self.strip_prefix(pattern).is_some()
    }

    pub fn ends_with<P: Pattern>(&self, pattern: P) -> bool { self.strip_suffix(pattern).is_some() }
    pub fn contains<P: Pattern>(&self, pattern: P) -> bool { self.find(pattern).is_some() }

    pub fn find<P: Pattern>(&self, mut pattern: P) -> Option<usize> {
        first(self, &mut pattern, 0).map(|found| found.0)
    }

    pub fn rfind<P: Pattern>(&self, mut pattern: P) -> Option<usize> {
        last(self, &mut pattern).map(|found| found.0)
    }

    pub fn strip_prefix<P: Pattern>(&self, mut pattern: P) -> Option<&str> {
        P::at_edge(&mut pattern, self, false).map(|len| tail(self, len))
    }

    pub fn strip_suffix<P: Pattern>(&self, mut pattern: P) -> Option<&str> {
        P::at_edge(&mut pattern, self, true).map(|len| head(self, self.len() - len))
    }

    pub fn trim(&self) -> &str { self.trim_matches(char::is_whitespace) }
    pub fn trim_start(&self) -> &str { self.trim_start_matches(char::is_whitespace) }
    pub fn trim_end(&self) -> &str { self.trim_end_matches(char::is_whitespace) }

    pub fn trim_matches<P: Pattern>(&self, mut pattern: P) -> &str {
        let rest = trimmed(self, &mut pattern, false);
        trimmed(rest, &mut pattern, true)
    }

    pub fn trim_start_matches<P: Pattern>(&self, mut pattern: P) -> &str {
        trimmed(self, &mut pattern, false)
    }

    pub fn trim_end_matches<P: Pattern>(&self, mut pattern: P) -> &str {
        trimmed(self, &mut pattern, true)
    }

    pub fn trim_left(&self) -> &str { self.trim_start() }
    pub fn trim_right(&self) -> &str { self.trim_end() }

    pub fn trim_left_matches<P: Pattern>(&self, pattern: P) -> &str {
        self.trim_start_matches(pattern)
    }

    pub fn trim_right_matches<P: Pattern>(&self, pattern: P) -> &str {
        self.trim_end_matches(pattern)
    }

    pub fn split_once<P: Pattern>(&self, mut pattern: P) -> Option<(&str, &str)> {
        first(self, &mut pattern, 0).map(|(start, end)| (head(self, start), tail(self, end)))
    }

    pub fn rsplit_once<P: Pattern>(&self, mut pattern: P) -> Option<(&str, &str)> {
        last(self, &mut pattern).map(|(start, end)| (head(self, start), tail(self, end)))
    }

    pub fn split<P: Pattern>(&self, pattern: P) -> Split<'_, P> {
        Split { rest: Some(self), pattern, from: 0 }
    }

    pub fn split_whitespace(&self) -> impl Iterator<Item = &str> + Clone {
        self.split(char::is_whitespace).filter(|word| !word.is_empty())
    }
}

/// `from` is 1 after an empty match, which must not be found again.
#[derive(Clone)]
pub struct Split<'a, P> {
    rest: Option<&'a str>,
    pattern: P,
    from: usize,
}

impl<'a, P: Pattern> Iterator for Split<'a, P> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        let text = self.rest.take()?;
        let Some((start, end)) = first(text, &mut self.pattern, self.from) else {
            return Some(text);
        };
        self.from = (start == end) as usize;
        self.rest = Some(tail(text, end));
        Some(head(text, start))
    }
}
