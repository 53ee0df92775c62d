static __device__ unsigned warp_scan(unsigned value, unsigned lane) {
#pragma unroll
    for (unsigned offset = 1; offset < 32; offset *= 2) {
        unsigned below = __shfl_up_sync(~0u, value, offset);
        if (lane >= offset) value += below;
    }
    return value;
}

extern "C" __global__ void scan(const unsigned* __restrict__ values, unsigned* __restrict__ sums,
                                int n) {
    __shared__ unsigned per_warp[32];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned lane = threadIdx.x % 32, warp = threadIdx.x / 32;

    unsigned own = warp_scan(i < n ? values[i] : 0, lane);
    if (lane == 31) per_warp[warp] = own;
    __syncthreads();
    unsigned before = __shfl_sync(~0u, warp_scan(lane < warp ? per_warp[lane] : 0, lane), 31);
    if (i < n) sums[i] = before + own;
}
