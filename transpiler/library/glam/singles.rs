//! Matrices and quaternions of `f32`.

use crate::{Vec2, Vec3, Vec3A, Vec4};
use core::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

matrix! {
    (C, align(16)) Mat2 mat2 Vec2 f32 2 mul_vec2 mul_mat2 add_mat2 sub_mat2
    [x_axis x 0 y_axis y 1]
}

matrix! {
    (C) Mat3 mat3 Vec3 f32 3 mul_vec3 mul_mat3 add_mat3 sub_mat3
    [x_axis x 0 y_axis y 1 z_axis z 2]
}

matrix! {
    (C, align(16)) Mat4 mat4 Vec4 f32 4 mul_vec4 mul_mat4 add_mat4 sub_mat4
    [x_axis x 0 y_axis y 1 z_axis z 2 w_axis w 3]
}

quaternion!((C, align(16)) Quat quat f32 Vec3 Vec4);
transforms!(f32 Vec2 Vec3 Vec4 Mat2 Mat3 Mat4 Quat);

products! {
    Mat3: Mul mul Vec3A => Vec3A, |a, b| a.mul_vec3(b.to_vec3()).to_vec3a();
    Quat: Mul mul Vec3A => Vec3A, |a, b| a.mul_vec3(b.to_vec3()).to_vec3a();
}

impl Mat4 {
    pub fn transform_point3a(&self, p: Vec3A) -> Vec3A { self.transform_point3(p.into()).into() }
    pub fn transform_vector3a(&self, v: Vec3A) -> Vec3A { self.transform_vector3(v.into()).into() }
}
