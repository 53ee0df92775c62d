//! The tuple lengths for which `Clone`, `Default`, `Hash` and the comparisons are implemented.

/// Invokes the macro `$define` with a row for each length: a type parameter and index per field.
macro_rules! for_each_arity {
    ($define:ident) => {$define! {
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
    }};
}

pub(crate) use for_each_arity;
