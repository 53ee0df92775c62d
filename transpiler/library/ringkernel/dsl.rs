//! RingKernel's free intrinsics, and their other names. Kernels see these without `use`.

mod actor;
mod bits;
pub mod grid;
mod maths;
mod memory;
mod methods;
mod reduce;
mod shared;
mod threads;
mod warps;

pub use crate::ring::layout::{ControlBlock, HlcState, HlcTimestamp, K2KInboxHeader, K2KRoute};
pub use crate::ring::layout::{K2KRoutingTable, MessageHeader};

pub use actor::{RingContext, enqueue_response, hlc_now, hlc_tick, hlc_update, input_queue_empty};
pub use actor::{input_queue_size, is_active, k2k_has_message, k2k_peek, k2k_pending_count};
pub use actor::{k2k_send, k2k_try_recv, mark_terminated, messages_processed, output_queue_empty};
pub use actor::{output_queue_size, should_terminate, is_active as is_kernel_active};
pub use actor::{messages_processed as get_messages_processed, enqueue_response as enqueue};
pub use actor::k2k_pending_count as k2k_pending;

pub use bits::{brev, byte_perm, clz, count_ones, ctz, ffs, funnel_shift_left, funnel_shift_right};
pub use bits::{leading_zeros, popc, popcount, reverse_bits, trailing_zeros};

pub use grid::GridPos;

pub use maths::{abs, acos, acosh, asin, asinh, atan, atan2, atanh, cbrt, ceil, copysign, cos, cosh};
pub use maths::{cospi, cyl_bessel_i0, cyl_bessel_i1, erf, erfc, erfcinv, erfinv, exp, exp10, exp2};
pub use maths::{expm1, fabs, fast_div, fdim, floor, fma, fmax, fmin, fmod, hypot, ilogb, is_finite};
pub use maths::{is_infinite, is_nan, is_normal, j0, j1, jn, ldexp, lgamma, log, log10, log1p, log2};
pub use maths::{max, min, nan, nextafter, normcdf, normcdfinv, pow, powi, rcp, remainder, round};
pub use maths::{rsqrt, saturate, signbit, sin, sincos, sinh, sinpi, sqrt, tan, tanh, tgamma, trunc};
pub use maths::{y0, y1, yn, log as ln, pow as powf, fma as mul_add, rcp as recip};
pub use maths::{fast_div as fdividef, saturate as clamp_01, ldexp as scalbn, is_nan as isnan};
pub use maths::{is_infinite as isinf, is_finite as isfinite, is_normal as isnormal};
pub use maths::{signbit as is_sign_negative, tgamma as gamma, normcdf as norm_cdf};
pub use maths::{normcdfinv as norm_cdf_inv};

pub use memory::{atomic_add, atomic_add_f32, atomic_and, atomic_cas, atomic_dec, atomic_exchange};
pub use memory::{atomic_inc, atomic_max, atomic_min, atomic_or, atomic_sub, atomic_xor, ldg};
pub use memory::{prefetch_l1, prefetch_l2, atomic_exchange as atomic_exch};
pub use memory::{atomic_cas as atomic_compare_swap, ldg as load_global};

pub use methods::{FloatIntrinsics, IntIntrinsics};

pub use reduce::{atomic_accumulate, atomic_accumulate as atomic_accumulate_fetch, block_reduce_and};
pub use reduce::{block_reduce_max, block_reduce_min, block_reduce_or, block_reduce_sum};
pub use reduce::{broadcast_read, grid_reduce_max, grid_reduce_min, grid_reduce_sum};
pub use reduce::{reduce_and_broadcast, reduce_and_broadcast as reduce_broadcast, warp_reduce_sum};

pub use shared::{SharedArray, SharedTile};

pub use threads::{block_dim_x, block_dim_y, block_dim_z, block_idx_x, block_idx_y, block_idx_z};
pub use threads::{clock, clock64, grid_dim_x, grid_dim_y, grid_dim_z, nanosleep, sync_threads};
pub use threads::{sync_threads_and, sync_threads_count, sync_threads_or, thread_fence};
pub use threads::{thread_fence_block, thread_fence_system, thread_idx_x, thread_idx_y};
pub use threads::{global_thread_id_x, global_thread_id_y, global_thread_id_z, lane_id};
pub use threads::{thread_idx_z, warp_id, warp_size};

pub use warps::{warp_active_mask, warp_all, warp_any, warp_ballot, warp_match_all, warp_match_any};
pub use warps::{warp_reduce_add, warp_reduce_and, warp_reduce_max, warp_reduce_min, warp_reduce_or};
pub use warps::{warp_reduce_xor, warp_shfl, warp_shfl_down, warp_shfl_up, warp_shfl_xor};
pub use warps::{warp_shfl as warp_shuffle, warp_shfl_up as warp_shuffle_up};
pub use warps::{warp_shfl_down as warp_shuffle_down, warp_shfl_xor as warp_shuffle_xor};
pub use warps::{warp_ballot as ballot, warp_active_mask as active_mask};
