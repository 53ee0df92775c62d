//! Tuples compare field by field, and the first difference decides.

use super::Ordering::{self, Equal};

macro_rules! tuples {
    ($(($($T:ident $i:tt)*))*) => {$(
        impl<$($T: Eq),*> Eq for ($($T,)*) {}

        impl<$($T: PartialEq),*> PartialEq for ($($T,)*) {
            fn eq(&self, other: &Self) -> bool { $(self.$i == other.$i)&&* }
        }

        impl<$($T: PartialOrd),*> PartialOrd for ($($T,)*) {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                $(match $T::partial_cmp(&self.$i, &other.$i) {
                    Some(Equal) => {}
                    order => return order,
                })*
                Some(Equal)
            }
        }

        impl<$($T: Ord),*> Ord for ($($T,)*) {
            fn cmp(&self, other: &Self) -> Ordering {
                $(match $T::cmp(&self.$i, &other.$i) {
                    Equal => {}
                    order => return order,
                })*
                Equal
            }
        }
    )*};
}

tuples! {
    (A 0)
    (A 0 B 1)
    (A 0 B 1 C 2)
    (A 0 B 1 C 2 D 3)
    (A 0 B 1 C 2 D 3 E 4)
    (A 0 B 1 C 2 D 3 E 4 F 5)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11)
}
