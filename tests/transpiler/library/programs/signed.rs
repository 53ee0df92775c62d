// Completes integers.rs for a signed `T`.

fn by_sign(o: &mut [u64], a: T, b: T) {
    see!(o, a.abs(), a.unsigned_abs(), a.overflowing_abs(), a.checked_abs(), a.saturating_abs());
    see!(o, a.saturating_neg(), a.signum(), a.is_positive(), a.is_negative(), a.checked_isqrt());
    let u = b.cast_unsigned();
    see!(o, a.overflowing_add_unsigned(u), a.checked_add_unsigned(u), a.saturating_add_unsigned(u));
    see!(o, a.overflowing_sub_unsigned(u), a.checked_sub_unsigned(u), a.saturating_sub_unsigned(u));
    see!(o, a.wrapping_add_unsigned(u), a.wrapping_sub_unsigned(u));
}
