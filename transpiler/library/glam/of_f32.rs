//! Vectors of `f32`.

use crate::generic::*;

vector!((C, align(8)) Vec2 vec2 f32 float 2 BVec2 [Vec2 Vec3 Vec4] [x 0 y 1]);
vector!((C) Vec3 vec3 f32 float 3 BVec3 [Vec2 Vec3 Vec4] [x 0 y 1 z 2]);
vector!((C, align(16)) Vec4 vec4 f32 float 4 BVec4 [Vec2 Vec3 Vec4] [x 0 y 1 z 2 w 3]);
vector!((C, align(16)) Vec3A vec3a f32 float 3 BVec3 [Vec2 Vec3A Vec4] [x 0 y 1 z 2]);

impl Vec3 { pub fn to_vec3a(self) -> Vec3A { Vec3A { x: self.x, y: self.y, z: self.z } } }

impl Vec3A {
    pub fn to_vec3(self) -> Vec3 { Vec3 { x: self.x, y: self.y, z: self.z } }
    pub fn from_vec4(v: Vec4) -> Vec3A { Vec3A { x: v.x, y: v.y, z: v.z } }
}

impl From<Vec3> for Vec3A { fn from(v: Vec3) -> Vec3A { v.to_vec3a() } }
impl From<Vec3A> for Vec3 { fn from(v: Vec3A) -> Vec3 { v.to_vec3() } }
