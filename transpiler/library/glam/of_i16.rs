//! Vectors of `i16`.

use crate::generic::*;

vector!((C, align(4)) I16Vec2 i16vec2 i16 signed 2 BVec2 [I16Vec2 I16Vec3 I16Vec4] [x 0 y 1]);
vector!((C) I16Vec3 i16vec3 i16 signed 3 BVec3 [I16Vec2 I16Vec3 I16Vec4] [x 0 y 1 z 2]);
vector! {
    (C, align(8)) I16Vec4 i16vec4 i16 signed 4 BVec4
    [I16Vec2 I16Vec3 I16Vec4] [x 0 y 1 z 2 w 3]
}

widening! {
    I16Vec2 I16Vec3 I16Vec4:
    I8Vec2 I8Vec3 I8Vec4,
    U8Vec2 U8Vec3 U8Vec4
}
