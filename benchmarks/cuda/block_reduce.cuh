// Every thread of a block of THREADS gets `combine` over all their values.
template <int THREADS, class Combine>
static __device__ float block_reduce(float value, float* per_warp, Combine combine) {
#pragma unroll
    for (int flip = 16; flip > 0; flip /= 2)
        value = combine(value, __shfl_xor_sync(~0u, value, flip));
    if (threadIdx.x % 32 == 0) per_warp[threadIdx.x / 32] = value;
    __syncthreads();
    value = per_warp[0];
#pragma unroll
    for (int warp = 1; warp < THREADS / 32; ++warp) value = combine(value, per_warp[warp]);
    return value;
}
