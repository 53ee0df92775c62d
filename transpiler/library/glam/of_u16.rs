//! Vectors of `u16`.

use crate::generic::*;

vector!((C, align(4)) U16Vec2 u16vec2 u16 unsigned 2 BVec2 [U16Vec2 U16Vec3 U16Vec4] [x 0 y 1]);
vector!((C) U16Vec3 u16vec3 u16 unsigned 3 BVec3 [U16Vec2 U16Vec3 U16Vec4] [x 0 y 1 z 2]);
vector! {
    (C, align(8)) U16Vec4 u16vec4 u16 unsigned 4 BVec4
    [U16Vec2 U16Vec3 U16Vec4] [x 0 y 1 z 2 w 3]
}

widening! {
    U16Vec2 U16Vec3 U16Vec4:
    U8Vec2 U8Vec3 U8Vec4
}
