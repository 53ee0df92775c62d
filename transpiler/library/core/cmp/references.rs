//! References compare as what they point to.

use super::Ordering;

impl<A: ?Sized + PartialEq<B>, B: ?Sized> PartialEq<&B> for &A {
    fn eq(&self, other: &&B) -> bool { **self == **other }
    fn ne(&self, other: &&B) -> bool { **self != **other }
}

impl<A: ?Sized + PartialEq<B>, B: ?Sized> PartialEq<&mut B> for &mut A {
    fn eq(&self, other: &&mut B) -> bool { **self == **other }
    fn ne(&self, other: &&mut B) -> bool { **self != **other }
}

impl<A: ?Sized + PartialEq<B>, B: ?Sized> PartialEq<&mut B> for &A {
    fn eq(&self, other: &&mut B) -> bool { **self == **other }
    fn ne(&self, other: &&mut B) -> bool { **self != **other }
}

impl<A: ?Sized + PartialEq<B>, B: ?Sized> PartialEq<&B> for &mut A {
    fn eq(&self, other: &&B) -> bool { **self == **other }
    fn ne(&self, other: &&B) -> bool { **self != **other }
}

impl<A: ?Sized + PartialOrd<B>, B: ?Sized> PartialOrd<&B> for &A {
    fn partial_cmp(&self, other: &&B) -> Option<Ordering> { A::partial_cmp(&**self, &**other) }
    fn lt(&self, other: &&B) -> bool { **self < **other }
    fn le(&self, other: &&B) -> bool { **self <= **other }
    fn gt(&self, other: &&B) -> bool { **self > **other }
    fn ge(&self, other: &&B) -> bool { **self >= **other }
}

impl<A: ?Sized + PartialOrd<B>, B: ?Sized> PartialOrd<&mut B> for &mut A {
    fn partial_cmp(&self, other: &&mut B) -> Option<Ordering> { A::partial_cmp(&**self, &**other) }
    fn lt(&self, other: &&mut B) -> bool { **self < **other }
    fn le(&self, other: &&mut B) -> bool { **self <= **other }
    fn gt(&self, other: &&mut B) -> bool { **self > **other }
    fn ge(&self, other: &&mut B) -> bool { **self >= **other }
}

impl<A: ?Sized + Eq> Eq for &A {}
impl<A: ?Sized + Eq> Eq for &mut A {}

impl<A: ?Sized + Ord> Ord for &A {
    fn cmp(&self, other: &Self) -> Ordering { A::cmp(&**self, &**other) }
    fn __above(&self, other: &Self) -> bool { A::__above(&**self, &**other) }
}

impl<A: ?Sized + Ord> Ord for &mut A {
    fn cmp(&self, other: &Self) -> Ordering { A::cmp(&**self, &**other) }
    fn __above(&self, other: &Self) -> bool { A::__above(&**self, &**other) }
}
