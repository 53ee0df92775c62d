constexpr int BLOCK = 256;

extern "C" __global__ void reduce_shared(const float* __restrict__ values, float* __restrict__ sums,
                                         int n) {
    __shared__ float partial[BLOCK];
    int t = threadIdx.x;
    int i = blockIdx.x * BLOCK + t;
    partial[t] = i < n ? values[i] : 0.0f;
    __syncthreads();

#pragma unroll
    for (int half = BLOCK / 2; half > 0; half /= 2) {
        if (t < half) partial[t] += partial[t + half];
        __syncthreads();
    }
    if (t == 0) sums[blockIdx.x] = partial[0];
}
