//! The `glam` crate: its vectors, square matrices and quaternions.
//!
//! Types are aligned as with its `cuda` feature. Sums run from the first lane to the last, as in
//! its scalar code. One file has the vectors of one scalar, so that a kernel loads few of them.

#[macro_use] mod floats;
#[macro_use] mod integers;
#[macro_use] mod matrices;
#[macro_use] mod operators;
#[macro_use] mod quaternions;
#[macro_use] mod vectors;

mod doubles;
mod generic;
mod masks;
mod singles;
pub mod swizzles;

mod of_f32;
mod of_f64;
mod of_i8;
mod of_i16;
mod of_i32;
mod of_i64;
mod of_u8;
mod of_u16;
mod of_u32;
mod of_u64;
mod of_usize;

pub use of_f32::{Vec2, Vec3, Vec4, vec2, vec3, vec4};
pub use of_f64::{DVec2, DVec3, DVec4, dvec2, dvec3, dvec4};
pub use of_i8::{I8Vec2, I8Vec3, I8Vec4, i8vec2, i8vec3, i8vec4};
pub use of_u8::{U8Vec2, U8Vec3, U8Vec4, u8vec2, u8vec3, u8vec4};
pub use of_i16::{I16Vec2, I16Vec3, I16Vec4, i16vec2, i16vec3, i16vec4};
pub use of_u16::{U16Vec2, U16Vec3, U16Vec4, u16vec2, u16vec3, u16vec4};
pub use of_i32::{IVec2, IVec3, IVec4, ivec2, ivec3, ivec4};
pub use of_u32::{UVec2, UVec3, UVec4, uvec2, uvec3, uvec4};
pub use of_i64::{I64Vec2, I64Vec3, I64Vec4, i64vec2, i64vec3, i64vec4};
pub use of_u64::{U64Vec2, U64Vec3, U64Vec4, u64vec2, u64vec3, u64vec4};
pub use of_usize::{USizeVec2, USizeVec3, USizeVec4, usizevec2, usizevec3, usizevec4};
pub use of_f32::{Vec3A, vec3a};
pub use masks::{BVec2, BVec3, BVec3 as BVec3A, BVec4, BVec4 as BVec4A, bvec2, bvec3, bvec4};
pub use singles::{Mat2, Mat3, Mat4, Quat, mat2, mat3, mat4, quat};
pub use doubles::{DMat2, DMat3, DMat4, DQuat, dmat2, dmat3, dmat4, dquat};
pub use swizzles::{Vec2Swizzles, Vec3Swizzles, Vec4Swizzles};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum EulerRot { ZYX, ZXY, #[default] YXZ, YZX, XYZ, XZY }

impl EulerRot {
    fn axes(self) -> [usize; 3] {
        match self {
            EulerRot::ZYX => [2, 1, 0],
            EulerRot::ZXY => [2, 0, 1],
            EulerRot::YXZ => [1, 0, 2],
            EulerRot::YZX => [1, 2, 0],
            EulerRot::XYZ => [0, 1, 2],
            EulerRot::XZY => [0, 2, 1],
        }
    }
}

#[refuse("`Mat3A` and glam's affine types are not supported", "use `Mat3` or `Mat4`")]
mod affine {}
pub use affine::{Affine2, Affine3A, DAffine2, DAffine3, Mat3A};

pub trait FloatExt {
    fn lerp(self, other: Self, t: Self) -> Self;
    fn inverse_lerp(a: Self, b: Self, value: Self) -> Self;
    fn remap(self, a: Self, b: Self, new_a: Self, new_b: Self) -> Self;
}

impl<T: core::builtin::Float> FloatExt for T {
    fn lerp(self, other: T, t: T) -> T { self + (other - self) * t }
    fn inverse_lerp(a: T, b: T, value: T) -> T { (value - a) / (b - a) }
    fn remap(self, a: T, b: T, new_a: T, new_b: T) -> T { new_a.lerp(new_b, (self - a) / (b - a)) }
}
