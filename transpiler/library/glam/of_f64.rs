//! Vectors of `f64`.

use crate::generic::*;

vector!((C, align(16)) DVec2 dvec2 f64 float 2 BVec2 [DVec2 DVec3 DVec4] [x 0 y 1]);
vector!((C) DVec3 dvec3 f64 float 3 BVec3 [DVec2 DVec3 DVec4] [x 0 y 1 z 2]);
vector!((C, align(16)) DVec4 dvec4 f64 float 4 BVec4 [DVec2 DVec3 DVec4] [x 0 y 1 z 2 w 3]);

widening! {
    DVec2 DVec3 DVec4:
    Vec2 Vec3 Vec4,
    IVec2 IVec3 IVec4,
    UVec2 UVec3 UVec4
}
