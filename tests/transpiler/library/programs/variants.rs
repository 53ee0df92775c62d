// The mutable, reversed and unchecked forms of what the other programs try.

use core::mem::MaybeUninit;

fn bump<'a>(pieces: impl Iterator<Item = &'a mut [u64]>) {
    for (number, piece) in pieces.enumerate() {
        for x in piece {
            *x = *x * 3 % 17 + number as u64;
        }
    }
}

fn mutable(o: &mut [u64], s: &mut [u64], n: usize) {
    let mark = |x: &u64| x % 3 == 0;
    bump(s.rchunks_mut(n + 1));
    bump(s.rchunks_exact_mut(n + 1).rev());
    bump(s.chunk_by_mut(|a, b| a < b));
    bump(s.splitn_mut(n, mark).chain(None));
    bump(s.split_inclusive_mut(mark));
    bump(s.get_mut(1..=n).into_iter());
    see!(o, &*s, s.first_mut(), s.last_mut(), s.split_at_mut_checked(n), s.as_chunks_mut::<2>());
    see!(o, s.as_rchunks_mut::<3>(), s.last_chunk_mut::<2>(), s.split_first_chunk_mut::<2>());
    see!(o, <&mut [u64; 2]>::try_from(&mut *s).ok(), s.iter_mut().nth_back(n));
    s.sort_by(|a, b| (b % 4).cmp(&(a % 4)));
    see!(o, &*s, s.is_sorted_by_key(|x| !(x % 4)));
    s.sort();
    let mut rest = s.iter_mut();
    see!(o, rest.nth(n), rest.into_slice());
    let mut next = 0;
    s.fill_with(|| { next += 2; next });
    see!(o, &*s, unsafe { s.get_unchecked(..s.len() / 2) }, <&[u8]>::default());
}

fn hints(o: &mut [u64], s: &[u64], n: usize) {
    let v = || s.iter().map(|x| x + 1);
    see!(o, v().take(n).size_hint(), v().cycle().size_hint(), v().take_while(|_| true).size_hint());
    see!(o, v().step_by(n + 1).size_hint(), v().zip(0..).size_hint(), v().rev().len());
    see!(o, v().flat_map(|x| 0..x).size_hint(), s.split(|x| *x == 2).size_hint(), (n..).nth(n));
    see!(o, all(v().take(n).rev()), all(s.iter().take(n + 1).skip(1).step_by(2)));
    see!(o, all(s.iter().copied().skip(1).skip(n).rev()), all(core::iter::repeat(n).take(n).rev()));
    see!(o, all(s.windows(2).take(n).enumerate().skip(1).step_by(2)), (&mut v()).next_back());
}

pub fn run(input: &[u64], o: &mut [u64]) {
    for len in 0..8 {
        for n in 0..4 {
            hints(o, &input[..len], n);
            mutable(o, &mut <[u64; 8]>::try_from(&input[3..11]).unwrap()[..len], n);
        }
    }
    let (mut some, mut error) = (Some(input[2]), Err::<u64, u64>(input[3]));
    some.iter_mut().chain(&mut error).for_each(|x| *x += 1);
    see!(o, some.as_mut_slice(), error.as_mut().inspect_err(|_| ()), Option::<u8>::from(3));
    let mut slot = MaybeUninit::<[u64; 2]>::uninit();
    unsafe {
        slot.as_mut_ptr().write(core::array::repeat(input[5]));
        see!(o, slot.assume_init_ref(), error.unwrap_err_unchecked(), some.unwrap_unchecked());
        see!(o, input[5].unchecked_mul(3), (input[5] as f32 * 1.5).to_int_unchecked::<i16>());
    }
    let mut owned = [1, 2, input[7], 4].into_iter();
    see!(o, owned.nth(1), all(owned.clone().rev()), owned.as_slice(), owned.len());
}
