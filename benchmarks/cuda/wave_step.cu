extern "C" __global__ void wave_step(const float* __restrict__ now, float* __restrict__ other,
                                     int width, int height, float courant_squared) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x == 0 || y == 0 || x + 1 >= width || y + 1 >= height) return;
    int i = y * width + x;
    float laplacian = now[i - 1] + now[i + 1] + now[i - width] + now[i + width] - 4.0f * now[i];
    other[i] = 2.0f * now[i] - other[i] + courant_squared * laplacian;
}
