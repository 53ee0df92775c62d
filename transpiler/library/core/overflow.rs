//! The operators on integers, as they are compiled with overflow checks.

use crate::builtin::Int;

macro_rules! arithmetic {
    ($($f:ident $overflowing:ident $message:literal;)*) => {$(
        pub const fn $f<T: Int>(a: T, b: T) -> T {
            let (value, overflowed) = a.$overflowing(b);
            assert!(!overflowed, $message);
            value
        }
    )*};
}

arithmetic! {
    add overflowing_add "attempt to add with overflow";
    sub overflowing_sub "attempt to subtract with overflow";
    mul overflowing_mul "attempt to multiply with overflow";
}

pub const fn neg<T: Int>(a: T) -> T {
    assert!(a != T::MIN, "attempt to negate with overflow");
    -a
}

pub const fn shl<T: Int, U: Int>(a: T, n: U) -> T {
    assert!((n as U::Unsigned) < T::BITS as U::Unsigned, "attempt to shift left with overflow");
    a << n
}

pub const fn shr<T: Int, U: Int>(a: T, n: U) -> T {
    assert!((n as U::Unsigned) < T::BITS as U::Unsigned, "attempt to shift right with overflow");
    a >> n
}
