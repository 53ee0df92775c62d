//! The result of a comparison.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(i8)]
pub enum Ordering {
    Less = -1,
    Equal = 0,
    Greater = 1,
}

impl Ordering {
    pub const fn is_eq(self) -> bool { matches!(self, Ordering::Equal) }
    pub const fn is_lt(self) -> bool { matches!(self, Ordering::Less) }
    pub const fn is_gt(self) -> bool { matches!(self, Ordering::Greater) }
    pub const fn is_ne(self) -> bool { !self.is_eq() }
    pub const fn is_le(self) -> bool { !self.is_gt() }
    pub const fn is_ge(self) -> bool { !self.is_lt() }

    pub const fn reverse(self) -> Ordering {
        match self {
            Ordering::Less => Ordering::Greater,
            Ordering::Equal => Ordering::Equal,
            Ordering::Greater => Ordering::Less,
        }
    }

    pub const fn then(self, other: Ordering) -> Ordering {
        if self.is_eq() { other } else { self }
    }

    pub fn then_with<F: FnOnce() -> Ordering>(self, other: F) -> Ordering {
        if self.is_eq() { other() } else { self }
    }
}
