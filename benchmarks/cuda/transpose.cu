constexpr int TILE = 32, ROWS = 8;

extern "C" __global__ void transpose(const float* __restrict__ input, float* __restrict__ output,
                                     int width, int height) {
    __shared__ float tile[TILE][TILE + 1];
    int tx = threadIdx.x, ty = threadIdx.y;

    int x = blockIdx.x * TILE + tx, y = blockIdx.y * TILE + ty;
#pragma unroll
    for (int j = 0; j < TILE; j += ROWS) {
        if (x < width && y + j < height) tile[ty + j][tx] = input[(y + j) * width + x];
    }
    __syncthreads();

    x = blockIdx.y * TILE + tx, y = blockIdx.x * TILE + ty;
#pragma unroll
    for (int j = 0; j < TILE; j += ROWS) {
        if (x < height && y + j < width) output[(y + j) * height + x] = tile[tx][ty + j];
    }
}
