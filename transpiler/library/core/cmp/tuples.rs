//! Tuples compare field by field, and the first difference decides.

use super::Ordering::{self, Equal};

/// Applies an operator to the first fields that differ. As in core, the last field is compared by
/// the operator itself.
macro_rules! decide {
    ($a:ident $op:tt $b:ident, $last:tt) => { $a.$last $op $b.$last };
    ($a:ident $op:tt $b:ident, $i:tt $($rest:tt)+) => {
        match PartialOrd::partial_cmp(&$a.$i, &$b.$i) {
            Some(Equal) => decide!($a $op $b, $($rest)+),
            Some(order) => (order as i8) $op 0,
            None => false,
        }
    };
}

macro_rules! tuples {
    ($(($($T:ident $i:tt)*))*) => {$(
        impl<$($T: Eq),*> Eq for ($($T,)*) {}

        impl<$($T: PartialEq),*> PartialEq for ($($T,)*) {
            fn eq(&self, other: &Self) -> bool { $(self.$i == other.$i)&&* }
            fn ne(&self, other: &Self) -> bool { $(self.$i != other.$i)||* }
        }

        impl<$($T: PartialOrd),*> PartialOrd for ($($T,)*) {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                $(match $T::partial_cmp(&self.$i, &other.$i) {
                    Some(Equal) => {}
                    order => return order,
                })*
                Some(Equal)
            }

            fn lt(&self, other: &Self) -> bool { decide!(self < other, $($i)*) }
            fn le(&self, other: &Self) -> bool { decide!(self <= other, $($i)*) }
            fn gt(&self, other: &Self) -> bool { decide!(self > other, $($i)*) }
            fn ge(&self, other: &Self) -> bool { decide!(self >= other, $($i)*) }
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
