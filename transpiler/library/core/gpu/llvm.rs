//! LLVM's intrinsics, for `extern` functions with a `#[link_name = "llvm.*"]`. A name here is that
//! name without `llvm.`, and with `_` for each dot.

use super::{barrier, integer, libdevice, maths, thread, warp};
use super::atomic::{self, DEVICE};
use crate::sync::atomic::Ordering::Relaxed;

pub use thread::thread_idx_x as nvvm_read_ptx_sreg_tid_x;
pub use thread::thread_idx_y as nvvm_read_ptx_sreg_tid_y;
pub use thread::thread_idx_z as nvvm_read_ptx_sreg_tid_z;
pub use thread::block_dim_x as nvvm_read_ptx_sreg_ntid_x;
pub use thread::block_dim_y as nvvm_read_ptx_sreg_ntid_y;
pub use thread::block_dim_z as nvvm_read_ptx_sreg_ntid_z;
pub use thread::block_idx_x as nvvm_read_ptx_sreg_ctaid_x;
pub use thread::block_idx_y as nvvm_read_ptx_sreg_ctaid_y;
pub use thread::block_idx_z as nvvm_read_ptx_sreg_ctaid_z;
pub use thread::grid_dim_x as nvvm_read_ptx_sreg_nctaid_x;
pub use thread::grid_dim_y as nvvm_read_ptx_sreg_nctaid_y;
pub use thread::grid_dim_z as nvvm_read_ptx_sreg_nctaid_z;
pub use thread::{clock as nvvm_read_ptx_sreg_clock, clock64 as nvvm_read_ptx_sreg_clock64};
pub use thread::{nanosleep as nvvm_nanosleep, trap};
pub use warp::lane_id as nvvm_read_ptx_sreg_laneid;

pub fn nvvm_read_ptx_sreg_warpsize() -> u32 { warp::WARP_SIZE }

pub use barrier::{fence_block as nvvm_membar_cta, fence_device as nvvm_membar_gl};
pub use barrier::{fence_system as nvvm_membar_sys, sync_threads as nvvm_barrier0};
pub use barrier::sync_threads as cuda_syncthreads;

/// Every thread of the block takes part, so it does not matter which barrier they meet at.
pub fn nvvm_barrier_cta_sync_aligned_all(_barrier: u32) { barrier::sync_threads() }

pub fn nvvm_barrier0_popc(vote: u32) -> u32 { barrier::sync_threads_count(vote != 0) }
pub fn nvvm_barrier0_and(vote: u32) -> u32 { barrier::sync_threads_and(vote != 0) as u32 }
pub fn nvvm_barrier0_or(vote: u32) -> u32 { barrier::sync_threads_or(vote != 0) as u32 }

pub use warp::{active_mask as nvvm_activemask, sync_warp as nvvm_bar_warp_sync};
pub use warp::{all as nvvm_vote_all_sync, any as nvvm_vote_any_sync};
pub use warp::ballot as nvvm_vote_ballot_sync;

pub fn nvvm_match_any_sync_i32(mask: u32, value: u32) -> u32 { warp::match_any(mask, value) }
pub fn nvvm_match_any_sync_i64(mask: u32, value: u64) -> u32 { warp::match_any(mask, value) }

/// PTX's `shfl` packs a segment mask and a last lane into `control`. `source` is given the lane,
/// its segment's first lane and the segment mask. A source past the bound is the lane itself.
fn shuffle<T: Copy>(
    mask: u32,
    value: T,
    control: u32,
    is_up: bool,
    source: impl FnOnce(i32, i32, i32) -> i32,
) -> T {
    let (lane, segment) = (warp::lane_id() as i32, (control >> 8 & 31) as i32);
    let first = lane & segment;
    let bound = first | control as i32 & 31 & !segment;
    let from = source(lane, first, segment);
    let is_valid = if is_up { from >= bound } else { from <= bound };
    warp::shuffle(mask, value, (if is_valid { from } else { lane }) as u32, warp::WARP_SIZE)
}

macro_rules! shuffles {
    ($($T:ident: $idx:ident $up:ident $down:ident $bfly:ident;)*) => {$(
        pub fn $idx(mask: u32, value: $T, n: i32, control: u32) -> $T {
            shuffle(mask, value, control, false, |_, first, segment| first | n & 31 & !segment)
        }

        pub fn $up(mask: u32, value: $T, n: i32, control: u32) -> $T {
            shuffle(mask, value, control, true, |lane, _, _| lane - (n & 31))
        }

        pub fn $down(mask: u32, value: $T, n: i32, control: u32) -> $T {
            shuffle(mask, value, control, false, |lane, _, _| lane + (n & 31))
        }

        pub fn $bfly(mask: u32, value: $T, n: i32, control: u32) -> $T {
            shuffle(mask, value, control, false, |lane, _, _| lane ^ n & 31)
        }
    )*};
}

shuffles! {
    i32: nvvm_shfl_sync_idx_i32 nvvm_shfl_sync_up_i32 nvvm_shfl_sync_down_i32
        nvvm_shfl_sync_bfly_i32;
    f32: nvvm_shfl_sync_idx_f32 nvvm_shfl_sync_up_f32 nvvm_shfl_sync_down_f32
        nvvm_shfl_sync_bfly_f32;
}

pub unsafe fn nvvm_atomic_load_add_f32_p0f32(cell: *mut f32, value: f32) -> f32 {
    atomic::fetch_add::<DEVICE, f32>(cell, value, Relaxed)
}

pub unsafe fn nvvm_atomic_load_add_f64_p0f64(cell: *mut f64, value: f64) -> f64 {
    atomic::fetch_add::<DEVICE, f64>(cell, value, Relaxed)
}

pub use integer::{mul64hi as nvvm_mulhi_ll, umul64hi as nvvm_mulhi_ull};
pub use libdevice::{mulhi as nvvm_mulhi_i, umulhi as nvvm_mulhi_ui};
pub use libdevice::{exp2f as nvvm_ex2_approx_f, fast_log2f as nvvm_lg2_approx_f};
pub use libdevice::{fast_cosf as nvvm_cos_approx_f, fast_sinf as nvvm_sin_approx_f};
pub use libdevice::{rsqrt as nvvm_rsqrt_approx_d, rsqrtf as nvvm_rsqrt_approx_f};
pub use libdevice::{sqrt as nvvm_sqrt_rn_d, sqrtf as nvvm_sqrt_rn_f, sqrtf as nvvm_sqrt_f};
pub use libdevice::{fma as nvvm_fma_rn_d, fmaf as nvvm_fma_rn_f, sqrtf as nvvm_sqrt_approx_f};
pub use libdevice::{fmax as nvvm_fmax_d, fmaxf as nvvm_fmax_f};
pub use libdevice::{fmin as nvvm_fmin_d, fminf as nvvm_fmin_f};
pub use libdevice::{fabs as nvvm_fabs_d, fabsf as nvvm_fabs_f, saturatef as nvvm_saturate_f};

macro_rules! of_floats {
    ($($single:ident $double:ident = $function:ident($($x:ident),*);)*) => {$(
        pub fn $single($($x: f32),*) -> f32 { maths::$function($($x),*) }
        pub fn $double($($x: f64),*) -> f64 { maths::$function($($x),*) }
    )*};
}

of_floats! {
    sqrt_f32 sqrt_f64 = sqrt(x);
    sin_f32 sin_f64 = sin(x);
    cos_f32 cos_f64 = cos(x);
    exp_f32 exp_f64 = exp(x);
    exp2_f32 exp2_f64 = exp2(x);
    log_f32 log_f64 = log(x);
    log2_f32 log2_f64 = log2(x);
    log10_f32 log10_f64 = log10(x);
    fabs_f32 fabs_f64 = fabs(x);
    floor_f32 floor_f64 = floor(x);
    ceil_f32 ceil_f64 = ceil(x);
    trunc_f32 trunc_f64 = trunc(x);
    round_f32 round_f64 = round(x);
    rint_f32 rint_f64 = rint(x);
    pow_f32 pow_f64 = pow(x, y);
    minnum_f32 minnum_f64 = fmin(x, y);
    maxnum_f32 maxnum_f64 = fmax(x, y);
    copysign_f32 copysign_f64 = copysign(x, y);
    fma_f32 fma_f64 = fma(x, y, z);
    fmuladd_f32 fmuladd_f64 = fma(x, y, z);
}
