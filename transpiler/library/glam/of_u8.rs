//! Vectors of `u8`.

use crate::generic::*;

vector!((C, align(2)) U8Vec2 u8vec2 u8 unsigned 2 BVec2 [U8Vec2 U8Vec3 U8Vec4] [x 0 y 1]);
vector!((C) U8Vec3 u8vec3 u8 unsigned 3 BVec3 [U8Vec2 U8Vec3 U8Vec4] [x 0 y 1 z 2]);
vector!((C, align(4)) U8Vec4 u8vec4 u8 unsigned 4 BVec4 [U8Vec2 U8Vec3 U8Vec4] [x 0 y 1 z 2 w 3]);
