use core::ops::Bound;

fn views(o: &mut [u64], s: &[u64], a: usize, b: usize) {
    see!(o, s.get(a), s.get(a..b), s.get(a..), s.get(..b), s.get(..), s.get(a..=b), s.get(..=b));
    see!(o, s.get((Bound::Excluded(a), Bound::Included(b))), s.get(a..=usize::MAX));
    see!(o, s.first(), s.last(), s.split_first(), s.split_last(), s.split_at_checked(a));
    see!(o, s.first_chunk::<2>(), s.last_chunk::<3>(), s.split_first_chunk::<2>());
    see!(o, s.split_last_chunk::<2>(), s.as_chunks::<3>(), s.as_rchunks::<2>(), s.as_array::<2>());
    see!(o, <[u64; 3]>::try_from(s).ok(), <&[u64; 2]>::try_from(s).ok());
    see!(o, s.as_chunks::<2>().0.as_flattened(), all(s.array_windows::<2>()));
    let n = a + 1;
    see!(o, all(s.chunks(n)), all(s.chunks(n).rev()), all(s.windows(n)), s.windows(n).len());
    see!(o, all(s.chunks_exact(n)), s.chunks_exact(n).remainder(), s.chunks(usize::MAX).nth(b));
    see!(o, all(s.rchunks(n)), all(s.rchunks_exact(n).rev()), s.rchunks_exact(n).remainder());
    let mark = |x: &u64| *x as usize % n == 0;
    see!(o, all(s.split(mark)), all(s.rsplit(mark)));
    see!(o, all(s.splitn(b, mark)), all(s.rsplitn(b, mark)));
    see!(o, all(s.split_inclusive(mark)), all(s.split_inclusive(mark).rev()));
    see!(o, all(s.chunk_by(|x, y| x < y)), all(s.chunk_by(|x, y| x < y).rev()));
    let t = &s[a.min(s.len())..];
    see!(o, s.contains(&3), s.starts_with(t), s.ends_with(t), s.strip_suffix(t), s.strip_prefix(t));
    see!(o, s == t, s < t, s.cmp(t), s == [0, 4], s.is_sorted(), s.is_sorted_by(|x, y| x != y));
}

fn changes(o: &mut [u64], source: &[u64], k: usize) {
    let mut buffer = [0; 40];
    let len = source.len();
    let s = &mut buffer[..len];
    s.copy_from_slice(source);
    s.rotate_left(k.min(len));
    see!(o, &*s);
    s.reverse();
    s.rotate_right(k.min(len) / 2);
    see!(o, &*s);
    s.sort_by_key(|x| x % 3);
    see!(o, &*s);
    if len <= 20 {
        s.sort_unstable_by(|x, y| (y % 2).cmp(&(x % 2)));
        see!(o, &*s);
    }
    if k < len {
        see!(o, *s.select_nth_unstable(k).1);
    }
    s.sort_unstable();
    see!(o, &*s, s.binary_search(&(k as u64)), s.partition_point(|x| *x < k as u64));
    see!(o, s.binary_search_by_key(&2, |x| x / 3));
    for chunk in s.chunks_mut(k + 1) {
        chunk.swap(0, chunk.len() - 1);
    }
    s.chunks_exact_mut(k + 2).into_remainder().fill(77);
    s.split_mut(|x| *x == 4).for_each(|run| run.reverse());
    see!(o, &*s, s.get_disjoint_mut([1, k]).ok(), s.get_disjoint_mut([0..2, k..4]).ok());
    if k <= len {
        s.copy_within(k.., 0);
        s.copy_within(..len - k, k);
        let (left, right) = s.split_at_mut(len / 2);
        left.swap_with_slice(&mut right[..len / 2]);
        right[..k / 2].clone_from_slice(&source[..k / 2]);
    }
    if let Some((first, rest)) = s.split_first_mut() {
        rest.iter_mut().rev().step_by(2).for_each(|x| *x += *first);
    }
    see!(o, &*s);
}

pub fn run(input: &[u64], o: &mut [u64]) {
    let data: [u64; 40] = core::array::from_fn(|i| i as u64 * input[4] % 11);
    for a in 0..8 {
        for len in 0..8 {
            for b in 0..8 {
                views(o, &data[..len], a, b);
            }
        }
        for len in [0, 1, 2, 3, 7, 20, 21, 40] {
            changes(o, &data[..len], a);
        }
    }
    let mut array = [input[1], input[2], input[3]];
    see!(o, array.map(|x| x as f32), array.each_ref(), <[u8; 3]>::default(), array.clone());
    *array.each_mut()[1] += 5;
    see!(o, array, array < [1, 7, 4], <(u64, u64, u64)>::from(array), <[u64; 2]>::from((4, 5)));
    let (head, words, tail) = unsafe { data.align_to::<u32>() };
    see!(o, head.len(), words, tail.len(), core::slice::from_ref(&data[3]));
}
