// Each warp makes 64 by 64 of a block's tile, fed by three stages of asynchronous copies.
// `n` and `k` must be multiples of 8.
#include "halves.cuh"

constexpr int BM = 128, BN = 128, BK = 32, STAGES = 3, THREADS = 128;
constexpr int WM = 64, WN = 64;
constexpr int A_CHUNKS = BK / 8, B_CHUNKS = BN / 8;                      // in a row
constexpr int A_ROWS = THREADS / A_CHUNKS, B_ROWS = THREADS / B_CHUNKS;  // in one copy by the block
constexpr int A_TILE = BM * A_CHUNKS, STAGE = A_TILE + BK * B_CHUNKS;

extern "C" __global__ void __launch_bounds__(THREADS)
    gemm(Chunk* __restrict__ c, const Chunk* __restrict__ a, const Chunk* __restrict__ b, int m,
         int n, int k) {
    __shared__ Chunk shared[STAGES * STAGE];
    unsigned t = threadIdx.x, lane = t % 32;
    unsigned top = t / 32 / (BN / WN) * WM, left = t / 32 % (BN / WN) * WN;
    unsigned a_pitch = unsigned(k) / 8, b_pitch = unsigned(n) / 8;

    unsigned a_row = t / A_CHUNKS, a_chunk = t % A_CHUNKS;
    unsigned b_row = t / B_CHUNKS, b_chunk = t % B_CHUNKS;
    int rows = m - blockIdx.x * BM, a_rows = rows - a_row, unread = k;
    unsigned column = blockIdx.y * B_CHUNKS + b_chunk;
    a += (blockIdx.x * BM + a_row) * a_pitch + a_chunk;
    b += b_row * b_pitch + column;
    auto fetch = [&](Chunk* stage) {
        Chunk* a_to = stage + swizzled<A_CHUNKS>(a_row, a_chunk);
        Chunk* b_to = stage + A_TILE + swizzled<B_CHUNKS>(b_row, b_chunk);
#pragma unroll
        for (int i = 0; i < BM; i += A_ROWS)
            rs::copy_async<Chunk>(a_to + i * A_CHUNKS, a + i * a_pitch,
                                  i < a_rows && int(a_chunk * 8) < unread);
#pragma unroll
        for (int i = 0; i < BK; i += B_ROWS)
            rs::copy_async<Chunk>(b_to + i * B_CHUNKS, b + i * b_pitch,
                                  column < b_pitch && i < unread - int(b_row));
        rs::commit_copies();
        a += A_CHUNKS, b += BK * b_pitch, unread -= BK;
    };

    rs::start_copies();
#pragma unroll
    for (int i = 0; i < STAGES - 1; ++i) fetch(shared + i * STAGE);

    float sum[WM / 16][WN / 8][4] = {};
    unsigned current = 0, spent = (STAGES - 1) * STAGE;
#pragma unroll 1
    do {
        rs::wait_copies<STAGES - 2>();
        __syncthreads();
        fetch(shared + spent);
#pragma unroll
        for (int depth = 0; depth < BK; depth += 16) {
            unsigned from_a[WM / 16][4], from_b[WN / 16][4];
            const Chunk* a_from =
                shared + current + swizzled<A_CHUNKS>(top + lane % 16, depth / 8 + lane / 16);
#pragma unroll
            for (int i = 0; i < WM / 16; ++i)
                rs::load_matrices<4, false>(from_a[i], a_from + 16 * i * A_CHUNKS);
#pragma unroll
            for (int j = 0; j < WN / 16; ++j) {
                unsigned at = swizzled<B_CHUNKS>(lane % 16, left / 8 + 2 * j + lane / 16);
                rs::load_matrices<4, true>(from_b[j],
                                           shared + current + at + A_TILE + depth * B_CHUNKS);
            }
#pragma unroll
            for (int i = 0; i < WM / 16; ++i)
#pragma unroll
                for (int j = 0; j < WN / 8; ++j)
                    rs::mma_f16(sum[i][j], from_a[i], from_b[j / 2] + j % 2 * 2);
        }
        spent = current;
        current = current == (STAGES - 1) * STAGE ? 0 : current + STAGE;
    } while (unread > -(STAGES - 1) * BK);

    // The result goes through shared memory, so that it is stored in whole rows.
    rs::wait_copies<0>();
    __syncthreads();
#pragma unroll
    for (int j = 0; j < WN / 8; ++j) {
        Chunk* to = shared + swizzled<B_CHUNKS>(top + lane / 4, left / 8 + j);
#pragma unroll
        for (int i = 0; i < WM / 8; ++i) {
            const float* pair = sum[i / 2][j] + i % 2 * 2;
            to[8 * i * B_CHUNKS].pairs[lane % 4] = pack(pair[0], pair[1]);
        }
    }
    __syncthreads();
    if (column >= b_pitch) return;
    c += (blockIdx.x * BM + b_row) * b_pitch + column;
    const Chunk* from = shared + swizzled<B_CHUNKS>(b_row, b_chunk);
#pragma unroll
    for (int i = 0; i < BM; i += B_ROWS)
        if (i < rows - int(b_row)) c[i * b_pitch] = from[i * B_CHUNKS];
}
