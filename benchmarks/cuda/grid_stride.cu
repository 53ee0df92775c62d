extern "C" __global__ void grid_stride(const float* __restrict__ x, const float* __restrict__ y,
                                       float* __restrict__ sum, int n) {
    int threads = gridDim.x * blockDim.x;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += threads) sum[i] = x[i] + y[i];
}
