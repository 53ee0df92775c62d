// Goes before every program. `see!(o, values..)` hashes values into the slot of its own line.

macro_rules! see {
    ($o:ident, $($value:expr),+ $(,)?) => {{ $(record($o, line!(), $value);)+ }};
}

fn record<T: Digest>(o: &mut [u64], line: u32, value: T) {
    o[line as usize] = mix(o[line as usize], value.digest());
}

fn mix(state: u64, value: u64) -> u64 {
    let mixed = (state ^ value).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    mixed ^ mixed >> 29
}

pub trait Digest {
    fn digest(&self) -> u64;
}

macro_rules! by_cast {
    ($($T:ty)*) => {$(impl Digest for $T { fn digest(&self) -> u64 { *self as u64 } })*};
}

by_cast!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize bool char core::cmp::Ordering);

impl Digest for () { fn digest(&self) -> u64 { 7 } }
impl Digest for u128 { fn digest(&self) -> u64 { mix(*self as u64, (*self >> 64) as u64) } }
impl Digest for i128 { fn digest(&self) -> u64 { (*self as u128).digest() } }
impl Digest for f32 { fn digest(&self) -> u64 { (*self as f64).digest() } }
impl Digest for f64 { fn digest(&self) -> u64 { if *self != *self { 1 } else { self.to_bits() } } }
impl Digest for str { fn digest(&self) -> u64 { self.as_bytes().digest() } }
impl<T: Digest + ?Sized> Digest for &T { fn digest(&self) -> u64 { T::digest(self) } }
impl<T: Digest + ?Sized> Digest for &mut T { fn digest(&self) -> u64 { T::digest(self) } }

impl<T: Digest> Digest for [T] {
    fn digest(&self) -> u64 {
        let (mut state, mut index) = (self.len() as u64, 0);
        while index < self.len() {
            state = mix(state, self[index].digest());
            index += 1;
        }
        state
    }
}

impl<T: Digest, const N: usize> Digest for [T; N] {
    fn digest(&self) -> u64 { <[T]>::digest(self) }
}

impl<T: Digest> Digest for Option<T> {
    fn digest(&self) -> u64 { match self { Some(value) => mix(3, value.digest()), None => 5 } }
}

impl<T: Digest, E: Digest> Digest for Result<T, E> {
    fn digest(&self) -> u64 {
        match self { Ok(value) => mix(11, value.digest()), Err(error) => mix(13, error.digest()) }
    }
}

impl<A: Digest, B: Digest> Digest for (A, B) {
    fn digest(&self) -> u64 { mix(mix(17, self.0.digest()), self.1.digest()) }
}

impl<A: Digest, B: Digest, C: Digest> Digest for (A, B, C) {
    fn digest(&self) -> u64 { mix((&self.0, &self.1).digest(), self.2.digest()) }
}

/// Every item, in order.
fn all<I: Iterator>(mut items: I) -> u64 where I::Item: Digest {
    let mut state = 0;
    while let Some(item) = items.next() {
        state = mix(state, item.digest());
    }
    state
}
