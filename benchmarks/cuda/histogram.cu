extern "C" __global__ void histogram(const float* __restrict__ samples, unsigned* bins, float low,
                                     float high, int n, unsigned count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float sample = samples[i];
    if (low <= sample && sample < high) {
        unsigned bin = (sample - low) / (high - low) * count;
        atomicAdd(&bins[bin < count - 1 ? bin : count - 1], 1u);
    }
}
