//! C strings. A `&CStr` is the address of the first byte, so its length is counted when asked for.

use super::c_char;
use crate::slice;

#[transparent]
pub struct CStr(u8);

impl CStr {
    pub const unsafe fn from_ptr<'a>(text: *const c_char) -> &'a CStr { &*(text as *const CStr) }

    pub const unsafe fn from_bytes_with_nul_unchecked(bytes: &[u8]) -> &CStr {
        CStr::from_ptr(bytes.as_ptr() as *const c_char)
    }

    pub const fn as_ptr(&self) -> *const c_char { self as *const CStr as *const c_char }
    pub const fn is_empty(&self) -> bool { self.0 == 0 }
    pub const fn to_bytes(&self) -> &[u8] { self.first(self.count_bytes()) }
    pub const fn to_bytes_with_nul(&self) -> &[u8] { self.first(self.count_bytes() + 1) }

    pub const fn count_bytes(&self) -> usize {
        let mut count = 0;
        while unsafe { *self.as_ptr().add(count) } != 0 {
            count += 1;
        }
        count
    }

    const fn first(&self, count: usize) -> &[u8] {
        unsafe { slice::from_raw_parts(self.as_ptr() as *const u8, count) }
    }
}

impl PartialEq for CStr {
    fn eq(&self, other: &CStr) -> bool { self.to_bytes() == other.to_bytes() }
}

impl Eq for CStr {}
