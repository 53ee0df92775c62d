// Each warp owns whole rows of the scores, so they never leave its registers. The next keys and
// values are copied while the present ones are used. `keys` must be a multiple of BK, and `scale`
// positive.
#include "halves.cuh"

constexpr int BQ = 128, BK = 64, D = 64, THREADS = 128;
constexpr int WQ = BQ / (THREADS / 32);  // queries of a warp
constexpr int CHUNKS = D / 8;            // in a row
constexpr int ROWS = THREADS / CHUNKS;   // in one copy by the block
constexpr int TILE = BK * CHUNKS;

static __device__ float power_of_two(float x) {
#ifdef __CUDA_ARCH__
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
#else
    return exp2f(x);
#endif
}

extern "C" __global__ void __launch_bounds__(THREADS)
    attention(Chunk* __restrict__ out, const Chunk* __restrict__ q, const Chunk* __restrict__ k,
              const Chunk* __restrict__ v, float scale, int queries, int keys) {
    __shared__ Chunk edge[BQ * CHUNKS];  // the queries, and at last the result
    __shared__ Chunk stages[2 * 2 * TILE];
    unsigned t = threadIdx.x, lane = t % 32, top = t / 32 * WQ;
    unsigned own = swizzled<CHUNKS>(t / CHUNKS, t % CHUNKS);
    int rows = queries - blockIdx.y * BQ - t / CHUNKS;
    unsigned first = (blockIdx.x * queries + blockIdx.y * BQ) * CHUNKS + t;
    q += first, out += first;
    k += blockIdx.x * keys * CHUNKS + t, v += blockIdx.x * keys * CHUNKS + t;

    auto fetch = [&](Chunk* stage) {
#pragma unroll
        for (int i = 0; i < TILE; i += THREADS) {
            rs::copy_async<Chunk>(stage + own + i, k + i, true);
            rs::copy_async<Chunk>(stage + own + TILE + i, v + i, true);
        }
        k += TILE, v += TILE;
    };
    rs::start_copies();
#pragma unroll
    for (int i = 0; i < BQ; i += ROWS)
        rs::copy_async<Chunk>(edge + own + i * CHUNKS, q + i * CHUNKS, i < rows);
    rs::commit_copies();
    fetch(stages);
    rs::commit_copies();
    rs::wait_copies<1>();
    __syncthreads();

    unsigned query[WQ / 16][D / 16][4];
#pragma unroll
    for (int d = 0; d < D / 16; ++d) {
        const Chunk* from = edge + swizzled<CHUNKS>(top + lane % 16, 2 * d + lane / 16);
#pragma unroll
        for (int i = 0; i < WQ / 16; ++i)
            rs::load_matrices<4, false>(query[i][d], from + 16 * i * CHUNKS);
    }

    // A lane has a share of every eighth row. Its `total` covers that share alone.
    float sum[WQ / 16][D / 8][4] = {}, total[WQ / 8] = {}, peak[WQ / 8];
#pragma unroll
    for (float& each : peak) each = __int_as_float(0xff800000);
    scale *= 1.442695f;

    unsigned current = 0;
#pragma unroll 1
    for (int remaining = keys; remaining > 0; remaining -= BK, current ^= 2 * TILE) {
        rs::wait_copies<0>();
        __syncthreads();
        if (remaining > BK) fetch(stages + (current ^ 2 * TILE));
        rs::commit_copies();

        float score[WQ / 16][BK / 8][4] = {};
#pragma unroll
        for (int d = 0; d < D / 16; ++d) {
            unsigned at = swizzled<CHUNKS>(lane / 16 * 8 + lane % 8, 2 * d + lane / 8 % 2);
#pragma unroll
            for (int j = 0; j < BK / 8; j += 2) {
                unsigned key[4];
                rs::load_matrices<4, false>(key, stages + current + at + 8 * j * CHUNKS);
#pragma unroll
                for (int i = 0; i < WQ / 16; ++i) {
                    rs::mma_f16(score[i][j], query[i][d], key);
                    rs::mma_f16(score[i][j + 1], query[i][d], key + 2);
                }
            }
        }

        unsigned weight[WQ / 16][BK / 16][4];
#pragma unroll
        for (int row = 0; row < WQ / 8; ++row) {
            int i = row / 2, x = row % 2 * 2, y = x + 1;
            float highest = fmaxf(score[i][0][x], score[i][0][y]);
#pragma unroll
            for (int j = 1; j < BK / 8; ++j)
                highest = fmaxf(highest, fmaxf(score[i][j][x], score[i][j][y]));
            highest = fmaxf(highest, __shfl_xor_sync(~0u, highest, 1));
            highest = fmaxf(highest, __shfl_xor_sync(~0u, highest, 2));
            highest = fmaxf(peak[row], highest * scale);
            float fade = power_of_two(peak[row] - highest);
            peak[row] = highest;
            total[row] *= fade;
#pragma unroll
            for (auto& s : sum[i]) s[x] *= fade, s[y] *= fade;
#pragma unroll
            for (int j = 0; j < BK / 8; ++j) {
                float low = power_of_two(score[i][j][x] * scale - highest);
                float high = power_of_two(score[i][j][y] * scale - highest);
                total[row] += low + high;
                weight[i][j / 2][j % 2 * 2 + row % 2] = pack(low, high);
            }
        }

#pragma unroll
        for (int j = 0; j < BK / 16; ++j)
#pragma unroll
            for (int d = 0; d < D / 8; d += 2) {
                unsigned value[4], at = swizzled<CHUNKS>(lane % 16, d + lane / 16);
                rs::load_matrices<4, true>(value, stages + current + at + TILE + 16 * j * CHUNKS);
#pragma unroll
                for (int i = 0; i < WQ / 16; ++i) {
                    rs::mma_f16(sum[i][d], weight[i][j], value);
                    rs::mma_f16(sum[i][d + 1], weight[i][j], value + 2);
                }
            }
    }

#pragma unroll
    for (int row = 0; row < WQ / 8; ++row) {
        total[row] += __shfl_xor_sync(~0u, total[row], 1);
        total[row] += __shfl_xor_sync(~0u, total[row], 2);
        float share = 1.0f / total[row];
#pragma unroll
        for (int d = 0; d < D / 8; ++d) {
            const float* pair = sum[row / 2][d] + row % 2 * 2;
            Chunk* to = edge + swizzled<CHUNKS>(top + lane / 4, d) + 8 * row * CHUNKS;
            to->pairs[lane % 4] = pack(pair[0] * share, pair[1] * share);
        }
    }
    __syncthreads();
#pragma unroll
    for (int i = 0; i < BQ; i += ROWS)
        if (i < rows) out[i * CHUNKS] = edge[own + i * CHUNKS];
}
