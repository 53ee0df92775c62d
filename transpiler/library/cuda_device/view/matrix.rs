//! Rows and columns of a row-major matrix, for reading.

pub struct MatrixView32<'a, T> {
    items: &'a [T],
    stride: u32,
}

impl<T> MatrixView32<T> {
    pub fn new(items: &[T], stride: u32) -> Self { MatrixView32 { items, stride } }

    /// Returns the first `cols` elements of a row, if `cols` is not 0 and all are in bounds.
    pub fn row(&self, row: u32, cols: u32) -> Option<RowView32<T>> {
        let start = row as usize * self.stride as usize;
        let fits = 0 < cols && cols <= self.stride && start + cols as usize <= self.len();
        fits.then(|| RowView32 { first: unsafe { self.items.as_ptr().add(start) }, len: cols })
    }

    pub fn col(&self, col: u32, rows: u32) -> Option<ColView32<T>> {
        let (first, stride) = (unsafe { self.items.as_ptr().add(col as usize) }, self.stride);
        let last = (rows - 1) as usize * stride as usize + col as usize;
        let fits = 0 < rows && col < stride && last < self.len();
        fits.then_some(ColView32 { first, stride, len: rows })
    }

    pub const fn stride(&self) -> u32 { self.stride }
    pub const fn len(&self) -> usize { self.items.len() }
    pub const fn is_empty(&self) -> bool { self.len() == 0 }
}

pub struct RowView32<T> {
    first: *const T,
    len: u32,
}

impl<T> RowView32<T> {
    pub const fn empty() -> Self { RowView32 { first: core::ptr::null(), len: 0 } }

    fn read(&self, index: u32) -> T where T: Copy { unsafe { *self.first.add(index as usize) } }

    pub fn zip_exact(self, col: ColView32<T>) -> Option<ZipView32<T>> {
        (self.len == col.len).then_some(ZipView32 { row: self, col, done: 0 })
    }
}

pub struct ColView32<T> {
    first: *const T,
    stride: u32,
    len: u32,
}

impl<T> ColView32<T> {
    pub const fn empty() -> Self { ColView32 { first: core::ptr::null(), stride: 0, len: 0 } }
    pub const fn stride(&self) -> u32 { self.stride }

    fn read(&self, index: u32) -> T where T: Copy {
        unsafe { *self.first.add(index as usize * self.stride as usize) }
    }
}

macro_rules! lines {
    ($($View:ident $Iter:ident),*) => {$(
        impl<T> $View<T> {
            pub fn get(&self, index: u32) -> Option<T> where T: Copy {
                if index < self.len { Some(self.read(index)) } else { None }
            }

            pub fn iter(&self) -> $Iter<T> { $Iter { line: *self, done: 0 } }
            pub const fn len(&self) -> u32 { self.len }
            pub const fn is_empty(&self) -> bool { self.len == 0 }
        }

        impl<T> Clone for $View<T> { fn clone(&self) -> Self { *self } }
        impl<T> Copy for $View<T> {}

        pub struct $Iter<T> {
            line: $View<T>,
            done: u32,
        }

        impl<T: Copy> Iterator for $Iter<T> {
            type Item = T;

            fn next(&mut self) -> Option<T> {
                let item = self.line.get(self.done)?;
                self.done += 1;
                Some(item)
            }
        }
    )*};
}

lines!(RowView32 RowViewIter32, ColView32 ColViewIter32);

impl<T> Clone for MatrixView32<T> { fn clone(&self) -> Self { *self } }
impl<T> Copy for MatrixView32<T> {}

pub struct ZipView32<T> {
    row: RowView32<T>,
    col: ColView32<T>,
    done: u32,
}

impl<T: Copy> Iterator for ZipView32<T> {
    type Item = (T, T);

    fn next(&mut self) -> Option<(T, T)> {
        let pair = (self.row.get(self.done)?, self.col.read(self.done));
        self.done += 1;
        Some(pair)
    }
}
