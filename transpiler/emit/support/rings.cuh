// What a ring kernel needs beyond CUDA's own names. See prelude.py for the format.

//@ load_acquire
// These three are for memory that the host shares, and for 32 or 64 bits.
template <class T>
__device__ T load_acquire(const T* cell) {
    T value;
#ifdef RS2CU_CPU
    rs2cu_cpu::step();
    value = __atomic_load_n(cell, __ATOMIC_ACQUIRE);
#else
    if constexpr (sizeof(T) == 8) {
        asm volatile("ld.acquire.sys.u64 %0, [%1];" : "=l"(value) : "l"(cell) : "memory");
    } else {
        asm volatile("ld.acquire.sys.u32 %0, [%1];" : "=r"(value) : "l"(cell) : "memory");
    }
#endif
    return value;
}

//@ store_release
template <class T, class V>
__device__ void store_release(T* cell, V value) {
#ifdef RS2CU_CPU
    __atomic_store_n(cell, (T)value, __ATOMIC_RELEASE);
#else
    if constexpr (sizeof(T) == 8) {
        asm volatile("st.release.sys.u64 [%0], %1;" ::"l"(cell), "l"((T)value) : "memory");
    } else {
        asm volatile("st.release.sys.u32 [%0], %1;" ::"l"(cell), "r"((T)value) : "memory");
    }
#endif
}

//@ store_relaxed
template <class T, class V>
__device__ void store_relaxed(T* cell, V value) {
#ifdef RS2CU_CPU
    __atomic_store_n(cell, (T)value, __ATOMIC_RELAXED);
#else
    *(volatile T*)cell = (T)value;
#endif
}

//@ meet
// A barrier that counts votes. Unlike with `__syncthreads`, the threads of a warp may come to it
// from different places.
__device__ __noinline__ inline unsigned meet(bool vote) {
#ifdef RS2CU_CPU
    return __syncthreads_count(vote);
#else
    unsigned votes;
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; barrier.red.popc.u32 %0, 0, p; }"
                 : "=r"(votes)
                 : "r"((unsigned)vote)
                 : "memory");
    return votes;
#endif
}

//@ count_votes
// `__syncthreads_count` in a handler, where the barrier's own vote says who is still at work.
__device__ inline unsigned count_votes(bool vote) {
    static __shared__ unsigned votes;
    rs::meet(true);
    atomicExch(&votes, 0u);
    rs::meet(true);
    atomicAdd(&votes, (unsigned)vote);
    rs::meet(true);
    return votes;
}

//@ idle
#ifdef RS2CU_CPU
extern "C" int sched_yield();
extern "C" int usleep(unsigned);
#endif

// Waits a little, after this many looks that found nothing.
__device__ inline void idle(unsigned nanoseconds, [[maybe_unused]] unsigned attempt) {
#ifdef RS2CU_CPU
    attempt < 64 ? sched_yield() : usleep(nanoseconds / 1000 + 20);
#else
    if (nanoseconds != 0) __nanosleep(nanoseconds);
#endif
}

//@ wall_nanoseconds
__device__ inline unsigned long long wall_nanoseconds() {
#ifdef RS2CU_CPU
    return clock64();
#else
    unsigned long long now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
#endif
}
