//! Square matrices, stored as columns.

macro_rules! matrix {
    ($repr:tt $M:ident $make:ident $V:ident $T:ident $N:tt $mul_vec:ident $mul_mat:ident
        $add_mat:ident $sub_mat:ident [$($column:ident $x:ident $i:tt)*]) => {
        #[derive(Clone, Copy, PartialEq)]
        #[repr $repr]
        pub struct $M { $(pub $column: $V),* }

        pub const fn $make($($column: $V),*) -> $M { $M { $($column),* } }

        impl $M {
            pub const ZERO: $M = $M { $($column: $V::ZERO),* };
            pub const NAN: $M = $M { $($column: $V::NAN),* };
            pub const IDENTITY: $M = $M { $($column: $V::AXES[$i]),* };

            pub const fn from_cols($($column: $V),*) -> $M { $M { $($column),* } }
            pub const fn from_cols_array(all: &[$T; $N * $N]) -> $M { $M::from_cols_slice(all) }
            pub const fn to_cols_array_2d(&self) -> [[$T; $N]; $N] {
                [$(self.$column.to_array()),*]
            }

            pub const fn from_cols_slice(all: &[$T]) -> $M {
                $M { $($column: $V::from_slice(all.split_at($i * $N).1)),* }
            }

            pub const fn from_cols_array_2d(columns: &[[$T; $N]; $N]) -> $M {
                $M { $($column: $V::from_array(columns[$i])),* }
            }

            pub const fn to_cols_array(&self) -> [$T; $N * $N] {
                unsafe { core::mem::transmute(self.to_cols_array_2d()) }
            }

            pub fn write_cols_to_slice(&self, all: &mut [$T]) {
                $(self.$column.write_to_slice(&mut all[$i * $N..]);)*
            }

            pub const fn from_diagonal(diagonal: $V) -> $M {
                $M { $($column: $V { $x: diagonal.$x, ..$V::ZERO }),* }
            }

            pub fn col(&self, index: usize) -> $V {
                match index { $($i => self.$column,)* _ => panic!("index out of bounds") }
            }

            pub fn col_mut(&mut self, index: usize) -> &mut $V {
                match index { $($i => &mut self.$column,)* _ => panic!("index out of bounds") }
            }

            pub fn row(&self, index: usize) -> $V { $V { $($x: self.$column[index]),* } }
            pub fn transpose(&self) -> $M { $M { $($column: self.row($i)),* } }
            pub fn is_finite(&self) -> bool { $(self.$column.is_finite())&&* }
            pub fn is_nan(&self) -> bool { $(self.$column.is_nan())||* }
            pub fn abs(&self) -> $M { $M { $($column: self.$column.abs()),* } }
            pub fn mul_scalar(&self, k: $T) -> $M { $M { $($column: self.$column * k),* } }
            pub fn div_scalar(&self, k: $T) -> $M { $M { $($column: self.$column / k),* } }
            pub fn $mul_vec(&self, v: $V) -> $V { total!($(self.$column * v.$x),*) }
            pub fn $mul_mat(&self, b: &$M) -> $M { $M { $($column: self.$mul_vec(b.$column)),* } }
            pub fn $add_mat(&self, b: &$M) -> $M { $M { $($column: self.$column + b.$column),* } }
            pub fn $sub_mat(&self, b: &$M) -> $M { $M { $($column: self.$column - b.$column),* } }

            pub fn abs_diff_eq(&self, b: $M, tolerance: $T) -> bool {
                $(self.$column.abs_diff_eq(b.$column, tolerance))&&*
            }
        }

        impl Default for $M { fn default() -> $M { $M::IDENTITY } }
        impl Neg for $M {
            type Output = $M;
            fn neg(self) -> $M { $M { $($column: -self.$column),* } }
        }

        products! {
            $M: Add add $M => $M, |a, b| a.$add_mat(&b);
            $M: Sub sub $M => $M, |a, b| a.$sub_mat(&b);
            $M: Mul mul $M => $M, |a, b| a.$mul_mat(&b);
            $M: Mul mul $V => $V, |a, b| a.$mul_vec(b);
            $M: Mul mul $T => $M, |a, b| a.mul_scalar(b);
            $M: Div div $T => $M, |a, b| a.div_scalar(b);
            $T: Mul mul $M => $M, |a, b| b.mul_scalar(a);
        }

        impl AddAssign for $M { fn add_assign(&mut self, b: $M) { *self = *self + b } }
        impl SubAssign for $M { fn sub_assign(&mut self, b: $M) { *self = *self - b } }
        impl MulAssign for $M { fn mul_assign(&mut self, b: $M) { *self = *self * b } }
        impl MulAssign<$T> for $M { fn mul_assign(&mut self, k: $T) { *self = *self * k } }
        impl DivAssign<$T> for $M { fn div_assign(&mut self, k: $T) { *self = *self / k } }
    };
}

macro_rules! total { ($first:expr $(, $rest:expr)*) => { $first $(+ $rest)* }; }

/// Operators, with a value or a reference on the left.
macro_rules! products {
    ($($A:ident: $Op:ident $f:ident $B:ident => $R:ident,
        |$a:ident, $b:ident| $value:expr;)*) => {$(
        impl $Op<$B> for $A {
            type Output = $R;
            fn $f(self, $b: $B) -> $R { let $a = self; $value }
        }
        impl $Op<$B> for &$A { type Output = $R; fn $f(self, b: $B) -> $R { $Op::$f(*self, b) } }
    )*};
}

/// Defines the methods that are specific to each matrix size, for one scalar type.
macro_rules! transforms {
    ($T:ident $V2:ident $V3:ident $V4:ident $M2:ident $M3:ident $M4:ident $Q:ident) => {
        impl $M2 {
            pub fn from_angle(angle: $T) -> $M2 { $M2::from_scale_angle($V2::ONE, angle) }
            pub fn from_mat3(m: $M3) -> $M2 {
                $M2::from_cols(m.x_axis.truncate(), m.y_axis.truncate())
            }
            pub fn determinant(&self) -> $T { self.x_axis.perp_dot(self.y_axis) }

            pub fn from_scale_angle(scale: $V2, angle: $T) -> $M2 {
                let turned = $V2::from_angle(angle);
                $M2::from_cols(turned * scale.x, turned.perp() * scale.y)
            }

            pub fn inverse(&self) -> $M2 {
                let $M2 { x_axis: a, y_axis: b } = *self;
                let adjugate = $M2::from_cols($V2::new(b.y, -a.y), $V2::new(-b.x, a.x));
                adjugate * (1.0 / self.determinant())
            }
        }

        impl $M3 {
            pub fn from_mat2(m: $M2) -> $M3 { $M3::affine(m, $V2::ZERO) }
            pub fn from_translation(shift: $V2) -> $M3 { $M3::affine($M2::IDENTITY, shift) }
            pub fn from_scale(scale: $V2) -> $M3 { $M3::from_diagonal(scale.extend(1.0)) }
            pub fn from_angle(angle: $T) -> $M3 { $M3::from_mat2($M2::from_angle(angle)) }
            pub fn from_rotation_z(angle: $T) -> $M3 { $M3::from_angle(angle) }
            pub fn determinant(&self) -> $T { self.z_axis.dot(self.x_axis.cross(self.y_axis)) }

            fn affine(m: $M2, shift: $V2) -> $M3 {
                $M3::from_cols(m.x_axis.extend(0.0), m.y_axis.extend(0.0), shift.extend(1.0))
            }

            pub fn from_scale_angle_translation(scale: $V2, angle: $T, shift: $V2) -> $M3 {
                $M3::affine($M2::from_scale_angle(scale, angle), shift)
            }

            pub fn from_mat4(m: $M4) -> $M3 {
                $M3::from_cols(m.x_axis.truncate(), m.y_axis.truncate(), m.z_axis.truncate())
            }

            pub fn from_rotation_x(angle: $T) -> $M3 {
                let (sin, cos) = angle.sin_cos();
                $M3::from_cols($V3::X, $V3::new(0.0, cos, sin), $V3::new(0.0, -sin, cos))
            }

            pub fn from_rotation_y(angle: $T) -> $M3 {
                let (sin, cos) = angle.sin_cos();
                $M3::from_cols($V3::new(cos, 0.0, -sin), $V3::Y, $V3::new(sin, 0.0, cos))
            }

            /// Rodrigues' formula.
            pub fn from_axis_angle(axis: $V3, angle: $T) -> $M3 {
                let (sin, cos) = angle.sin_cos();
                $M3::turning(axis, 1.0 - cos, axis * sin, cos)
            }

            pub fn from_euler(order: crate::EulerRot, a: $T, b: $T, c: $T) -> $M3 {
                $M3::from_quat($Q::from_euler(order, a, b, c))
            }

            pub fn from_quat(q: $Q) -> $M3 {
                let v = q.xyz();
                $M3::turning(v, 2.0, v * (2.0 * q.w), 1.0 - 2.0 * v.dot(v))
            }

            /// Builds `k * v * v^T + cross(s) + d * I`, where `cross(s)` is the cross-product
            /// matrix.
            fn turning(v: $V3, k: $T, s: $V3, d: $T) -> $M3 {
                $M3::from_cols(
                    v * v.x * k + $V3::new(d, s.z, -s.y),
                    v * v.y * k + $V3::new(-s.z, d, s.x),
                    v * v.z * k + $V3::new(s.y, -s.x, d),
                )
            }

            pub fn inverse(&self) -> $M3 {
                let $M3 { x_axis: a, y_axis: b, z_axis: c } = *self;
                let rows = $M3::from_cols(b.cross(c), c.cross(a), a.cross(b));
                rows.transpose() * (1.0 / self.determinant())
            }

            pub fn transform_vector2(&self, v: $V2) -> $V2 { $M2::from_mat3(*self) * v }

            pub fn transform_point2(&self, point: $V2) -> $V2 {
                self.transform_vector2(point) + self.z_axis.truncate()
            }
        }

        impl $M4 {
            pub fn from_mat3(m: $M3) -> $M4 { $M4::from_mat3_translation(m, $V3::ZERO) }
            pub fn from_scale(scale: $V3) -> $M4 { $M4::from_diagonal(scale.extend(1.0)) }
            pub fn from_quat(q: $Q) -> $M4 { $M4::from_mat3($M3::from_quat(q)) }
            pub fn from_rotation_x(angle: $T) -> $M4 { $M4::from_mat3($M3::from_rotation_x(angle)) }
            pub fn from_rotation_y(angle: $T) -> $M4 { $M4::from_mat3($M3::from_rotation_y(angle)) }
            pub fn from_rotation_z(angle: $T) -> $M4 { $M4::from_mat3($M3::from_rotation_z(angle)) }

            pub fn from_mat3_translation(m: $M3, shift: $V3) -> $M4 {
                let $M3 { x_axis: a, y_axis: b, z_axis: c } = m;
                $M4::from_cols(a.extend(0.0), b.extend(0.0), c.extend(0.0), shift.extend(1.0))
            }

            pub fn from_translation(shift: $V3) -> $M4 {
                $M4::from_mat3_translation($M3::IDENTITY, shift)
            }

            pub fn from_axis_angle(axis: $V3, angle: $T) -> $M4 {
                $M4::from_mat3($M3::from_axis_angle(axis, angle))
            }

            pub fn from_euler(order: crate::EulerRot, a: $T, b: $T, c: $T) -> $M4 {
                $M4::from_mat3($M3::from_euler(order, a, b, c))
            }

            pub fn from_rotation_translation(q: $Q, shift: $V3) -> $M4 {
                $M4::from_mat3_translation($M3::from_quat(q), shift)
            }

            pub fn from_scale_rotation_translation(scale: $V3, q: $Q, shift: $V3) -> $M4 {
                let m = $M3::from_quat(q);
                let m = $M3::from_cols(m.x_axis * scale.x, m.y_axis * scale.y, m.z_axis * scale.z);
                $M4::from_mat3_translation(m, shift)
            }

            pub fn look_at_rh(eye: $V3, center: $V3, up: $V3) -> $M4 {
                let forward = (center - eye).normalize();
                let side = forward.cross(up).normalize();
                let turn = $M3::from_cols(side, side.cross(forward), -forward).transpose();
                $M4::from_mat3_translation(turn, -(turn * eye))
            }

            /// Depth runs from 0 to 1.
            pub fn perspective_rh(fov_y: $T, aspect: $T, near: $T, far: $T) -> $M4 {
                let (sin, cos) = (0.5 * fov_y).sin_cos();
                let (height, depth) = (cos / sin, far / (near - far));
                $M4::from_cols(
                    $V4::new(height / aspect, 0.0, 0.0, 0.0),
                    $V4::new(0.0, height, 0.0, 0.0),
                    $V4::new(0.0, 0.0, depth, -1.0),
                    $V4::new(0.0, 0.0, depth * near, 0.0),
                )
            }

            pub fn transform_vector3(&self, v: $V3) -> $V3 { $M3::from_mat4(*self) * v }

            pub fn transform_point3(&self, point: $V3) -> $V3 {
                self.transform_vector3(point) + self.w_axis.truncate()
            }

            pub fn project_point3(&self, point: $V3) -> $V3 {
                let projected = *self * point.extend(1.0);
                projected.truncate() / projected.w
            }

            /// The 2 by 2 minors of two columns: those without the last row, and those with it.
            fn minors(a: $V4, b: $V4) -> ($V3, $V3) {
                (a.truncate().cross(b.truncate()), a.truncate() * b.w - b.truncate() * a.w)
            }

            pub fn determinant(&self) -> $T {
                let (s, u) = $M4::minors(self.x_axis, self.y_axis);
                let (t, v) = $M4::minors(self.z_axis, self.w_axis);
                s.dot(v) + t.dot(u)
            }

            pub fn inverse(&self) -> $M4 {
                let $M4 { x_axis: a, y_axis: b, z_axis: c, w_axis: d } = *self;
                let ((s, u), (t, v)) = ($M4::minors(a, b), $M4::minors(c, d));
                let row = |column: $V4, p: $V3, q: $V3| {
                    (column.truncate().cross(p) + q * column.w).extend(-column.truncate().dot(q))
                };
                let rows = $M4::from_cols(row(b, v, t), -row(a, v, t), row(d, u, s), -row(c, u, s));
                rows.transpose() * (1.0 / (s.dot(v) + t.dot(u)))
            }
        }
    };
}
