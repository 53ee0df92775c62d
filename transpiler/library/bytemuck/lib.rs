//! The `bytemuck` crate. Its traits are implemented for every type, so their derives can be
//! ignored.

use core::slice;

#[always]
pub unsafe trait Zeroable: Sized {
    fn zeroed() -> Self { zeroed() }
}

#[always] pub unsafe trait Pod: Zeroable + Copy + NoUninit + AnyBitPattern {}
#[always] pub unsafe trait NoUninit: Copy {}
#[always] pub unsafe trait AnyBitPattern: Zeroable + Copy {}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PodCastError {
    TargetAlignmentGreaterAndInputNotAligned,
    OutputSliceWouldHaveSlop,
    SizeMismatch,
    AlignmentMismatch,
}

pub const fn zeroed<T: Zeroable>() -> T { unsafe { core::mem::zeroed() } }

fn verify_alignment<A, B>(address: *const A) -> Result<(), PodCastError> {
    if align_of::<B>() > align_of::<A>() && address as usize % align_of::<B>() != 0 {
        return Err(PodCastError::TargetAlignmentGreaterAndInputNotAligned);
    }
    Ok(())
}

/// Returns how many values of `B` the slice holds.
fn count<A, B>(values: &[A]) -> Result<usize, PodCastError> {
    verify_alignment::<A, B>(values.as_ptr())?;
    let bytes = size_of_val(values);
    if size_of::<A>() == size_of::<B>() {
        Ok(values.len())
    } else if bytes.checked_rem(size_of::<B>()).unwrap_or(bytes) == 0 {
        Ok(bytes.checked_div(size_of::<B>()).unwrap_or(0))
    } else {
        Err(PodCastError::OutputSliceWouldHaveSlop)
    }
}

fn one<A, B>(values: &[A]) -> Result<*mut B, PodCastError> {
    if size_of_val(values) != size_of::<B>() {
        return Err(PodCastError::SizeMismatch);
    }
    verify_alignment::<A, B>(values.as_ptr())?;
    Ok(values.as_ptr() as *mut B)
}

pub fn try_cast<A: NoUninit, B: AnyBitPattern>(value: A) -> Result<B, PodCastError> {
    if size_of::<A>() == size_of::<B>() {
        Ok(unsafe { core::mem::transmute(value) })
    } else {
        Err(PodCastError::SizeMismatch)
    }
}

pub fn try_cast_ref<A: NoUninit, B: AnyBitPattern>(value: &A) -> Result<&B, PodCastError> {
    Ok(unsafe { &*one::<A, B>(slice::from_ref(value))? })
}

pub fn try_cast_mut<A: NoUninit, B: AnyBitPattern>(value: &mut A) -> Result<&mut B, PodCastError> {
    one::<A, B>(slice::from_ref(value))?;
    Ok(unsafe { &mut *(value as *mut A as *mut B) })
}

pub fn try_cast_slice<A: NoUninit, B: AnyBitPattern>(values: &[A]) -> Result<&[B], PodCastError> {
    let len = count::<A, B>(values)?;
    Ok(unsafe { slice::from_raw_parts(values.as_ptr() as *const B, len) })
}

pub fn try_cast_slice_mut<A: NoUninit, B: AnyBitPattern>(
    values: &mut [A],
) -> Result<&mut [B], PodCastError> {
    let len = count::<A, B>(values)?;
    Ok(unsafe { slice::from_raw_parts_mut(values.as_mut_ptr() as *mut B, len) })
}

pub fn try_from_bytes<T: AnyBitPattern>(bytes: &[u8]) -> Result<&T, PodCastError> {
    Ok(unsafe { &*one::<u8, T>(bytes)? })
}

pub fn try_from_bytes_mut<T: AnyBitPattern>(bytes: &mut [u8]) -> Result<&mut T, PodCastError> {
    one::<u8, T>(bytes)?;
    Ok(unsafe { &mut *(bytes.as_mut_ptr() as *mut T) })
}

pub fn try_pod_read_unaligned<T: AnyBitPattern>(bytes: &[u8]) -> Result<T, PodCastError> {
    if bytes.len() != size_of::<T>() {
        return Err(PodCastError::SizeMismatch);
    }
    Ok(unsafe { (bytes.as_ptr() as *const T).read_unaligned() })
}

macro_rules! or_panic {
    ($($name:ident = $attempt:ident<$($T:ident),*>($A:ty) -> $B:ty;)*) => {$(
        pub fn $name<$($T: Pod),*>(value: $A) -> $B {
            match $attempt(value) {
                Ok(cast) => cast,
                Err(error) => panic!(concat!(stringify!($name), ">{:?}"), error),
            }
        }
    )*};
}

or_panic! {
    cast = try_cast<A, B>(A) -> B;
    cast_ref = try_cast_ref<A, B>(&A) -> &B;
    cast_mut = try_cast_mut<A, B>(&mut A) -> &mut B;
    cast_slice = try_cast_slice<A, B>(&[A]) -> &[B];
    cast_slice_mut = try_cast_slice_mut<A, B>(&mut [A]) -> &mut [B];
    from_bytes = try_from_bytes<T>(&[u8]) -> &T;
    from_bytes_mut = try_from_bytes_mut<T>(&mut [u8]) -> &mut T;
    pod_read_unaligned = try_pod_read_unaligned<T>(&[u8]) -> T;
}

pub fn bytes_of<T: Pod>(value: &T) -> &[u8] { cast_slice(slice::from_ref(value)) }
pub fn bytes_of_mut<T: Pod>(value: &mut T) -> &mut [u8] { cast_slice_mut(slice::from_mut(value)) }
