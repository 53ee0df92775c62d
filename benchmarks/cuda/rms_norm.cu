// A block goes over one row twice.
#include "block_reduce.cuh"
#include "halves.cuh"

constexpr int WIDTH = 4096, THREADS = 128, STEPS = WIDTH / 8 / THREADS;

extern "C" __global__ void __launch_bounds__(THREADS)
rms_norm(Chunk* __restrict__ y, const Chunk* __restrict__ x, const Chunk* __restrict__ gain,
         float epsilon) {
    __shared__ __align__(16) float totals[THREADS / 32];
    int first = blockIdx.x * (WIDTH / 8) + threadIdx.x;
    x += first, y += first, gain += threadIdx.x;

    float total = 0.0f;
#pragma unroll
    for (int step = 0; step < STEPS; ++step) {
        Chunk part = x[step * THREADS];
#pragma unroll
        for (unsigned pair : part.pairs) {
            float2 v = unpack(pair);
            total += v.x * v.x;
            total += v.y * v.y;
        }
    }
    total = block_reduce<THREADS>(total, totals, [](float a, float b) { return a + b; });
    float scale = rsqrtf(total / WIDTH + epsilon);

#pragma unroll
    for (int step = 0; step < STEPS; ++step) {
        Chunk part = x[step * THREADS], weight = gain[step * THREADS];
#pragma unroll
        for (int i = 0; i < 4; ++i) {
            float2 v = unpack(part.pairs[i]), w = unpack(weight.pairs[i]);
            part.pairs[i] = pack(v.x * scale * w.x, v.y * scale * w.y);
        }
        y[step * THREADS] = part;
    }
}
