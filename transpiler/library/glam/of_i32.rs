//! Vectors of `i32`.

use crate::generic::*;

vector!((C, align(8)) IVec2 ivec2 i32 signed 2 BVec2 [IVec2 IVec3 IVec4] [x 0 y 1]);
vector!((C) IVec3 ivec3 i32 signed 3 BVec3 [IVec2 IVec3 IVec4] [x 0 y 1 z 2]);
vector!((C, align(16)) IVec4 ivec4 i32 signed 4 BVec4 [IVec2 IVec3 IVec4] [x 0 y 1 z 2 w 3]);

widening! {
    IVec2 IVec3 IVec4:
    I8Vec2 I8Vec3 I8Vec4,
    U8Vec2 U8Vec3 U8Vec4,
    I16Vec2 I16Vec3 I16Vec4,
    U16Vec2 U16Vec3 U16Vec4
}
