//! The parts of `std` that a kernel cannot use: the heap and the operating system.

#[refuse(
    "`Vec` allocates, and kernels have no heap",
    "use an array, or pass a slice to the kernel"
)]
pub struct Vec<T>;

#[refuse("`Box` allocates, and kernels have no heap", "keep the value itself, or a reference")]
#[lent]
#[transparent]
pub struct Box<T: ?Sized>(pub &'static T);

#[refuse("`String` allocates, and kernels have no heap", "use `&str`, or print with `println!`")]
pub struct String;

pub trait ToString {
    #[refuse("`to_string` allocates, and kernels have no heap", "print with `println!`")]
    fn to_string(&self) {}
}

impl<T: ?Sized> ToString for T {}

pub mod vec {
    pub use super::Vec;
}

pub mod boxed {
    pub use super::Box;
}

pub mod string {
    pub use super::{String, ToString};
}

pub mod os {
    pub use crate::ffi as raw;
}

#[refuse("kernels have no heap", "use an array, or pass a slice to the kernel")]
pub mod alloc {}

#[refuse("collections allocate, and kernels have no heap", "use an array or a slice")]
pub mod collections {}

#[refuse("`Rc` allocates, and kernels have no heap", "use a reference")]
pub mod rc {}

#[refuse("kernels have no environment", "pass the value as a parameter")]
pub mod env {}

#[refuse("kernels have no files", "read the file on the host, and pass a slice")]
pub mod fs {}

#[refuse("kernels have no files", "read the file on the host, and pass a slice")]
pub mod path {}

#[refuse("kernels have no streams", "print with `println!`, and pass data in slices")]
pub mod io {}

#[refuse("kernels have no network", "pass data in slices")]
pub mod net {}

#[refuse("kernels have no processes", "stop with `panic!` or `return`")]
pub mod process {}

#[refuse("a kernel cannot start threads", "launch it with more threads")]
pub mod thread {}

#[refuse("a panic ends its thread, and cannot be caught", "return an `Option` or a `Result`")]
pub mod panic {}

#[refuse("kernels cannot be asynchronous", "call the function directly")]
pub mod future {}

#[refuse("kernels cannot be asynchronous", "call the function directly")]
pub mod task {}

#[refuse("portable SIMD is not supported", "use an array; the GPU's threads are the lanes")]
pub mod simd {}
