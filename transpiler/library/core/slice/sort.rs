//! Sorting in place, without recursion or a buffer.

use super::{at, at_mut, part_mut};
use crate::builtin::{offset, read, write};
use crate::mem::{ManuallyDrop, swap};

/// Up to this length Rust's unstable sort keeps equal elements in order, and so does this one.
const SHORT: usize = 20;

pub fn stable<T, F: FnMut(&T, &T) -> bool>(slice: &mut [T], mut less: F) {
    insertion_sort(slice, &mut less)
}

pub fn unstable<T, F: FnMut(&T, &T) -> bool>(slice: &mut [T], mut less: F) {
    if slice.len() <= SHORT {
        insertion_sort(slice, &mut less)
    } else {
        heap_sort(slice, &mut less)
    }
}

pub fn select<T, F>(slice: &mut [T], index: usize, less: F) -> (&mut [T], &mut T, &mut [T])
where F: FnMut(&T, &T) -> bool {
    let len = slice.len();
    if index >= len {
        panic!("partition_at_index index {} greater than length of slice {}", index, len);
    }
    unstable(slice, less);
    unsafe { (part_mut(slice, 0, index), at_mut(slice, index), part_mut(slice, index + 1, len)) }
}

#[helper]
fn insertion_sort<T, F: FnMut(&T, &T) -> bool>(slice: &mut [T], less: &mut F) {
    let data = slice.as_mut_ptr();
    for next in 1..slice.len() {
        unsafe {
            let moving = ManuallyDrop::new(read(offset(data, next) as *const T));
            let mut hole = next;
            while hole > 0 && less(&*moving, &*offset(data, hole - 1)) {
                write(offset(data, hole), read(offset(data, hole - 1) as *const T));
                hole -= 1;
            }
            write(offset(data, hole), ManuallyDrop::into_inner(moving));
        }
    }
}

/// One loop builds the heap while `unbuilt` counts down, and then empties it.
#[helper]
fn heap_sort<T, F: FnMut(&T, &T) -> bool>(slice: &mut [T], less: &mut F) {
    let (mut unbuilt, mut end) = (slice.len() / 2, slice.len());
    while end > 1 {
        unsafe {
            if unbuilt > 0 {
                unbuilt -= 1;
            } else {
                end -= 1;
                swap(at_mut(slice, 0), at_mut(slice, end));
            }
            let mut parent = unbuilt;
            while 2 * parent + 1 < end {
                let mut child = 2 * parent + 1;
                if child + 1 < end && less(at(slice, child), at(slice, child + 1)) {
                    child += 1;
                }
                if !less(at(slice, parent), at(slice, child)) {
                    break;
                }
                swap(at_mut(slice, parent), at_mut(slice, child));
                parent = child;
            }
        }
    }
}
