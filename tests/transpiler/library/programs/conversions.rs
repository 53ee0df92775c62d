use core::time::Duration;

const NUMBERS: [&str; 34] = [
    "0", "-0.0", "+1", "2.5", ".5", "5.", "1e3", "1E-3", "00.00120e+2", "0.1", "16777217",
    "9007199254740993", "9007199254740993.000000000000000000001", "1.7976931348623158e308",
    "1.7976931348623159e308", "3.4028235e38", "3.4028236e38", "2.2250738585072011e-308",
    "2.4703282292062327e-324", "2.4703282292062328e-324", "7.006492321624085e-46", "1e-400",
    "1e99999999999", "0e99999999999", "-INF", "Infinity", "nan", "", "-", ".", "1e", "e5", "1.2.3",
    " 1",
];

fn parts(duration: Duration) -> (u64, u32) { (duration.as_secs(), duration.subsec_nanos()) }

struct NotClone;

pub fn run(input: &[u64], o: &mut [u64]) {
    for text in NUMBERS {
        see!(o, text.parse::<f32>().ok(), text.parse::<f64>().ok());
    }
    see!(o, "true".parse::<bool>().ok(), "false".parse::<bool>().ok(), "1".parse::<bool>().ok());
    see!(o, "xxaxx".trim_left_matches('x'), "xxaxx".trim_right_matches("x"), " a ".trim_left());
    let mut buffer = *b"abc";
    let text = unsafe { core::str::from_utf8_unchecked_mut(&mut buffer) };
    unsafe { text.as_bytes_mut()[1] = b'Z' };
    see!(o, &*text, core::iter::empty::<NotClone>().clone().len());

    let long = Duration::new(input[7], 2_750_000_001);
    let short = Duration::from_micros(input[13] * 99_999);
    see!(o, parts(long + short), parts(long - short), parts(3 * long), parts(long / 7));
    see!(o, long.as_millis(), long.as_micros(), long.as_nanos(), long.subsec_millis(), long > short);
    see!(o, long.as_secs_f32(), long.as_secs_f64(), short.checked_sub(long).map(parts));
    see!(o, Duration::MAX.checked_add(short).map(parts), parts(Duration::MAX.saturating_mul(2)));
    see!(o, parts(short.abs_diff(long)), parts([long, short].iter().sum()), long.is_zero());
    for secs in [0.0, 4.2e-7, 0.5e-9, 976562.5e-9, 2929687.5e-9, 0.9999999999, 2.7, 3e10, 1e-40] {
        see!(o, parts(Duration::from_secs_f64(secs)), parts(Duration::from_secs_f32(secs as f32)));
    }
}
