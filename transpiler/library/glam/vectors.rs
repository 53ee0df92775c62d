//! The methods that all vectors share.

/// `$class` is `float`, `signed` or `unsigned`, and names the macro with the rest of its methods.
macro_rules! vector {
    ($repr:tt $V:ident $make:ident $T:ident $class:ident $N:tt $B:ident
        [$V2:ident $V3:ident $V4:ident] [$($x:ident $i:tt)*]) => {
        #[derive(Clone, Copy, Default, PartialEq)]
        #[printed_as_lanes]
        #[repr $repr]
        pub struct $V { $(pub $x: $T),* }

        pub const fn $make($($x: $T),*) -> $V { $V { $($x),* } }

        impl $V {
            common!($V $T $N $B [$($x $i)*]);
            by_length!($N $V $T $V2 $V3 $V4);
            casts!($N [$($x)*]);
            $class!($V $T $N $B [$($x)*]);
        }

        impl Lanes<$N> for $V {
            type Scalar = $T;
            type Two = $V2;
            type Three = $V3;
            type Four = $V4;
            fn split(self) -> [$T; $N] { self.to_array() }
            fn join(lanes: [$T; $N]) -> $V { $V::from_array(lanes) }
        }

        impl Index<usize> for $V {
            type Output = $T;

            fn index(&self, index: usize) -> &$T {
                match index { $($i => &self.$x,)* _ => panic!("index out of bounds") }
            }
        }

        impl IndexMut<usize> for $V {
            fn index_mut(&mut self, index: usize) -> &mut $T {
                match index { $($i => &mut self.$x,)* _ => panic!("index out of bounds") }
            }
        }

        impl From<[$T; $N]> for $V { fn from(lanes: [$T; $N]) -> $V { $V::from_array(lanes) } }
        impl From<$V> for [$T; $N] { fn from(v: $V) -> Self { v.to_array() } }
        impl From<$B> for $V { fn from(mask: $B) -> $V { $V { $($x: mask.$x as u8 as $T),* } } }
        impl From<$V> for ($(second!($x $T)),*) { fn from(v: $V) -> Self { ($(v.$x),*) } }

        impl From<($(second!($x $T)),*)> for $V {
            fn from(($($x),*): ($(second!($x $T)),*)) -> $V { $V { $($x),* } }
        }

        impl AsRef<[$T; $N]> for $V {
            fn as_ref(&self) -> &[$T; $N] { unsafe { &*(self as *const $V).cast() } }
        }

        impl AsMut<[$T; $N]> for $V {
            fn as_mut(&mut self) -> &mut [$T; $N] { unsafe { &mut *(self as *mut $V).cast() } }
        }

        joins!($N $V $T $V2 $V3);
        arithmetic!($V $T [$($x)*]);
        operators!($class $V $T [$($x)*]);
    };
}

/// `From` for the vectors of narrower scalars.
macro_rules! widening {
    ($V2:ident $V3:ident $V4:ident: $($W2:ident $W3:ident $W4:ident),*) => {$(
        impl From<crate::$W2> for $V2 { fn from(v: crate::$W2) -> $V2 { widened(v) } }
        impl From<crate::$W3> for $V3 { fn from(v: crate::$W3) -> $V3 { widened(v) } }
        impl From<crate::$W4> for $V4 { fn from(v: crate::$W4) -> $V4 { widened(v) } }
    )*};
}

macro_rules! second { ($first:tt $second:tt) => { $second }; }

/// Defines methods that apply the scalar method of the same name to each lane.
macro_rules! lanewise {
    ($V:ident $lanes:tt $($f:ident $args:tt)*) => { $(lanewise!(@ $V $lanes $f $args);)* };
    (@ $V:ident [$($x:ident)*] $f:ident()) => {
        pub fn $f(self) -> $V { $V { $($x: self.$x.$f()),* } }
    };
    (@ $V:ident [$($x:ident)*] $f:ident(b)) => {
        pub fn $f(self, b: $V) -> $V { $V { $($x: self.$x.$f(b.$x)),* } }
    };
}

macro_rules! comparisons {
    ($V:ident $B:ident $lanes:tt $($f:ident $op:tt)*) => {$(
        pub fn $f(self, b: $V) -> $B { zip!($B $lanes self $op b) }
    )*};
}

macro_rules! common {
    ($V:ident $T:ident $N:tt $B:ident [$($x:ident $i:tt)*]) => {
        pub const ZERO: $V = $V::splat(0 as $T);
        pub const ONE: $V = $V::splat(1 as $T);
        pub const MIN: $V = $V::splat($T::MIN);
        pub const MAX: $V = $V::splat($T::MAX);
        pub const X: $V = $V::axis(0, 1);
        pub const Y: $V = $V::axis(1, 1);
        pub const AXES: [$V; $N] = [$($V::axis($i, 1)),*];

        const fn axis(lane: usize, sign: i32) -> $V {
            $V { $($x: (if lane == $i { sign } else { 0 }) as $T),* }
        }

        pub const fn new($($x: $T),*) -> $V { $V { $($x),* } }
        pub const fn splat(value: $T) -> $V { $V { $($x: value),* } }
        pub const fn from_array(lanes: [$T; $N]) -> $V { $V { $($x: lanes[$i]),* } }
        pub const fn from_slice(lanes: &[$T]) -> $V { $V { $($x: lanes[$i]),* } }
        pub const fn to_array(&self) -> [$T; $N] { [$(self.$x),*] }
        pub fn write_to_slice(self, lanes: &mut [$T]) { $(lanes[$i] = self.$x;)* }
        pub fn map<F: Fn($T) -> $T>(self, f: F) -> $V { $V { $($x: f(self.$x)),* } }
        pub fn with_x(self, x: $T) -> $V { $V { x, ..self } }
        pub fn with_y(self, y: $T) -> $V { $V { y, ..self } }

        pub fn select(mask: $B, yes: $V, no: $V) -> $V {
            $V { $($x: if mask.$x { yes.$x } else { no.$x }),* }
        }

        comparisons!($V $B [$($x)*] cmpeq == cmpne != cmplt < cmple <= cmpgt > cmpge >=);

        pub fn min(self, b: $V) -> $V {
            $V { $($x: if self.$x < b.$x { self.$x } else { b.$x }),* }
        }
        pub fn max(self, b: $V) -> $V {
            $V { $($x: if self.$x > b.$x { self.$x } else { b.$x }),* }
        }
        pub fn clamp(self, min: $V, max: $V) -> $V { self.max(min).min(max) }
        pub fn min_element(self) -> $T { self.reduce(|a, b| if a < b { a } else { b }) }
        pub fn max_element(self) -> $T { self.reduce(|a, b| if a > b { a } else { b }) }
        #[inherit_overflow_checks]
        pub fn element_sum(self) -> $T { self.reduce(|a, b| a + b) }
        #[inherit_overflow_checks]
        pub fn element_product(self) -> $T { self.reduce(|a, b| a * b) }
        pub fn dot(self, b: $V) -> $T { (self * b).element_sum() }
        pub fn dot_into_vec(self, b: $V) -> $V { $V::splat(self.dot(b)) }
        pub fn length_squared(self) -> $T { self.dot(self) }
    };
}

macro_rules! by_length {
    (2 $V:ident $T:ident $V2:ident $V3:ident $V4:ident) => {
        fn reduce(self, f: impl Fn($T, $T) -> $T) -> $T { f(self.x, self.y) }
        pub const fn extend(self, z: $T) -> $V3 { $V3 { x: self.x, y: self.y, z } }
    };
    (3 $V:ident $T:ident $V2:ident $V3:ident $V4:ident) => {
        pub const Z: $V = $V::axis(2, 1);

        fn reduce(self, f: impl Fn($T, $T) -> $T) -> $T { f(f(self.x, self.y), self.z) }
        pub fn extend(self, w: $T) -> $V4 { $V4 { x: self.x, y: self.y, z: self.z, w } }
        pub fn truncate(self) -> $V2 { $V2 { x: self.x, y: self.y } }
        pub fn with_z(self, z: $T) -> $V { $V { z, ..self } }

        #[inherit_overflow_checks]
        pub fn cross(self, b: $V) -> $V {
            let $V { x, y, z } = self;
            $V { x: y * b.z - b.y * z, y: z * b.x - b.z * x, z: x * b.y - b.x * y }
        }
    };
    (4 $V:ident $T:ident $V2:ident $V3:ident $V4:ident) => {
        pub const Z: $V = $V::axis(2, 1);
        pub const W: $V = $V::axis(3, 1);

        fn reduce(self, f: impl Fn($T, $T) -> $T) -> $T { f(f(f(self.x, self.y), self.z), self.w) }
        pub fn truncate(self) -> $V3 { $V3 { x: self.x, y: self.y, z: self.z } }
        pub fn with_z(self, z: $T) -> $V { $V { z, ..self } }
        pub fn with_w(self, w: $T) -> $V { $V { w, ..self } }
    };
}

/// Builds a vector from a shorter one and the remaining lanes.
macro_rules! joins {
    (2 $V:ident $T:ident $V2:ident $V3:ident) => {};
    (3 $V:ident $T:ident $V2:ident $V3:ident) => {
        impl From<($V2, $T)> for $V { fn from((v, z): ($V2, $T)) -> $V { $V::new(v.x, v.y, z) } }
    };
    (4 $V:ident $T:ident $V2:ident $V3:ident) => {
        impl From<($V3, $T)> for $V { fn from((v, w): ($V3, $T)) -> $V { v.extend(w) } }

        impl From<($V2, $V2)> for $V {
            fn from((a, b): ($V2, $V2)) -> $V { $V::new(a.x, a.y, b.x, b.y) }
        }

        impl From<($V2, $T, $T)> for $V {
            fn from((v, z, w): ($V2, $T, $T)) -> $V { $V::new(v.x, v.y, z, w) }
        }
    };
}

macro_rules! casts {
    (@ $lanes:tt $($f:ident $To:ident $T:ident)*) => { $(casts!(= $lanes $f $To $T);)* };
    (= [$($x:ident)*] $f:ident $To:ident $T:ident) => {
        pub fn $f(&self) -> crate::$To { crate::$To { $($x: self.$x as $T),* } }
    };
    (2 $lanes:tt) => {
        casts! {
            @ $lanes
            as_vec2 Vec2 f32  as_dvec2 DVec2 f64  as_i8vec2 I8Vec2 i8
            as_u8vec2 U8Vec2 u8  as_i16vec2 I16Vec2 i16  as_u16vec2 U16Vec2 u16
            as_ivec2 IVec2 i32  as_uvec2 UVec2 u32  as_i64vec2 I64Vec2 i64
            as_u64vec2 U64Vec2 u64  as_usizevec2 USizeVec2 usize
        }
    };
    (3 $lanes:tt) => {
        casts! {
            @ $lanes
            as_vec3 Vec3 f32  as_dvec3 DVec3 f64  as_i8vec3 I8Vec3 i8
            as_u8vec3 U8Vec3 u8  as_i16vec3 I16Vec3 i16  as_u16vec3 U16Vec3 u16
            as_ivec3 IVec3 i32  as_uvec3 UVec3 u32  as_i64vec3 I64Vec3 i64
            as_u64vec3 U64Vec3 u64  as_usizevec3 USizeVec3 usize  as_vec3a Vec3A f32
        }
    };
    (4 $lanes:tt) => {
        casts! {
            @ $lanes
            as_vec4 Vec4 f32  as_dvec4 DVec4 f64  as_i8vec4 I8Vec4 i8
            as_u8vec4 U8Vec4 u8  as_i16vec4 I16Vec4 i16  as_u16vec4 U16Vec4 u16
            as_ivec4 IVec4 i32  as_uvec4 UVec4 u32  as_i64vec4 I64Vec4 i64
            as_u64vec4 U64Vec4 u64  as_usizevec4 USizeVec4 usize
        }
    };
}
