// For each integer type `T`.

pub fn edge(n: u64) -> T {
    let root = (1 as T) << (T::BITS / 2);
    let edges = [
        0, 1, 2, 3, 7, 10, 100, !0, !1, !6, T::MIN, T::MIN + 1, T::MAX, T::MAX - 1, T::MAX / 2 + 1,
        root, root - 1, root / 2, !root, 0x0123_4567_89ab_cdef_1357_9bdf_0246_8ace_u128 as T,
    ];
    edges[n as usize]
}

fn one(o: &mut [u64], a: T) {
    see!(o, a.count_ones(), a.count_zeros(), a.leading_zeros(), a.trailing_zeros());
    see!(o, a.leading_ones(), a.trailing_ones(), a.reverse_bits(), a.swap_bytes());
    see!(o, a.to_be(), a.to_le(), T::from_be(a), T::from_le(a));
    see!(o, a.to_be_bytes(), a.to_le_bytes(), a.to_ne_bytes(), T::from_be_bytes(a.to_le_bytes()));
    see!(o, T::from_le_bytes(a.to_be_bytes()), T::from_ne_bytes(a.to_be_bytes()));
    see!(o, a.wrapping_neg(), a.overflowing_neg(), a.checked_neg());
    see!(o, a.checked_ilog2(), a.checked_ilog10());
    if a > 0 {
        see!(o, a.ilog2(), a.ilog10(), a.ilog(3), a.isqrt());
    }
    see!(o, u8::try_from(a).ok(), i8::try_from(a).ok(), u32::try_from(a).ok());
    see!(o, i32::try_from(a).ok(), usize::try_from(a).ok(), i128::try_from(a).ok());
    for n in [0, 1, 2, 3, 7, T::BITS - 1, T::BITS, T::BITS + 1, 200] {
        see!(o, a.rotate_left(n), a.rotate_right(n), a.wrapping_shl(n), a.wrapping_shr(n));
        see!(o, a.checked_shl(n), a.checked_shr(n), a.unbounded_shl(n), a.unbounded_shr(n));
        see!(o, a.pow(n), a.overflowing_pow(n), a.checked_pow(n), a.saturating_pow(n));
    }
}

fn two(o: &mut [u64], a: T, b: T) {
    see!(o, a.overflowing_add(b), a.checked_add(b), a.saturating_add(b), a.wrapping_add(b));
    see!(o, a.overflowing_sub(b), a.checked_sub(b), a.saturating_sub(b), a.wrapping_sub(b));
    see!(o, a.overflowing_mul(b), a.checked_mul(b), a.saturating_mul(b), a.wrapping_mul(b));
    see!(o, a.checked_div(b), a.checked_rem(b), a.checked_div_euclid(b), a.checked_rem_euclid(b));
    see!(o, a.abs_diff(b), a.midpoint(b), a.checked_ilog(b));
    see!(o, a.min(b), a.max(b), a.cmp(&b), a.partial_cmp(&b), a.clamp(b.min(7), b.max(7)));
    if b != 0 {
        see!(o, a.overflowing_div(b), a.overflowing_rem(b), a.saturating_div(b));
        see!(o, a.overflowing_div_euclid(b), a.overflowing_rem_euclid(b));
    }
}

const FOLDED: [T; 4] =
    [T::MAX.saturating_mul(3), T::MIN.saturating_pow(3), T::MAX.isqrt(), (6 as T).reverse_bits()];

pub fn run(input: &[u64], o: &mut [u64]) {
    see!(o, FOLDED, (const { core::hint::black_box(T::MAX.swap_bytes().to_be_bytes()) }));
    see!(o, T::MIN, T::MAX, T::BITS, T::min_value(), T::max_value(), T::default(), T::from(true));
    for &i in input {
        one(o, edge(i));
        for &j in input {
            two(o, edge(i), edge(j));
            by_sign(o, edge(i), edge(j));
        }
    }
}
