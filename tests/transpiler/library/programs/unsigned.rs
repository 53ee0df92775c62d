// Completes integers.rs for an unsigned `T`.

fn by_sign(o: &mut [u64], a: T, b: T) {
    see!(o, a.is_power_of_two(), a.next_power_of_two(), a.checked_next_power_of_two(), a.isqrt());
    see!(o, a.checked_next_multiple_of(b), a.is_multiple_of(b), a.checked_signed_diff(b));
    if b != 0 {
        see!(o, a.div_ceil(b), a.next_multiple_of(b));
    }
    see!(o, a.carrying_add(b, true), a.borrowing_sub(b, true), a.carrying_mul_add(b, a, b));
    let s = b.cast_signed();
    see!(o, a.overflowing_add_signed(s), a.checked_add_signed(s), a.saturating_add_signed(s));
    see!(o, a.overflowing_sub_signed(s), a.checked_sub_signed(s), a.saturating_sub_signed(s));
    see!(o, a.wrapping_add_signed(s), a.wrapping_sub_signed(s));
}
