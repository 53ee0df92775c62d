//! Operators on vectors, which work lane by lane.

/// Applies `$op` to each pair of lanes, and builds a `$V` of the results.
macro_rules! zip {
    ($V:ident [$($x:ident)*] $a:ident $op:tt $b:ident) => { $V { $($x: $a.$x $op $b.$x),* } };
}

macro_rules! binary {
    ($V:ident $T:ident $lanes:tt $($Op:ident $f:ident $Assign:ident $assign:ident $op:tt;)*) => {$(
        impl<R: Operand<$V>> $Op<R> for $V {
            type Output = $V;
            #[inherit_overflow_checks]
            fn $f(self, b: R) -> $V { let b = b.lanes(); zip!($V $lanes self $op b) }
        }

        impl<R: Operand<$V>> $Op<R> for &$V {
            type Output = $V;
            fn $f(self, b: R) -> $V { *self $op b }
        }

        impl<R: Operand<$V>> $Assign<R> for $V {
            fn $assign(&mut self, b: R) { *self = *self $op b }
        }
    )*};
}

macro_rules! scalar_first {
    ($V:ident $T:ident $($Op:ident $f:ident $op:tt)*) => {$(
        impl $Op<$V> for $T { type Output = $V; fn $f(self, b: $V) -> $V { $V::splat(self) $op b } }
        impl $Op<&$V> for $T { type Output = $V; fn $f(self, b: &$V) -> $V { self $op *b } }
    )*};
}

macro_rules! arithmetic {
    ($V:ident $T:ident $lanes:tt) => {
        impl Operand<$V> for $V { fn lanes(self) -> $V { self } }
        impl Operand<$V> for &$V { fn lanes(self) -> $V { *self } }
        impl Operand<$V> for $T { fn lanes(self) -> $V { $V::splat(self) } }
        impl Operand<$V> for &$T { fn lanes(self) -> $V { $V::splat(*self) } }

        binary! {
            $V $T $lanes
            Add add AddAssign add_assign +;
            Sub sub SubAssign sub_assign -;
            Mul mul MulAssign mul_assign *;
            Div div DivAssign div_assign /;
            Rem rem RemAssign rem_assign %;
        }

        scalar_first!($V $T Add add + Sub sub - Mul mul * Div div / Rem rem %);

        impl<R: Operand<$V>> Sum<R> for $V {
            fn sum<I: Iterator<Item = R>>(all: I) -> $V { all.fold($V::ZERO, |a, b| a + b) }
        }

        impl<R: Operand<$V>> Product<R> for $V {
            fn product<I: Iterator<Item = R>>(all: I) -> $V { all.fold($V::ONE, |a, b| a * b) }
        }
    };
}

macro_rules! negation {
    ($V:ident [$($x:ident)*]) => {
        impl Neg for $V {
            type Output = $V;
            #[inherit_overflow_checks]
            fn neg(self) -> $V { $V { $($x: -self.$x),* } }
        }

        impl Neg for &$V { type Output = $V; fn neg(self) -> $V { -*self } }
    };
}

macro_rules! bitwise {
    ($V:ident $T:ident [$($x:ident)*]) => {
        binary! {
            $V $T [$($x)*]
            BitAnd bitand BitAndAssign bitand_assign &;
            BitOr bitor BitOrAssign bitor_assign |;
            BitXor bitxor BitXorAssign bitxor_assign ^;
        }

        impl Eq for $V {}
        impl Not for $V { type Output = $V; fn not(self) -> $V { $V { $($x: !self.$x),* } } }

        impl<N: core::builtin::Int> Shl<N> for $V {
            type Output = $V;
            #[inherit_overflow_checks]
            fn shl(self, n: N) -> $V { $V { $($x: self.$x << n),* } }
        }

        impl<N: core::builtin::Int> Shr<N> for $V {
            type Output = $V;
            #[inherit_overflow_checks]
            fn shr(self, n: N) -> $V { $V { $($x: self.$x >> n),* } }
        }
    };
}

macro_rules! operators {
    (float $V:ident $T:ident $lanes:tt) => { negation!($V $lanes); };
    (signed $V:ident $T:ident $lanes:tt) => { negation!($V $lanes); bitwise!($V $T $lanes); };
    (unsigned $V:ident $T:ident $lanes:tt) => { bitwise!($V $T $lanes); };
}
