//! The methods of vectors of floats.

macro_rules! float {
    ($V:ident $T:ident $N:tt $B:ident [$($x:ident)*]) => {
        pub const NAN: $V = $V::splat($T::NAN);
        pub const INFINITY: $V = $V::splat($T::INFINITY);
        pub const NEG_INFINITY: $V = $V::splat($T::NEG_INFINITY);

        with_sign!($V $T $N [$($x)*]);
        angles!($N $V $T);

        lanewise! {
            $V [$($x)*]
            floor() ceil() round() trunc() fract() recip() exp() exp2() ln() log2() sqrt() sin()
            cos() copysign(b)
        }

        pub fn fract_gl(self) -> $V { self - self.floor() }
        pub fn powf(self, n: $T) -> $V { $V { $($x: self.$x.powf(n)),* } }
        pub fn mul_add(self, a: $V, b: $V) -> $V { $V { $($x: self.$x.mul_add(a.$x, b.$x)),* } }
        pub fn saturate(self) -> $V { self.clamp($V::ZERO, $V::ONE) }
        pub fn is_finite(self) -> bool { $(self.$x.is_finite())&&* }
        pub fn is_nan(self) -> bool { $(self.$x.is_nan())||* }
        pub fn is_finite_mask(self) -> $B { $B { $($x: self.$x.is_finite()),* } }
        pub fn is_nan_mask(self) -> $B { $B { $($x: self.$x.is_nan()),* } }
        pub fn length(self) -> $T { self.dot(self).sqrt() }
        pub fn length_recip(self) -> $T { 1.0 / self.length() }
        pub fn distance(self, b: $V) -> $T { (self - b).length() }
        pub fn normalize(self) -> $V { self * self.length_recip() }
        pub fn normalize_or(self, fallback: $V) -> $V { self.try_normalize().unwrap_or(fallback) }
        pub fn normalize_or_zero(self) -> $V { self.normalize_or($V::ZERO) }
        pub fn is_normalized(self) -> bool { (self.length_squared() - 1.0).abs() <= 2e-4 }
        pub fn project_onto(self, b: $V) -> $V { b * self.dot(b) * (1.0 / b.dot(b)) }
        pub fn reject_from(self, b: $V) -> $V { self - self.project_onto(b) }
        pub fn project_onto_normalized(self, b: $V) -> $V { b * self.dot(b) }
        pub fn reject_from_normalized(self, b: $V) -> $V { self - b * self.dot(b) }
        pub fn lerp(self, b: $V, s: $T) -> $V { self * (1.0 - s) + b * s }
        pub fn midpoint(self, b: $V) -> $V { (self + b) * 0.5 }
        pub fn reflect(self, normal: $V) -> $V { self - normal * (2.0 * self.dot(normal)) }

        pub fn try_normalize(self) -> Option<$V> {
            let scale = self.length_recip();
            if scale.is_finite() && scale > 0.0 { Some(self * scale) } else { None }
        }

        pub fn abs_diff_eq(self, b: $V, tolerance: $T) -> bool {
            $((self.$x - b.$x).abs() <= tolerance)&&*
        }

        pub fn move_towards(&self, b: $V, distance: $T) -> $V {
            let left = b - *self;
            let length = left.length();
            if length <= distance || length <= 1e-4 { b } else { *self + left / length * distance }
        }

        pub fn clamp_length(self, min: $T, max: $T) -> $V {
            let squared = self.length_squared();
            if squared < min * min { self.with_length(min) } else { self.clamp_length_max(max) }
        }

        pub fn clamp_length_min(self, min: $T) -> $V {
            if self.length_squared() < min * min { self.with_length(min) } else { self }
        }

        pub fn clamp_length_max(self, max: $T) -> $V {
            if self.length_squared() > max * max { self.with_length(max) } else { self }
        }

        fn with_length(self, length: $T) -> $V { self / self.length() * length }

        /// Returns zero on total internal reflection.
        pub fn refract(self, normal: $V, eta: $T) -> $V {
            let cosine = normal.dot(self);
            let k = 1.0 - eta * eta * (1.0 - cosine * cosine);
            if k >= 0.0 { self * eta - normal * (eta * cosine + k.sqrt()) } else { $V::ZERO }
        }
    };
}

macro_rules! angles {
    (2 $V:ident $T:ident) => {
        angles!(@ $V $T);

        pub fn from_angle(angle: $T) -> $V { $V::new(angle.cos(), angle.sin()) }
        pub fn to_angle(self) -> $T { self.y.atan2(self.x) }
        pub fn angle_to(self, b: $V) -> $T { self.opening(b) * self.perp_dot(b).signum() }
    };
    (3 $V:ident $T:ident) => {
        angles!(@ $V $T);

        pub fn angle_between(self, b: $V) -> $T { self.opening(b) }

        pub fn any_orthogonal_vector(&self) -> $V {
            let $V { x, y, z } = *self;
            if x.abs() > y.abs() { $V::new(-z, 0.0, x) } else { $V::new(0.0, z, -y) }
        }

        pub fn any_orthonormal_vector(&self) -> $V { self.any_orthonormal_pair().1 }

        /// The basis of Duff and others, which has no singular direction.
        pub fn any_orthonormal_pair(&self) -> ($V, $V) {
            let ($V { x, y, z }, sign) = (*self, self.z.signum());
            let k = -1.0 / (sign + z);
            let first = $V::new(1.0 + sign * x * x * k, sign * (x * y * k), -sign * x);
            (first, $V::new(x * y * k, sign + y * y * k, -y))
        }
    };
    (4 $V:ident $T:ident) => {};
    (@ $V:ident $T:ident) => {
        fn opening(self, b: $V) -> $T {
            let lengths = (self.length_squared() * b.length_squared()).sqrt();
            (self.dot(b) / lengths).clamp(-1.0, 1.0).acos()
        }
    };
}
