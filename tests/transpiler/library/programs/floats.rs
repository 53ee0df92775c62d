// For each float type `T`, with its module of constants as `consts`.

fn edge(n: u64) -> T {
    let edges = [
        0.0, -0.0, 0.5, -0.5, 1.0, -1.5, 2.5, 0.1, -7.3, 1e10, 0.49999997, 123.456, T::MAX, T::MIN,
        T::MIN_POSITIVE, T::from_bits(1), -T::from_bits(3), T::INFINITY, T::NEG_INFINITY, T::NAN,
    ];
    edges[n as usize]
}

/// For functions whose last bits differ between libraries.
fn rough(x: T) -> Option<i32> { (x == x).then_some((x * 64.0 + 0.37) as i32) }

fn one(o: &mut [u64], a: T) {
    see!(o, a.is_nan(), a.is_infinite(), a.is_finite(), a.is_normal(), a.is_subnormal());
    see!(o, a.classify() as u8, a.is_sign_negative(), a.is_sign_positive());
    see!(o, a.abs(), a.signum(), a.recip(), a.sqrt(), a.next_up(), a.next_down());
    see!(o, a.floor(), a.ceil(), a.trunc(), a.round(), a.round_ties_even(), a.fract());
    see!(o, a.to_radians(), a.to_degrees(), a.clamp(-1.0, 2.0));
    see!(o, a.to_bits(), a.to_le_bytes(), a.to_be_bytes(), T::from_be_bytes(a.to_le_bytes()));
    see!(o, a.powi(2), a.powi(3), a.powi(-2));
    for n in [0, 1, 5, 7, 30, -1, -3, i32::MAX, i32::MIN] {
        see!(o, a.powi(core::hint::black_box(n)));
    }
    if !(a.abs() > 10.0) {
        see!(o, [a.exp(), a.exp2(), a.exp_m1(), a.ln(), a.ln_1p(), a.log2(), a.log10()].map(rough));
        see!(o, [a.sin(), a.cos(), a.tan(), a.asin(), a.acos(), a.atan(), a.cbrt()].map(rough));
        see!(o, [a.sinh(), a.cosh(), a.tanh(), a.asinh(), a.acosh(), a.atanh()].map(rough));
        see!(o, [a.log(3.0), a.powf(1.5), a.hypot(2.0), a.atan2(-2.0), a.sin_cos().1].map(rough));
    }
}

fn two(o: &mut [u64], a: T, b: T) {
    // Which zero `min` and `max` choose is unspecified.
    see!(o, a.min(b) + 0.0, a.max(b) + 0.0);
    see!(o, a.copysign(b), a.midpoint(b), a.mul_add(b, 0.1), a.total_cmp(&b), a.partial_cmp(&b));
    see!(o, a.div_euclid(b), a.rem_euclid(b));
    see!(o, [a, b].iter().sum::<T>(), [a, b].into_iter().product::<T>(), &a + b, a * &b, -&a);
    see!(o, [a, b] < [b, a], (a, b) <= (a, a), Some(a) > Some(b), [a, b] == [a, b]);
}

const FOLDED: [T; 4] =
    [(-2.5 as T).abs(), (2.5 as T).round(), T::max(1.0, 2.0), T::MAX.next_down()];

pub fn run(input: &[u64], o: &mut [u64]) {
    see!(o, T::RADIX, T::MANTISSA_DIGITS, T::DIGITS, T::MIN_EXP, T::MAX_EXP, T::EPSILON);
    see!(o, T::MIN_10_EXP, T::MAX_10_EXP, FOLDED, input[..0].iter().map(|_| 1.0 as T).sum::<T>());
    use consts::*;
    see!(o, [PI, TAU, FRAC_PI_2, FRAC_PI_3, FRAC_PI_4, FRAC_PI_6, FRAC_PI_8, FRAC_1_PI, FRAC_2_PI]);
    see!(o, [FRAC_2_SQRT_PI, SQRT_2, FRAC_1_SQRT_2, E, LN_2, LN_10, LOG2_E, LOG2_10, LOG10_E]);
    see!(o, [LOG10_2, EULER_GAMMA, GOLDEN_RATIO]);
    for &i in input {
        one(o, edge(i));
        for &j in input {
            two(o, edge(i), edge(j));
        }
    }
}
