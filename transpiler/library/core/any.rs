//! Type identity.

use crate::builtin::type_id;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[transparent]
pub struct TypeId(u64);

impl TypeId {
    pub const fn of<T: ?Sized>() -> TypeId { TypeId(type_id::<T>()) }
}

pub trait Any {
    fn type_id(&self) -> TypeId;
}

impl<T: ?Sized> Any for T { fn type_id(&self) -> TypeId { TypeId::of::<T>() } }

#[refuse("`type_name` is not supported", "compare `TypeId`s, or give a trait a `const NAME: &str`")]
pub fn type_name<T: ?Sized>() {}
