// Barriers and warp operations. Threads that have ended, or never existed, are not waited for.
#pragma once

#ifdef RS2CU_INLINE_WAITS
#define RS2CU_BARRIER fiber_block()->wait_for_block
#define RS2CU_EXCHANGE fiber_block()->wait_for_lanes
#else
#define RS2CU_BARRIER block->barrier
#define RS2CU_EXCHANGE block->exchange
#endif
#define RS2CU_WAITS inline __attribute__((always_inline))

namespace rs2cu_cpu {

RS2CU_WAITS Votes barrier(bool vote) { return SavedThread(), RS2CU_BARRIER(vote); }

inline unsigned thread_number() {
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}
inline unsigned lane() { return thread_number() % 32; }

template <class T> RS2CU_WAITS LaneValues exchange(unsigned mask, T value) {
    static_assert(sizeof(T) <= 8, "a warp operation moves at most 64 bits");
    return SavedThread(), RS2CU_EXCHANGE(mask, bits_as<unsigned long long>(value));
}

// The value of a lane that takes no part is undefined in CUDA. Here it is zero.
template <class T> inline T shuffle(unsigned mask, T value, unsigned source) {
    LaneValues met = exchange(mask, value);
    return bits_as<T>(met.lanes >> source & 1 ? met.values[source] : 0);
}

inline unsigned lanes_with(LaneValues met, unsigned long long value) {
    unsigned found = 0;
    for (unsigned rest = met.lanes; rest; rest &= rest - 1)
        if (met.values[__builtin_ctz(rest)] == value) found |= rest & -rest;
    return found;
}

template <class T, class F> inline T reduce(unsigned mask, T value, F combine) {
    LaneValues met = exchange(mask, value);
    for (unsigned rest = met.lanes & ~(1u << lane()); rest; rest &= rest - 1)
        value = combine(value, bits_as<T>(met.values[__builtin_ctz(rest)]));
    return value;
}

}  // namespace rs2cu_cpu

RS2CU_WAITS void __syncthreads() { rs2cu_cpu::barrier(false); }
inline int __syncthreads_count(int vote) { return rs2cu_cpu::barrier(vote).yes; }
inline int __syncthreads_or(int vote) { return rs2cu_cpu::barrier(vote).yes != 0; }
inline int __syncthreads_and(int vote) { return rs2cu_cpu::barrier(!vote).yes == 0; }

inline void __syncwarp(unsigned mask = ~0u) { rs2cu_cpu::exchange(mask, 0); }

// Lanes converge if they reach the same call. Its line cannot identify it, because of `#line`.
#define __activemask() (rs2cu_cpu::SavedThread(), rs2cu_cpu::block->converge(__COUNTER__))

inline unsigned __ballot_sync(unsigned mask, int vote) {
    return rs2cu_cpu::lanes_with(rs2cu_cpu::exchange(mask, vote != 0), 1);
}
inline int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0; }
inline int __all_sync(unsigned mask, int vote) { return __ballot_sync(mask, !vote) == 0; }
inline int __uni_sync(unsigned mask, int vote) {
    return rs2cu_cpu::lanes_with(rs2cu_cpu::exchange(mask, vote != 0), vote == 0) == 0;
}

// As in PTX, only the low five bits of a lane number or a distance count.
template <class T> inline T __shfl_sync(unsigned mask, T value, int source, int width = 32) {
    unsigned within = width - 1;
    return rs2cu_cpu::shuffle(mask, value, (rs2cu_cpu::lane() & ~within) | (source & within & 31));
}

template <class T> inline T __shfl_up_sync(unsigned mask, T value, unsigned by, int width = 32) {
    unsigned lane = rs2cu_cpu::lane();
    return rs2cu_cpu::shuffle(mask, value, (lane & (width - 1)) >= by % 32 ? lane - by % 32 : lane);
}

template <class T> inline T __shfl_down_sync(unsigned mask, T value, unsigned by, int width = 32) {
    unsigned lane = rs2cu_cpu::lane(), source = lane + by % 32;
    return rs2cu_cpu::shuffle(mask, value, source <= ((lane | (width - 1)) & 31) ? source : lane);
}

template <class T> inline T __shfl_xor_sync(unsigned mask, T value, int flip, int width = 32) {
    unsigned lane = rs2cu_cpu::lane(), source = lane ^ (flip & 31);
    return rs2cu_cpu::shuffle(mask, value, source <= (lane | (width - 1)) ? source : lane);
}

template <class T> inline unsigned __match_any_sync(unsigned mask, T value) {
    using namespace rs2cu_cpu;
    return lanes_with(exchange(mask, value), bits_as<unsigned long long>(value));
}

template <class T> inline unsigned __match_all_sync(unsigned mask, T value, int* all) {
    using namespace rs2cu_cpu;
    LaneValues met = exchange(mask, value);
    *all = lanes_with(met, bits_as<unsigned long long>(value)) == met.lanes;
    return *all ? met.lanes : 0;
}

#define RS2CU_REDUCE(name, result)                                          \
    template <class T> inline T __reduce_##name##_sync(unsigned mask, T value) { \
        return rs2cu_cpu::reduce(mask, value, [](T a, T b) { return T(result); }); \
    }
RS2CU_REDUCE(add, unsigned(a) + unsigned(b))
RS2CU_REDUCE(min, a < b ? a : b)
RS2CU_REDUCE(max, a < b ? b : a)
RS2CU_REDUCE(and, a & b)
RS2CU_REDUCE(or, a | b)
RS2CU_REDUCE(xor, a ^ b)
