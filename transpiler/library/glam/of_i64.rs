//! Vectors of `i64`.

use crate::generic::*;

vector!((C, align(16)) I64Vec2 i64vec2 i64 signed 2 BVec2 [I64Vec2 I64Vec3 I64Vec4] [x 0 y 1]);
vector!((C) I64Vec3 i64vec3 i64 signed 3 BVec3 [I64Vec2 I64Vec3 I64Vec4] [x 0 y 1 z 2]);
vector! {
    (C, align(16)) I64Vec4 i64vec4 i64 signed 4 BVec4
    [I64Vec2 I64Vec3 I64Vec4] [x 0 y 1 z 2 w 3]
}

widening! {
    I64Vec2 I64Vec3 I64Vec4:
    IVec2 IVec3 IVec4,
    UVec2 UVec3 UVec4
}
