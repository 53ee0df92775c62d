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

crate::tuple::for_each_arity!(tuples);
