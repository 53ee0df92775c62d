//! Vectors of `u64`.

use crate::generic::*;

vector!((C, align(16)) U64Vec2 u64vec2 u64 unsigned 2 BVec2 [U64Vec2 U64Vec3 U64Vec4] [x 0 y 1]);
vector!((C) U64Vec3 u64vec3 u64 unsigned 3 BVec3 [U64Vec2 U64Vec3 U64Vec4] [x 0 y 1 z 2]);
vector! {
    (C, align(16)) U64Vec4 u64vec4 u64 unsigned 4 BVec4
    [U64Vec2 U64Vec3 U64Vec4] [x 0 y 1 z 2 w 3]
}

widening! {
    U64Vec2 U64Vec3 U64Vec4:
    UVec2 UVec3 UVec4
}
