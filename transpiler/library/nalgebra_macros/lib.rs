//! The `nalgebra-macros` crate. Its expansions name `nalgebra` as the caller sees it.

#[macro_export]
macro_rules! vector {
    ($($entry:expr),* $(,)?) => { $crate::__from_columns!([[$($entry),*]]) };
}

#[macro_export]
macro_rules! point {
    ($($entry:expr),* $(,)?) => { nalgebra::Point { coords: $crate::vector![$($entry),*] } };
}

/// Rows are written in turn, but the entries are stored and evaluated column by column.
#[macro_export]
macro_rules! matrix {
    () => { nalgebra::SMatrix::<_, 0, 0>::from_array_storage(nalgebra::ArrayStorage([])) };
    ($($($entry:expr),+ $(,)?);+ $(;)?) => { $crate::__transpose!([] $([$($entry,)+])+) };
}

#[macro_export]
macro_rules! __transpose {
    ($columns:tt $([])+) => { $crate::__from_columns!($columns) };
    ([$($columns:tt)*] $([$first:expr, $($rest:expr,)*])+) => {
        $crate::__transpose!([$($columns)* [$($first),+],] $([$($rest,)*])+)
    };
    ($($ragged:tt)*) => { compile_error!("the rows of a matrix must have the same length") };
}

#[macro_export]
macro_rules! __from_columns {
    ($columns:tt) => {
        nalgebra::SMatrix::<_, _, _>::from_array_storage(nalgebra::ArrayStorage($columns))
    };
}

#[refuse("`dvector!` allocates, and kernels have no heap", "use `vector!`")]
#[macro_export] macro_rules! dvector {}

#[refuse("`dmatrix!` allocates, and kernels have no heap", "use `matrix!`")]
#[macro_export] macro_rules! dmatrix {}

#[refuse("`stack!` is not supported", "copy each block in with `fixed_view_mut` and `copy_from`")]
#[macro_export] macro_rules! stack {}
