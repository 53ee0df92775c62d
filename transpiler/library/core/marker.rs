//! Traits without methods. The compiler knows which built-in types have them.

pub use phantom::{PhantomData, PhantomPinned};

mod phantom;

pub trait Copy: Clone {}
pub trait Sized {}
pub unsafe trait Send {}
pub unsafe trait Sync {}
pub trait Unpin {}

/// Any type may be that of a const parameter, so its derive can be ignored.
pub trait ConstParamTy {}
