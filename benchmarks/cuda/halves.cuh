// 16-bit floats, moved 128 bits at a time and converted in pairs.
#include <cuda_fp16.h>

#ifdef __CUDA_ARCH__
static __device__ unsigned pack(float low, float high) {
    return __builtin_bit_cast(unsigned, __half2_raw(__floats2half2_rn(low, high)));
}
static __device__ float2 unpack(unsigned pair) {
    return __half22float2(__builtin_bit_cast(__half2_raw, pair));
}
#else  // The CPU backend has no __half2.
static unsigned pack(float low, float high) {
    return __half_as_ushort(low) | unsigned(__half_as_ushort(high)) << 16;
}
static float2 unpack(unsigned pair) {
    return {__ushort_as_half(pair), __ushort_as_half(pair >> 16)};
}
#endif

struct __align__(16) Chunk {
    unsigned pairs[4];
};

// Where a chunk lies in a shared tile of 4 or more CHUNKS a row. The same chunk of eight rows in
// a run falls in eight different groups of banks.
template <int CHUNKS>
static __device__ unsigned swizzled(unsigned row, unsigned chunk) {
    return row * CHUNKS + (chunk ^ (CHUNKS == 4 ? row / 2 % 4 : row % 8));
}
