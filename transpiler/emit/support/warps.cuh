// Warp reductions, which are instructions from sm_80 on. See prelude.py for the format.

//@ reduce_by_shuffles
// Any set of lanes may take part, so each is asked in turn.
template <class T, class F>
__device__ T reduce_by_shuffles(unsigned mask, T value, F combine) {
    unsigned lanes = __ballot_sync(mask, true);
    T total = __shfl_sync(mask, value, __ffs(lanes) - 1);
    while (lanes &= lanes - 1) total = combine(total, __shfl_sync(mask, value, __ffs(lanes) - 1));
    return total;
}

//@ reduce_add
template <class T>
__device__ T reduce_add(unsigned mask, T value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
    return rs::reduce_by_shuffles(mask, value, [](T a, T b) { return (T)((unsigned)a + (unsigned)b); });
#else
    return __reduce_add_sync(mask, value);
#endif
}

//@ reduce_min
template <class T>
__device__ T reduce_min(unsigned mask, T value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
    return rs::reduce_by_shuffles(mask, value, [](T a, T b) { return min(a, b); });
#else
    return __reduce_min_sync(mask, value);
#endif
}

//@ reduce_max
template <class T>
__device__ T reduce_max(unsigned mask, T value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
    return rs::reduce_by_shuffles(mask, value, [](T a, T b) { return max(a, b); });
#else
    return __reduce_max_sync(mask, value);
#endif
}

//@ reduce_and
template <class T>
__device__ T reduce_and(unsigned mask, T value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
    return rs::reduce_by_shuffles(mask, value, [](T a, T b) { return a & b; });
#else
    return __reduce_and_sync(mask, value);
#endif
}

//@ reduce_or
template <class T>
__device__ T reduce_or(unsigned mask, T value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
    return rs::reduce_by_shuffles(mask, value, [](T a, T b) { return a | b; });
#else
    return __reduce_or_sync(mask, value);
#endif
}

//@ reduce_xor
template <class T>
__device__ T reduce_xor(unsigned mask, T value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
    return rs::reduce_by_shuffles(mask, value, [](T a, T b) { return a ^ b; });
#else
    return __reduce_xor_sync(mask, value);
#endif
}
