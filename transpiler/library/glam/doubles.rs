//! Matrices and quaternions of `f64`.

use crate::{DVec2, DVec3, DVec4};
use core::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

matrix! {
    (C, align(16)) DMat2 dmat2 DVec2 f64 2 mul_vec2 mul_mat2 add_mat2 sub_mat2
    [x_axis x 0 y_axis y 1]
}

matrix! {
    (C) DMat3 dmat3 DVec3 f64 3 mul_vec3 mul_mat3 add_mat3 sub_mat3
    [x_axis x 0 y_axis y 1 z_axis z 2]
}

matrix! {
    (C, align(16)) DMat4 dmat4 DVec4 f64 4 mul_vec4 mul_mat4 add_mat4 sub_mat4
    [x_axis x 0 y_axis y 1 z_axis z 2 w_axis w 3]
}

quaternion!((C) DQuat dquat f64 DVec3 DVec4);
transforms!(f64 DVec2 DVec3 DVec4 DMat2 DMat3 DMat4 DQuat);
