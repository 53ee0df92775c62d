//! Spans of time. A kernel can compute with them, but it has no clock.

use crate::iter::Sum;
use crate::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Sub, SubAssign};

#[refuse("kernels have no system clock", "time the launch on the host")]
pub struct Instant;

#[refuse("kernels have no system clock", "pass the time as a parameter")]
pub struct SystemTime;

const BILLION: u32 = 1_000_000_000;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Duration {
    secs: u64,
    nanos: u32,
}

macro_rules! units {
    ($($per_second:literal $from:ident $whole:ident $part:ident;)*) => {$(
        impl Duration {
            pub const fn $from(count: u64) -> Duration {
                let nanos = (count % $per_second) as u32 * (BILLION / $per_second);
                Duration { secs: count / $per_second, nanos }
            }

            pub const fn $whole(&self) -> u128 {
                self.secs as u128 * $per_second + self.$part() as u128
            }

            pub const fn $part(&self) -> u32 { self.nanos / (BILLION / $per_second) }
        }
    )*};
}

units! {
    1_000 from_millis as_millis subsec_millis;
    1_000_000 from_micros as_micros subsec_micros;
    1_000_000_000 from_nanos as_nanos subsec_nanos;
}

impl Duration {
    pub const ZERO: Duration = Duration { secs: 0, nanos: 0 };
    pub const MAX: Duration = Duration { secs: u64::MAX, nanos: BILLION - 1 };

    pub const fn new(secs: u64, nanos: u32) -> Duration {
        match secs.checked_add((nanos / BILLION) as u64) {
            Some(secs) => Duration { secs, nanos: nanos % BILLION },
            None => panic!("overflow in Duration::new"),
        }
    }

    const fn of(nanos: u128) -> Option<Duration> {
        if nanos > Duration::MAX.as_nanos() {
            return None;
        }
        let secs = (nanos / BILLION as u128) as u64;
        Some(Duration { secs, nanos: (nanos % BILLION as u128) as u32 })
    }

    pub const fn from_secs(secs: u64) -> Duration { Duration { secs, nanos: 0 } }
    pub const fn as_secs(&self) -> u64 { self.secs }
    pub const fn is_zero(&self) -> bool { self.secs == 0 && self.nanos == 0 }
    pub const fn as_secs_f32(&self) -> f32 { self.secs as f32 + self.nanos as f32 / 1e9 }
    pub const fn as_secs_f64(&self) -> f64 { self.secs as f64 + self.nanos as f64 / 1e9 }
    pub fn from_secs_f32(secs: f32) -> Duration { Duration::from_secs_f64(secs as f64) }
    pub fn mul_f64(self, by: f64) -> Duration { Duration::from_secs_f64(by * self.as_secs_f64()) }
    pub fn div_f64(self, by: f64) -> Duration { Duration::from_secs_f64(self.as_secs_f64() / by) }

    /// Rounds the exact value to the nearest nanosecond, or to the even one of two.
    pub fn from_secs_f64(secs: f64) -> Duration {
        if secs < 0.0 {
            panic!("cannot convert float seconds to Duration: value is negative");
        } else if !(secs < 18_446_744_073_709_551_616.0) {
            panic!("cannot convert float seconds to Duration: value is either too big or NaN");
        }
        const SCALE: u32 = 96;
        let fraction = (secs.fract() * (1u128 << SCALE) as f64) as u128 * BILLION as u128;
        let odd = fraction >> SCALE & 1;
        Duration::new(secs as u64, ((fraction + (1 << (SCALE - 1)) - 1 + odd) >> SCALE) as u32)
    }

    pub const fn checked_add(self, other: Duration) -> Option<Duration> {
        Duration::of(self.as_nanos() + other.as_nanos())
    }

    pub const fn checked_sub(self, other: Duration) -> Option<Duration> {
        Duration::of(self.as_nanos().wrapping_sub(other.as_nanos()))
    }

    pub const fn checked_mul(self, by: u32) -> Option<Duration> {
        Duration::of(self.as_nanos() * by as u128)
    }

    pub const fn checked_div(self, by: u32) -> Option<Duration> {
        if by == 0 { None } else { Duration::of(self.as_nanos() / by as u128) }
    }

    pub const fn saturating_add(self, other: Duration) -> Duration {
        self.checked_add(other).unwrap_or(Duration::MAX)
    }

    pub const fn saturating_sub(self, other: Duration) -> Duration {
        self.checked_sub(other).unwrap_or(Duration::ZERO)
    }

    pub const fn saturating_mul(self, by: u32) -> Duration {
        self.checked_mul(by).unwrap_or(Duration::MAX)
    }

    pub const fn abs_diff(self, other: Duration) -> Duration {
        self.saturating_sub(other).saturating_add(other.saturating_sub(self))
    }
}

macro_rules! operators {
    ($($Op:ident $op:ident $Assign:ident $assign:ident($T:ty) = $try:ident, $why:expr;)*) => {$(
        impl $Op<$T> for Duration {
            type Output = Duration;
            fn $op(self, other: $T) -> Duration { self.$try(other).expect($why) }
        }

        impl $Assign<$T> for Duration {
            fn $assign(&mut self, other: $T) { *self = self.$op(other) }
        }
    )*};
}

operators! {
    Add add AddAssign add_assign(Duration) = checked_add, "overflow when adding durations";
    Sub sub SubAssign sub_assign(Duration) = checked_sub, "overflow when subtracting durations";
    Mul mul MulAssign mul_assign(u32) = checked_mul, "overflow when multiplying duration by scalar";
    Div div DivAssign div_assign(u32) = checked_div,
        "divide by zero error when dividing duration by scalar";
}

impl Mul<Duration> for u32 {
    type Output = Duration;
    fn mul(self, duration: Duration) -> Duration { duration * self }
}

impl Sum for Duration {
    fn sum<I: Iterator<Item = Duration>>(all: I) -> Duration {
        all.fold(Duration::ZERO, |sum, each| {
            sum.checked_add(each).expect("overflow in iter::sum over durations")
        })
    }
}

impl<'a> Sum<&'a Duration> for Duration {
    fn sum<I: Iterator<Item = &'a Duration>>(all: I) -> Duration { all.copied().sum() }
}
