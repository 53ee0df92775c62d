//! A stencil thread's cell and its neighbours. `dialects/ringkernel/stencils.py` builds the
//! `GridPos`, and refuses offsets that are known to be wrong at compile time.

use core::builtin::{Int, read, same_type, transmute, zeroed};
use core::gpu::thread;

/// The boundary modes. With `HALO`, the buffer itself extends beyond the computed cells.
const HALO: u8 = 0;
const CLAMP: u8 = 1;
const WRAP: u8 = 2;

/// A cell's position in its grid. The extents exclude the halo.
#[derive(Clone, Copy)]
pub struct GridPos {
    x: i32,
    y: i32,
    z: i32,
    width: i32,
    height: i32,
    depth: i32,
    halo: i32,
    dimensions: u8,
    edges: u8,
    /// The value beyond a constant edge, as a float and as an integer.
    real: f64,
    whole: i64,
}

/// A position in one tile, ignoring the block index. A `depth` of 0 means the block's depth.
pub fn in_tile(dimensions: u8, width: i32, height: i32, depth: i32, halo: i32) -> GridPos {
    GridPos {
        x: thread::thread_idx_x() as i32,
        y: if dimensions > 1 { thread::thread_idx_y() as i32 } else { 0 },
        z: if dimensions > 2 { thread::thread_idx_z() as i32 } else { 0 },
        width,
        height,
        depth: if depth == 0 { thread::block_dim_z() as i32 } else { depth },
        halo,
        dimensions,
        edges: HALO,
        real: 0.0,
        whole: 0,
    }
}

/// A whole array without a halo, with a thread of the grid for each cell.
pub fn in_grid(
    dimensions: u8,
    width: i32,
    height: i32,
    depth: i32,
    edges: u8,
    real: f64,
    whole: i64,
) -> GridPos {
    let x = thread::block_idx_x() * thread::block_dim_x() + thread::thread_idx_x();
    let y = thread::block_idx_y() * thread::block_dim_y() + thread::thread_idx_y();
    let z = thread::block_idx_z() * thread::block_dim_z() + thread::thread_idx_z();
    let (x, y, z) = (x as i32, y as i32, z as i32);
    GridPos { x, y, z, width, height, depth, halo: 0, dimensions, edges, real, whole }
}

pub fn is_outside(pos: GridPos) -> bool { !pos.holds(pos.x, pos.y, pos.z) }

impl GridPos {
    pub fn x(&self) -> i32 { self.x }
    pub fn y(&self) -> i32 { self.y }
    pub fn z(&self) -> i32 { self.z }
    pub fn idx(&self) -> usize { self.index(self.x, self.y, self.z) }

    pub fn north<T>(&self, buffer: &[T]) -> T { self.neighbour(buffer, 0, -1, 0) }
    pub fn south<T>(&self, buffer: &[T]) -> T { self.neighbour(buffer, 0, 1, 0) }
    pub fn west<T>(&self, buffer: &[T]) -> T { self.neighbour(buffer, -1, 0, 0) }
    pub fn east<T>(&self, buffer: &[T]) -> T { self.neighbour(buffer, 1, 0, 0) }
    pub fn up<T>(&self, buffer: &[T]) -> T { self.neighbour(buffer, 0, 0, -1) }
    pub fn down<T>(&self, buffer: &[T]) -> T { self.neighbour(buffer, 0, 0, 1) }

    #[overloads(at_1d, at_3d)]
    pub fn at<T>(&self, buffer: &[T], dx: i32, dy: i32) -> T {
        self.neighbour(buffer, dx, dy, 0)
    }

    fn at_1d<T>(&self, buffer: &[T], dx: i32) -> T { self.neighbour(buffer, dx, 0, 0) }

    fn at_3d<T>(&self, buffer: &[T], dx: i32, dy: i32, dz: i32) -> T {
        self.neighbour(buffer, dx, dy, dz)
    }

    fn holds(&self, x: i32, y: i32, z: i32) -> bool {
        (x as u32) < self.width as u32
            && (y as u32) < self.height as u32
            && (z as u32) < self.depth as u32
    }

    fn index(&self, x: i32, y: i32, z: i32) -> usize {
        let halo = self.halo;
        if self.edges != HALO {
            let row = z as usize * self.height as usize + y as usize;
            return row * self.width as usize + x as usize;
        }
        let y = if self.dimensions > 1 { y + halo } else { 0 };
        let z = if self.dimensions > 2 { z + halo } else { 0 };
        ((z * (self.height + 2 * halo) + y) * (self.width + 2 * halo) + x + halo) as u32 as usize
    }

    /// Copies a cell out, even if `T` does not implement `Copy`.
    fn cell<T>(&self, buffer: &[T], x: i32, y: i32, z: i32) -> T {
        unsafe { read(&buffer[self.index(x, y, z)]) }
    }

    fn neighbour<T>(&self, buffer: &[T], dx: i32, dy: i32, dz: i32) -> T {
        if (dy != 0 && self.dimensions < 2) || (dz != 0 && self.dimensions < 3) {
            panic!("the offset ({dx}, {dy}, {dz}) is along an axis that the stencil lacks");
        }
        let (x, y, z) = (self.x + dx, self.y + dy, self.z + dz);
        if self.edges == HALO {
            let near = |d: i32| -self.halo <= d && d <= self.halo;
            if !(near(dx) && near(dy) && near(dz)) && !(self.halo == 0 && self.holds(x, y, z)) {
                panic!("the offset ({dx}, {dy}, {dz}) is beyond the halo of {}", self.halo);
            }
            self.cell(buffer, x, y, z)
        } else if self.edges == CLAMP || self.edges == WRAP {
            let x = self.moved(self.x, dx, self.width);
            let y = self.moved(self.y, dy, self.height);
            self.cell(buffer, x, y, self.moved(self.z, dz, self.depth))
        } else if self.holds(x, y, z) {
            self.cell(buffer, x, y, z)
        } else {
            self.beyond()
        }
    }

    /// Offsets a coordinate. It tests the distances to the edges, as `from + by` could overflow.
    fn moved(&self, from: i32, by: i32, extent: i32) -> i32 {
        if (by <= 0 || by < extent - from) && (by >= 0 || by >= -from) {
            from + by
        } else if self.edges == CLAMP {
            if by > 0 { extent - 1 } else { 0 }
        } else if by == 1 || by == -1 {
            if by > 0 { 0 } else { extent - 1 }
        } else {
            wrapped(from, by, extent)
        }
    }

    fn beyond<T>(&self) -> T {
        macro_rules! by_type {
            ($($Float:ident)*; $($Int:ident)*) => {
                $(if same_type::<T, $Float>() { transmute(self.real as $Float) } else)*
                $(if same_type::<T, $Int>() { transmute(self.as_int::<$Int>()) } else)*
                if self.real == 0.0 {
                    zeroed()
                } else {
                    panic!("the edge value of an array that does not hold numbers must be 0")
                }
            };
        }
        unsafe { by_type!(f16 bf16 f32 f64; i8 u8 i16 u16 i32 u32 i64 u64 isize usize) }
    }

    fn as_int<I: Int>(&self) -> I {
        let value = self.whole as I;
        if value as f64 != self.real {
            panic!("the edge value {} does not fit the array's integers", self.real);
        }
        value
    }
}

#[helper]
fn wrapped(from: i32, by: i32, extent: i32) -> i32 {
    let rest = unsafe { core::builtin::unchecked_rem(from as i64 + by as i64, extent as i64) };
    (if rest < 0 { rest + extent as i64 } else { rest }) as i32
}
