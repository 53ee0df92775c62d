// A block keeps one row in registers.
#include "block_reduce.cuh"

constexpr int WIDTH = 4096, THREADS = 256, VECTORS = WIDTH / 4 / THREADS;

extern "C" __global__ void __launch_bounds__(THREADS)
    softmax(float4* __restrict__ y, const float4* __restrict__ x) {
    __shared__ __align__(16) float peaks[THREADS / 32], totals[THREADS / 32];
    int first = blockIdx.x * (WIDTH / 4) + threadIdx.x;
    x += first, y += first;

    float4 own[VECTORS];
    float peak = __int_as_float(0xff800000);
#pragma unroll
    for (int i = 0; i < VECTORS; ++i) {
        float4 v = own[i] = x[i * THREADS];
        peak = fmaxf(peak, fmaxf(fmaxf(v.x, v.y), fmaxf(v.z, v.w)));
    }
    peak = block_reduce<THREADS>(peak, peaks, [](float a, float b) { return fmaxf(a, b); });

    float total = -0.0f;
#pragma unroll
    for (float4& v : own) {
        v = make_float4(expf(v.x - peak), expf(v.y - peak), expf(v.z - peak), expf(v.w - peak));
        total += (v.x + v.y) + (v.z + v.w);
    }
    float share =
        1.0f / block_reduce<THREADS>(total, totals, [](float a, float b) { return a + b; });

#pragma unroll
    for (int i = 0; i < VECTORS; ++i) {
        float4 v = own[i];
        y[i * THREADS] = make_float4(v.x * share, v.y * share, v.z * share, v.w * share);
    }
}
