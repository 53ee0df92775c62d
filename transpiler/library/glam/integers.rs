//! The methods of integer vectors, and those that all signed vectors share.

macro_rules! unsigned {
    ($V:ident $T:ident $N:tt $B:ident $lanes:tt) => {
        lanewise! {
            $V $lanes
            wrapping_add(b) wrapping_sub(b) wrapping_mul(b) wrapping_div(b)
            saturating_add(b) saturating_sub(b) saturating_mul(b) saturating_div(b)
        }
    };
}

macro_rules! signed {
    ($V:ident $T:ident $N:tt $B:ident $lanes:tt) => {
        unsigned!($V $T $N $B $lanes);
        with_sign!($V $T $N $lanes);
    };
}

macro_rules! with_sign {
    ($V:ident $T:ident $N:tt $lanes:tt) => {
        pub const NEG_ONE: $V = $V::splat(-1i32 as $T);
        pub const NEG_X: $V = $V::axis(0, -1);
        pub const NEG_Y: $V = $V::axis(1, -1);

        lanewise!($V $lanes abs() signum() div_euclid(b) rem_euclid(b));
        with_sign!($N $V $T);

        pub fn distance_squared(self, b: $V) -> $T { (self - b).length_squared() }
    };
    (2 $V:ident $T:ident) => {
        #[inherit_overflow_checks]
        pub fn perp(self) -> $V { $V::new(-self.y, self.x) }
        #[inherit_overflow_checks]
        pub fn perp_dot(self, b: $V) -> $T { self.x * b.y - self.y * b.x }

        #[inherit_overflow_checks]
        pub fn rotate(self, b: $V) -> $V {
            $V::new(self.x * b.x - self.y * b.y, self.y * b.x + self.x * b.y)
        }
    };
    (3 $V:ident $T:ident) => { pub const NEG_Z: $V = $V::axis(2, -1); };
    (4 $V:ident $T:ident) => {
        pub const NEG_Z: $V = $V::axis(2, -1);
        pub const NEG_W: $V = $V::axis(3, -1);
    };
}
