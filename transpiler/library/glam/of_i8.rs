//! Vectors of `i8`.

use crate::generic::*;

vector!((C, align(2)) I8Vec2 i8vec2 i8 signed 2 BVec2 [I8Vec2 I8Vec3 I8Vec4] [x 0 y 1]);
vector!((C) I8Vec3 i8vec3 i8 signed 3 BVec3 [I8Vec2 I8Vec3 I8Vec4] [x 0 y 1 z 2]);
vector!((C, align(4)) I8Vec4 i8vec4 i8 signed 4 BVec4 [I8Vec2 I8Vec3 I8Vec4] [x 0 y 1 z 2 w 3]);
