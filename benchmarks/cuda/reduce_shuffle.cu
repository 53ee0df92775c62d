static __device__ float warp_sum(float value) {
#pragma unroll
    for (int offset = 16; offset > 0; offset /= 2) value += __shfl_down_sync(~0u, value, offset);
    return value;
}

extern "C" __global__ void reduce_shuffle(const float* __restrict__ values,
                                          float* __restrict__ sums, int n) {
    __shared__ float per_warp[32];
    unsigned t = threadIdx.x;
    int stride = gridDim.x * blockDim.x;

    float own = 0.0f;
    for (int i = blockIdx.x * blockDim.x + t; i < n; i += stride) own += values[i];

    float total = warp_sum(own);
    if (t % 32 == 0) per_warp[t / 32] = total;
    __syncthreads();
    if (t < 32) {
        total = warp_sum(t < blockDim.x / 32 ? per_warp[t] : 0.0f);
        if (t == 0) sums[blockIdx.x] = total;
    }
}
