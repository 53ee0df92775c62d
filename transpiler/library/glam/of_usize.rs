//! Vectors of `usize`.

use crate::generic::*;

vector! {
    (C, align(16)) USizeVec2 usizevec2 usize unsigned 2 BVec2
    [USizeVec2 USizeVec3 USizeVec4] [x 0 y 1]
}
vector! {
    (C) USizeVec3 usizevec3 usize unsigned 3 BVec3
    [USizeVec2 USizeVec3 USizeVec4] [x 0 y 1 z 2]
}
vector! {
    (C, align(16)) USizeVec4 usizevec4 usize unsigned 4 BVec4
    [USizeVec2 USizeVec3 USizeVec4] [x 0 y 1 z 2 w 3]
}
