use core::ops::{Bound, RangeBounds};

fn narrow(o: &mut [u64], a: i8, b: i8, step: usize) {
    see!(o, all(a..b), all((a..b).rev()), all(a..=b), all((a..=b).rev()));
    see!(o, all((a..b).step_by(step)), all((a..=b).step_by(step)));
    see!(o, all((a..b).step_by(step).rev()), all((a..=b).step_by(step).rev()));
    see!(o, all((a..b).rev().step_by(step)), all((a..=b).rev().step_by(step)));
    see!(o, (a..b).step_by(step).len(), (a..=b).len(), (a..b).count(), (a..=b).count());
    see!(o, (a..b).nth(step), (a..=b).nth(step), (a..b).nth_back(step), (a..=b).nth_back(step));
    see!(o, (a..b).last(), (a..=b).max(), (a..b).min(), (a..b).is_empty(), (a..=b).is_empty());
    let (c, d) = (a as u8, b as u8);
    see!(o, all((c..d).step_by(step)), all((c..=d).step_by(step)), all((c..=d).rev()));
    see!(o, all((c..).step_by(step.min(100)).take(4)), all((c..d).skip(step).take(3)));
    let mut started = (c..d).step_by(step);
    see!(o, started.next(), started.len(), started.next_back(), started.nth(1), all(started));
    let mut finished = c..=d;
    see!(o, all(&mut finished), finished.is_empty(), finished.contains(&d), finished.next_back());
    see!(o, (a..b).contains(&0), (a..=b).contains(&127), (a..).contains(&b), (..a).contains(&b));
    see!(o, (..=a).contains(&b), (Bound::Excluded(a), Bound::Unbounded).contains(&b));
    see!(o, (a as f32..b as f32).contains(&0.5), (0.0..=1.0).contains(&f32::NAN), (a..b) == (b..a));
}

fn wide(o: &mut [u64], n: u64, step: usize) {
    see!(o, all((u64::MAX - n..=u64::MAX).step_by(step)));
    see!(o, all((u64::MAX - n..u64::MAX).step_by(step)));
    see!(o, all((i64::MIN..i64::MAX).step_by(usize::MAX - step + 1).take(4)));
    see!(o, (n..=u64::MAX).size_hint(), (0..u128::MAX - n as u128).size_hint(), (n..).size_hint());
    see!(o, all((i128::MAX - n as i128..i128::MAX).step_by(step)), all((0..n as u128).rev()));
    see!(o, all((u32::MAX - n as u32..u32::MAX).step_by(step)), (n..u64::MAX).last());
}

pub fn run(input: &[u64], o: &mut [u64]) {
    let ends = [-128i8, -127, -1, 0, 1, 5, 126, 127];
    let steps = [1, 2, 3, 127, 128, 255, 256, 1 << 32, usize::MAX];
    for &k in &input[..steps.len()] {
        for &i in &input[..ends.len()] {
            wide(o, i, steps[k as usize]);
            for &j in &input[..ends.len()] {
                narrow(o, ends[i as usize], ends[j as usize], steps[k as usize]);
            }
        }
    }
    see!(o, all('a'..'e'), all(('a'..='e').rev()), all(('x'..).take(5)), ('a'..='z').size_hint());
    see!(o, all('\u{D7FE}'..'\u{E002}'), all(('\u{D7FE}'..=char::MAX).rev().step_by(99_999)));
    see!(o, ('\u{D7FE}'..'\u{E002}').size_hint(), all(('\u{D7FE}'..'\u{E002}').rev()));
}
