//! Types that describe a kernel's tuning. They have no values.

use core::marker::PhantomData;

pub trait Shape {
    const RANK: u8;
    const EXTENTS: [usize; 3];
    const ELEMENTS: Option<usize> = match Self::EXTENTS[0].checked_mul(Self::EXTENTS[1]) {
        Some(plane) => plane.checked_mul(Self::EXTENTS[2]),
        None => None,
    };
}

macro_rules! shapes {
    ($($Name:ident<$($D:ident),*> $rank:literal $extents:tt)*) => {$(
        pub enum $Name<$(const $D: usize),*> {}

        impl<$(const $D: usize),*> $Name<$($D),*> { $(pub const $D: usize = $D;)* }

        impl<$(const $D: usize),*> Shape for $Name<$($D),*> {
            const RANK: u8 = $rank;
            const EXTENTS: [usize; 3] = $extents;
        }
    )*};
}

shapes! {
    Shape1<D0> 1 [D0, 1, 1]
    Shape2<D0, D1> 2 [D0, D1, 1]
    Shape3<D0, D1, D2> 3 [D0, D1, D2]
}

macro_rules! kinds {
    ($($Kind:ident: $($Name:ident)*;)*) => {$(
        pub trait $Kind {}
        $(pub enum $Name {} impl $Kind for $Name {})*
    )*};
}

kinds! {
    Layout: RowMajor ColumnMajor;
    MemorySpace: Global Shared Register TensorMemory;
    Scope: Thread Warp WarpGroup Block Cluster;
    AtomKind:;
}

pub struct Tile<S, L, M, Q>(PhantomData<(S, L, M, Q)>);

pub trait TileSpec {
    type Shape: Shape;
    type Layout: Layout;
    type MemorySpace: MemorySpace;
    type Scope: Scope;
}

impl<S: Shape, L: Layout, M: MemorySpace, Q: Scope> TileSpec for Tile<S, L, M, Q> {
    type Shape = S;
    type Layout = L;
    type MemorySpace = M;
    type Scope = Q;
}

pub struct Atom<K, S, Q>(PhantomData<(K, S, Q)>);

pub trait AtomSpec {
    type Kind: AtomKind;
    type Shape: Shape;
    type Scope: Scope;
}

impl<K: AtomKind, S: Shape, Q: Scope> AtomSpec for Atom<K, S, Q> {
    type Kind = K;
    type Shape = S;
    type Scope = Q;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(C)]
pub struct PolicyId {
    namespace: u64,
    value: u64,
}

impl PolicyId {
    pub const fn new(namespace: u64, value: u64) -> Self { PolicyId { namespace, value } }
    pub const fn namespace(self) -> u64 { self.namespace }
    pub const fn value(self) -> u64 { self.value }
}

pub trait Policy {
    const ID: PolicyId;
}
