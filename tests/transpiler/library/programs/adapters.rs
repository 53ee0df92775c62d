// `script` says which calls to make, three bits each, so that ends and jumps are interleaved.

fn forward<I: Iterator>(mut items: I, mut script: u64) -> u64 where I::Item: Digest {
    let mut state = 0;
    for _ in 0..3 {
        let item = if script & 1 == 0 { items.next() } else { items.nth(script as usize >> 1 & 3) };
        state = mix(state, item.digest());
        script >>= 3;
    }
    items.fold(state, |state, item| mix(state, item.digest()))
}

fn both_ways<I: DoubleEndedIterator>(mut items: I, mut script: u64) -> u64 where I::Item: Digest {
    let mut state = 0;
    for _ in 0..4 {
        let jump = (script >> 2 & 1) as usize + 1;
        let item = match script & 3 {
            0 => items.next(),
            1 => items.next_back(),
            2 => items.nth(jump),
            _ => items.nth_back(jump),
        };
        state = mix(state, item.digest());
        script >>= 3;
    }
    items.fold(state, |state, item| mix(state, item.digest()))
}

fn exact<I>(items: I, script: u64) -> u64
where I: DoubleEndedIterator + ExactSizeIterator + Clone, I::Item: Digest {
    let summary = (items.len(), items.clone().count(), items.clone().last());
    mix(summary.digest(), both_ways(items, script))
}

fn indexed(o: &mut [u64], s: &[u64], n: usize, script: u64) {
    see!(o, exact(s.iter().enumerate().skip(n), script));
    see!(o, exact(s.iter().rev().copied().take(n + 2).enumerate(), script));
    see!(o, exact(s.iter().skip(1).zip(n..9).rev(), script));
    see!(o, exact(s.iter().enumerate().step_by(n + 1), script));
    see!(o, exact([1, 2, 3, n].into_iter().zip(s.chunks(2)).skip(1), script));
}

fn lazy(o: &mut [u64], s: &[u64], n: usize, script: u64) {
    let values = || s.iter().map(|x| x * 3);
    see!(o, exact(values().enumerate().skip(n), script));
    see!(o, exact(values().take(n + 2).zip(s.iter().cloned()).rev(), script));
    see!(o, exact(values().step_by(n + 1).peekable().fuse(), script));
    see!(o, both_ways(values().filter(|x| x % 2 == 0).chain(0..n as u64), script));
    see!(o, both_ways(values().filter_map(|x| x.checked_sub(7)).flat_map(|x| 0..x % 4), script));
    see!(o, both_ways(s.chunks(n + 1).flatten(), script));
    see!(o, forward(values().skip_while(|x| *x < 5).take_while(|x| *x != 18), script));
    see!(o, forward(values().scan(0, |sum, x| { *sum += x; Some(*sum) }).cycle().take(11), script));
    see!(o, forward(values().map_while(|x| 20u64.checked_sub(x)), script));
    see!(o, values().chain(n as u64..).size_hint(), values().filter(|_| true).skip(n).size_hint());
}

/// How often closures run, and how far a borrowed iterator has got.
fn effects(o: &mut [u64], s: &[u64], n: usize) {
    let calls = core::cell::Cell::new(0u64);
    let counted = || s.iter().inspect(|x| calls.set(mix(calls.get(), **x)));
    let _unused = counted().skip(n).step_by(2);
    see!(o, calls.get(), counted().skip(n).next(), calls.get(), counted().nth(n), calls.get());
    see!(o, all(counted().step_by(n + 1).take(2)), calls.get(), counted().count(), calls.get());
    see!(o, all(counted().zip(0..n)), calls.get(), all((0..n).zip(counted())), calls.get());
    let mapped = || s.iter().map(|x| calls.set(mix(calls.get(), *x)));
    see!(o, all(mapped().zip(0..n)), calls.get(), all(mapped().take(6).zip(0..n)), calls.get());
    see!(o, mapped().zip(0..=n).count(), calls.get(), mapped().eq([(); 3]), calls.get());
    let mut rest = s.iter();
    see!(o, all(rest.by_ref().step_by(2).take(n)), rest.len(), all(rest.by_ref().zip(0..1)));
    see!(o, rest.as_slice(), all(rest.by_ref().take_while(|x| **x < 6)), rest.next());
    let mut peeking = s.iter().peekable();
    see!(o, peeking.peek().copied(), peeking.next_if(|x| **x > 0), peeking.next_if_eq(&&0));
    see!(o, peeking.len(), peeking.peek_mut().is_some(), peeking.next_back(), all(peeking));
}

pub fn run(input: &[u64], o: &mut [u64]) {
    for len in 0..9 {
        for n in 0..5 {
            effects(o, &input[..len], n);
            for &seed in input {
                indexed(o, &input[..len], n, mix(seed, len as u64));
                lazy(o, &input[..len], n, mix(seed, len as u64));
            }
        }
    }
}
