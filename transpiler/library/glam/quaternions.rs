//! Rotations as unit quaternions.

macro_rules! quaternion {
    ($repr:tt $Q:ident $make:ident $T:ident $V3:ident $V4:ident) => {
        #[derive(Clone, Copy, PartialEq)]
        #[printed_as_lanes]
        #[repr $repr]
        pub struct $Q { pub x: $T, pub y: $T, pub z: $T, pub w: $T }

        pub const fn $make(x: $T, y: $T, z: $T, w: $T) -> $Q { $Q { x, y, z, w } }

        impl $Q {
            pub const IDENTITY: $Q = $make(0.0, 0.0, 0.0, 1.0);

            pub const fn from_xyzw(x: $T, y: $T, z: $T, w: $T) -> $Q { $Q { x, y, z, w } }
            pub const fn from_array([x, y, z, w]: [$T; 4]) -> $Q { $Q { x, y, z, w } }
            pub const fn from_vec4(v: $V4) -> $Q { $make(v.x, v.y, v.z, v.w) }
            pub fn from_slice(lanes: &[$T]) -> $Q { $Q::from_vec4($V4::from_slice(lanes)) }
            pub fn from_rotation_x(angle: $T) -> $Q { $Q::from_axis_angle($V3::X, angle) }
            pub fn from_rotation_y(angle: $T) -> $Q { $Q::from_axis_angle($V3::Y, angle) }
            pub fn from_rotation_z(angle: $T) -> $Q { $Q::from_axis_angle($V3::Z, angle) }
            fn vec4(self) -> $V4 { $V4::new(self.x, self.y, self.z, self.w) }
            pub fn to_array(&self) -> [$T; 4] { self.vec4().to_array() }
            pub fn xyz(self) -> $V3 { self.vec4().truncate() }
            pub fn conjugate(self) -> $Q { $make(-self.x, -self.y, -self.z, self.w) }
            pub fn inverse(self) -> $Q { self.conjugate() }
            pub fn dot(self, b: $Q) -> $T { self.vec4().dot(b.vec4()) }
            pub fn length(self) -> $T { self.vec4().length() }
            pub fn length_squared(self) -> $T { self.dot(self) }
            pub fn length_recip(self) -> $T { self.vec4().length_recip() }
            pub fn normalize(self) -> $Q { self * self.length_recip() }
            pub fn is_finite(self) -> bool { self.vec4().is_finite() }
            pub fn is_nan(self) -> bool { self.vec4().is_nan() }
            pub fn is_normalized(self) -> bool { self.vec4().is_normalized() }

            pub fn from_axis_angle(axis: $V3, angle: $T) -> $Q {
                let (sin, cos) = (angle * 0.5).sin_cos();
                $Q::from_vec4((axis * sin).extend(cos))
            }

            /// The rotations are intrinsic: each is about an axis that the earlier ones have moved.
            pub fn from_euler(order: crate::EulerRot, a: $T, b: $T, c: $T) -> $Q {
                let turn = |axis: usize, angle: $T| $Q::from_axis_angle($V3::AXES[axis], angle);
                let [first, second, third] = order.axes();
                turn(first, a) * turn(second, b) * turn(third, c)
            }

            pub fn from_scaled_axis(v: $V3) -> $Q {
                let angle = v.length();
                if angle == 0.0 { $Q::IDENTITY } else { $Q::from_axis_angle(v / angle, angle) }
            }

            pub fn mul_vec3(self, v: $V3) -> $V3 {
                let (u, w) = (self.xyz(), self.w);
                v * (w * w - u.dot(u)) + u * (v.dot(u) * 2.0) + u.cross(v) * (w * 2.0)
            }

            pub fn mul_quat(self, b: $Q) -> $Q {
                let (u, v) = (self.xyz(), b.xyz());
                $Q::from_vec4((v * self.w + u * b.w + u.cross(v)).extend(self.w * b.w - u.dot(v)))
            }

            /// Both this and `slerp` interpolate along the shorter arc.
            pub fn lerp(self, end: $Q, s: $T) -> $Q {
                let end = if self.dot(end) >= 0.0 { end } else { -end };
                (self * (1.0 - s) + end * s).normalize()
            }

            pub fn slerp(self, end: $Q, s: $T) -> $Q {
                let cosine = self.dot(end);
                if cosine.abs() > 1.0 - $T::EPSILON {
                    return self.lerp(end, s);
                }
                let (end, angle) = (if cosine < 0.0 { -end } else { end }, cosine.abs().acos());
                (self * (angle * (1.0 - s)).sin() + end * (angle * s).sin()) / angle.sin()
            }
        }

        impl Default for $Q { fn default() -> $Q { $Q::IDENTITY } }
        impl Neg for $Q { type Output = $Q; fn neg(self) -> $Q { $Q::from_vec4(-self.vec4()) } }
        impl MulAssign for $Q { fn mul_assign(&mut self, b: $Q) { *self = self.mul_quat(b) } }
        impl From<$Q> for $V4 { fn from(q: $Q) -> $V4 { q.vec4() } }

        products! {
            $Q: Add add $Q => $Q, |a, b| $Q::from_vec4(a.vec4() + b.vec4());
            $Q: Sub sub $Q => $Q, |a, b| $Q::from_vec4(a.vec4() - b.vec4());
            $Q: Mul mul $T => $Q, |a, b| $Q::from_vec4(a.vec4() * b);
            $Q: Div div $T => $Q, |a, b| $Q::from_vec4(a.vec4() / b);
            $Q: Mul mul $Q => $Q, |a, b| a.mul_quat(b);
            $Q: Mul mul $V3 => $V3, |a, b| a.mul_vec3(b);
        }
    };
}
