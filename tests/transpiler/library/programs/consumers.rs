use core::iter;
use core::ops::ControlFlow;

#[derive(Default)]
struct Tally(u64);

impl Extend<u64> for Tally {
    fn extend<I: IntoIterator<Item = u64>>(&mut self, items: I) {
        for item in items {
            self.0 = mix(self.0, item);
        }
    }
}

impl FromIterator<u64> for Tally {
    fn from_iter<I: IntoIterator<Item = u64>>(items: I) -> Self { Tally(all(items.into_iter())) }
}

impl Digest for Tally { fn digest(&self) -> u64 { self.0 } }

fn consume(o: &mut [u64], s: &[u64]) {
    let v = || s.iter().map(|x| x * 7 % 5);
    see!(o, v().sum::<u64>(), s.iter().product::<u64>(), v().reduce(mix), v().rfold(0, mix));
    see!(o, v().min(), s.iter().max(), v().count(), v().last());
    see!(o, v().enumerate().min_by_key(|p| p.1), v().enumerate().max_by_key(|p| p.1));
    see!(o, v().zip(0..).min_by(|a, b| a.0.cmp(&b.0)), v().zip(0..).max_by(|a, b| a.0.cmp(&b.0)));
    see!(o, v().all(|x| x < 4), v().any(|x| x == 3), v().find(|x| *x > 2), v().rfind(|x| *x > 2));
    see!(o, v().position(|x| x == 4), v().rposition(|x| x == 2));
    see!(o, v().find_map(|x| x.checked_sub(3)));
    see!(o, v().try_fold(9u64, |a, x| a.checked_sub(x)));
    see!(o, v().try_rfold(9u64, |a, x| a.checked_sub(x)));
    see!(o, v().try_for_each(|x| if x == 3 { Err(x) } else { Ok(()) }));
    let stop = |x| if x == 1 { ControlFlow::Break(x) } else { ControlFlow::Continue(()) };
    see!(o, v().try_for_each(stop).break_value());
    see!(o, v().cmp([0, 2, 4]), v().partial_cmp([0, 2]));
    see!(o, v().eq([0, 2]), v().ne([0]), v().lt([0, 3]));
    see!(o, v().le([0]), v().gt([0]), v().ge([0, 2, 4]));
    see!(o, v().is_sorted(), v().is_sorted_by_key(|x| !x));
    see!(o, v().collect::<Tally>(), v().partition::<Tally, _>(|x| *x > 1));
    see!(o, v().zip(1..).unzip::<_, _, Tally, Tally>());
    see!(o, v().map(|x| 3u64.checked_sub(x)).collect::<Option<Tally>>());
    see!(o, v().map(|x| 3u64.checked_sub(x)).sum::<Option<u64>>());
    see!(o, v().map(|x| if x == 3 { Err(x) } else { Ok(x + 1) }).product::<Result<u64, u64>>());
    let mut seen = 0;
    v().for_each(|x| seen = mix(seen, x));
    see!(o, seen);
}

pub fn run(input: &[u64], o: &mut [u64]) {
    for len in 0..9 {
        consume(o, &input[..len]);
        consume(o, &input[len..9]);
    }
    let n = input[3];
    see!(o, all(iter::empty::<u8>()), all(iter::once(n).chain(iter::once_with(|| 4))));
    see!(o, all(iter::repeat(n).take(3)));
    see!(o, all(iter::repeat_n(n, 2).rev()), iter::repeat_n(n, 4).len());
    see!(o, all(iter::successors(Some(n), |x| x.checked_mul(1000))), all(iter::zip(input, 1..4)));
    let (mut up, mut down) = (n, n);
    see!(o, all(iter::repeat_with(|| { up += 2; up }).take(3)));
    see!(o, all(iter::from_fn(|| { down = down.checked_sub(1)?; Some(down) })));
}
