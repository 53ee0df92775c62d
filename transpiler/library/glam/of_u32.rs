//! Vectors of `u32`.

use crate::generic::*;

vector!((C, align(8)) UVec2 uvec2 u32 unsigned 2 BVec2 [UVec2 UVec3 UVec4] [x 0 y 1]);
vector!((C) UVec3 uvec3 u32 unsigned 3 BVec3 [UVec2 UVec3 UVec4] [x 0 y 1 z 2]);
vector!((C, align(16)) UVec4 uvec4 u32 unsigned 4 BVec4 [UVec2 UVec3 UVec4] [x 0 y 1 z 2 w 3]);

widening! {
    UVec2 UVec3 UVec4:
    U8Vec2 U8Vec3 U8Vec4,
    U16Vec2 U16Vec3 U16Vec4
}
