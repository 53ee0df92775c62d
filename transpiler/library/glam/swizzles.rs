//! Swizzles, such as `v.zyx()`. From a 4-vector to a 4-vector, only the permutations, the splats
//! and the doubled pairs are defined.

use crate::generic::Lanes;

macro_rules! picks {
    ($N:tt $Result:ident: $($name:ident($($lane:ident)*))*) => {$(
        fn $name(self) -> Self::$Result {
            let lanes = <Self as Lanes<$N>>::split(self);
            Lanes::join([$(lanes[position::$lane]),*])
        }
    )*};
}

macro_rules! swizzles {
    ($Trait:ident $N:tt [$($two:tt)*] [$($three:tt)*] [$($four:tt)*]) => {
        pub trait $Trait: Lanes<$N> {
            picks!($N Two: $($two)*);
            picks!($N Three: $($three)*);
            picks!($N Four: $($four)*);
        }

        impl<V: Lanes<$N>> $Trait for V {}
    };
}

mod position {
    pub const x: usize = 0;
    pub const y: usize = 1;
    pub const z: usize = 2;
    pub const w: usize = 3;
}

swizzles! {
    Vec2Swizzles 2
    [xx(x x) xy(x y) yx(y x) yy(y y)]
    [xxx(x x x) xxy(x x y) xyx(x y x) xyy(x y y) yxx(y x x) yxy(y x y) yyx(y y x) yyy(y y y)]
    [xxxx(x x x x) xxxy(x x x y) xxyx(x x y x) xxyy(x x y y) xyxx(x y x x) xyxy(x y x y)
    xyyx(x y y x) xyyy(x y y y) yxxx(y x x x) yxxy(y x x y) yxyx(y x y x) yxyy(y x y y)
    yyxx(y y x x) yyxy(y y x y) yyyx(y y y x) yyyy(y y y y)]
}

swizzles! {
    Vec3Swizzles 3
    [xx(x x) xy(x y) xz(x z) yx(y x) yy(y y) yz(y z) zx(z x) zy(z y) zz(z z)]
    [xxx(x x x) xxy(x x y) xxz(x x z) xyx(x y x) xyy(x y y) xyz(x y z) xzx(x z x) xzy(x z y)
    xzz(x z z) yxx(y x x) yxy(y x y) yxz(y x z) yyx(y y x) yyy(y y y) yyz(y y z) yzx(y z x)
    yzy(y z y) yzz(y z z) zxx(z x x) zxy(z x y) zxz(z x z) zyx(z y x) zyy(z y y) zyz(z y z)
    zzx(z z x) zzy(z z y) zzz(z z z)]
    [xxxx(x x x x) xxxy(x x x y) xxxz(x x x z) xxyx(x x y x) xxyy(x x y y) xxyz(x x y z)
    xxzx(x x z x) xxzy(x x z y) xxzz(x x z z) xyxx(x y x x) xyxy(x y x y) xyxz(x y x z)
    xyyx(x y y x) xyyy(x y y y) xyyz(x y y z) xyzx(x y z x) xyzy(x y z y) xyzz(x y z z)
    xzxx(x z x x) xzxy(x z x y) xzxz(x z x z) xzyx(x z y x) xzyy(x z y y) xzyz(x z y z)
    xzzx(x z z x) xzzy(x z z y) xzzz(x z z z) yxxx(y x x x) yxxy(y x x y) yxxz(y x x z)
    yxyx(y x y x) yxyy(y x y y) yxyz(y x y z) yxzx(y x z x) yxzy(y x z y) yxzz(y x z z)
    yyxx(y y x x) yyxy(y y x y) yyxz(y y x z) yyyx(y y y x) yyyy(y y y y) yyyz(y y y z)
    yyzx(y y z x) yyzy(y y z y) yyzz(y y z z) yzxx(y z x x) yzxy(y z x y) yzxz(y z x z)
    yzyx(y z y x) yzyy(y z y y) yzyz(y z y z) yzzx(y z z x) yzzy(y z z y) yzzz(y z z z)
    zxxx(z x x x) zxxy(z x x y) zxxz(z x x z) zxyx(z x y x) zxyy(z x y y) zxyz(z x y z)
    zxzx(z x z x) zxzy(z x z y) zxzz(z x z z) zyxx(z y x x) zyxy(z y x y) zyxz(z y x z)
    zyyx(z y y x) zyyy(z y y y) zyyz(z y y z) zyzx(z y z x) zyzy(z y z y) zyzz(z y z z)
    zzxx(z z x x) zzxy(z z x y) zzxz(z z x z) zzyx(z z y x) zzyy(z z y y) zzyz(z z y z)
    zzzx(z z z x) zzzy(z z z y) zzzz(z z z z)]
}

swizzles! {
    Vec4Swizzles 4
    [xx(x x) xy(x y) xz(x z) xw(x w) yx(y x) yy(y y) yz(y z) yw(y w) zx(z x) zy(z y) zz(z z) zw(z w)
    wx(w x) wy(w y) wz(w z) ww(w w)]
    [xxx(x x x) xxy(x x y) xxz(x x z) xxw(x x w) xyx(x y x) xyy(x y y) xyz(x y z) xyw(x y w)
    xzx(x z x) xzy(x z y) xzz(x z z) xzw(x z w) xwx(x w x) xwy(x w y) xwz(x w z) xww(x w w)
    yxx(y x x) yxy(y x y) yxz(y x z) yxw(y x w) yyx(y y x) yyy(y y y) yyz(y y z) yyw(y y w)
    yzx(y z x) yzy(y z y) yzz(y z z) yzw(y z w) ywx(y w x) ywy(y w y) ywz(y w z) yww(y w w)
    zxx(z x x) zxy(z x y) zxz(z x z) zxw(z x w) zyx(z y x) zyy(z y y) zyz(z y z) zyw(z y w)
    zzx(z z x) zzy(z z y) zzz(z z z) zzw(z z w) zwx(z w x) zwy(z w y) zwz(z w z) zww(z w w)
    wxx(w x x) wxy(w x y) wxz(w x z) wxw(w x w) wyx(w y x) wyy(w y y) wyz(w y z) wyw(w y w)
    wzx(w z x) wzy(w z y) wzz(w z z) wzw(w z w) wwx(w w x) wwy(w w y) wwz(w w z) www(w w w)]
    [xxxx(x x x x) xxyy(x x y y) xxzz(x x z z) xxww(x x w w) xyxy(x y x y) xyzw(x y z w)
    xywz(x y w z) xzxz(x z x z) xzyw(x z y w) xzwy(x z w y) xwxw(x w x w) xwyz(x w y z)
    xwzy(x w z y) yxyx(y x y x) yxzw(y x z w) yxwz(y x w z) yyxx(y y x x) yyyy(y y y y)
    yyzz(y y z z) yyww(y y w w) yzxw(y z x w) yzyz(y z y z) yzwx(y z w x) ywxz(y w x z)
    ywyw(y w y w) ywzx(y w z x) zxyw(z x y w) zxzx(z x z x) zxwy(z x w y) zyxw(z y x w)
    zyzy(z y z y) zywx(z y w x) zzxx(z z x x) zzyy(z z y y) zzzz(z z z z) zzww(z z w w)
    zwxy(z w x y) zwyx(z w y x) zwzw(z w z w) wxyz(w x y z) wxzy(w x z y) wxwx(w x w x)
    wyxz(w y x z) wyzx(w y z x) wywy(w y w y) wzxy(w z x y) wzyx(w z y x) wzwz(w z w z)
    wwxx(w w x x) wwyy(w w y y) wwzz(w w z z) wwww(w w w w)]
}
