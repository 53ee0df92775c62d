use core::cmp::{self, Reverse};
use core::num::{NonZero, NonZeroU32, Saturating, Wrapping};

fn halve(x: u64) -> Result<u64, u8> { if x % 2 == 0 { Ok(x / 2) } else { Err(x as u8) } }
fn quarter(x: u64) -> Result<u64, u32> { Ok(halve(halve(x)?)?) }

fn options(o: &mut [u64], a: Option<u64>, b: Option<u64>) {
    see!(o, a.is_some(), a.is_none(), a.is_some_and(|x| x > 1), a.is_none_or(|x| x > 1));
    see!(o, a.unwrap_or(9), a.unwrap_or_else(|| 8), a.unwrap_or_default(), a.as_slice());
    see!(o, a.map(|x| x + 1), a.map_or(3, |x| x * 2), a.map_or_else(|| 4, |x| x), a.ok_or(1u8));
    see!(o, a.and(b), a.or(b), a.xor(b), a.and_then(|_| b), a.or_else(|| b), a.filter(|x| *x == 2));
    see!(o, a.zip(b), a.zip(b).unzip(), Some(a).flatten(), a.map(halve).transpose());
    see!(o, a == b, a < b, a.cmp(&b), a.max(b), a.as_ref().copied(), all(a.iter().chain(&b)));
    let mut c = a;
    see!(o, c.take_if(|x| *x == 1), *c.get_or_insert(6), c.replace(7), c.take(), c);
    see!(o, *c.get_or_insert_default(), *c.insert(2), c.as_mut().cloned(), Some(&3).as_deref());
}

fn results(o: &mut [u64], a: Result<u64, u8>, b: Result<u64, u8>) {
    see!(o, a.is_ok(), a.is_err(), a.is_ok_and(|x| x > 0));
    see!(o, a.is_err_and(|e| e > 1), a.ok(), a.err());
    see!(o, a.map(|x| x + 1), a.map_err(|e| e + 1));
    see!(o, a.map_or(5, |x| x), a.map_or_else(u64::from, |x| x));
    see!(o, a.and(b), a.or(b), a.and_then(halve), a.or_else(|_| b));
    see!(o, a.unwrap_or(3), a.unwrap_or_default());
    see!(o, a == b, a.cmp(&b), a.as_ref().copied());
    see!(o, a.map(Some).transpose(), a.map(halve).flatten());
    see!(o, all(a.iter()), all(a.into_iter()), a.unwrap_or_else(u64::from));
}

fn orders(o: &mut [u64], x: u64, y: u64) {
    let (a, b) = ((x % 2, x), (y % 2, y));
    see!(o, a.cmp(&b), a < b, a >= b, a != b, a.min(b), a.clamp((0, 2), (1, 1)), cmp::max(a, b));
    see!(o, cmp::min_by_key(a, b, |p| p.0), cmp::max_by_key(a, b, |p| p.0));
    see!(o, cmp::min_by(a, b, |p, q| p.0.cmp(&q.0)), cmp::max_by(a, b, |p, q| p.0.cmp(&q.0)));
    see!(o, Reverse(x) < Reverse(y), Reverse(x).max(Reverse(y)).0, (x > 1).cmp(&(y > 1)));
    let order = x.cmp(&y);
    see!(o, order.reverse(), order.then(1.cmp(&x)), order.then_with(|| y.cmp(&2)), order.is_le());
    see!(o, (x, 1, 2, 3, 4, y) < (y, 1, 2, 3, 4, x), <(u8, f32, bool)>::default());
}

fn wrappers(o: &mut [u64], x: u64, y: u64) {
    let (a, b) = (Wrapping((x * 50) as i8), Wrapping((y * 40 + 1) as i8));
    see!(o, (a + b).0, (a - &b).0, (a * b).0, (a / b).0, (a % b).0, (a ^ b).0, (-a).0, (a << 9).0);
    let mut c = Saturating((x * 50) as u8);
    c += 100;
    c *= Saturating(y as u8);
    see!(o, c.0, (c - Saturating(120)).0, c.pow(2).0, [a, b].iter().sum::<Wrapping<i8>>().0);
    let n = NonZeroU32::new(x as u32);
    see!(o, n.map(NonZero::get), n.map(|n| (9 / n, 9 % n, n.ilog2())));
    see!(o, size_of_val(&n), n.map(u32::from));
}

pub fn run(input: &[u64], o: &mut [u64]) {
    for &x in &input[..5] {
        see!(o, quarter(x), (x > 2).then_some(x), (x > 2).then(|| x));
        for &y in &input[..5] {
            options(o, x.checked_sub(1), y.checked_sub(1));
            results(o, halve(x), halve(y));
            orders(o, x, y);
            wrappers(o, x, y);
        }
    }
}
