// Volatile and atomic access, for `core::gpu` and passes/local_atomics.py. See prelude.py.

//@ Word
// The unsigned integer of this many bytes, or of 8 if there are more.
template <unsigned BYTES> struct Word { typedef unsigned long long Type; };
template <> struct Word<1> { typedef unsigned char Type; };
template <> struct Word<2> { typedef unsigned short Type; };
template <> struct Word<4> { typedef unsigned int Type; };

//@ compiler_fence
__device__ inline void compiler_fence() {
#ifdef RS2CU_CPU
    rs2cu_cpu::poll();
#endif
    asm volatile("" ::: "memory");
}

//@ read_volatile
// Reads in the widest pieces that the type's alignment allows.
template <class T>
__device__ T read_volatile(const T* source) {
#ifdef RS2CU_CPU
    rs2cu_cpu::poll(source);
#endif
    typedef typename rs::Word<alignof(T)>::Type Piece;
    Piece pieces[sizeof(T) / sizeof(Piece)];
    for (unsigned i = 0; i < sizeof(T) / sizeof(Piece); i++)
        pieces[i] = ((const volatile Piece*)source)[i];
    T value;
    memcpy((void*)&value, pieces, sizeof value);
    return value;
}

//@ write_volatile
template <class T>
__device__ void write_volatile(T* place, T value) {
    typedef typename rs::Word<alignof(T)>::Type Piece;
    Piece pieces[sizeof(T) / sizeof(Piece)];
    memcpy(pieces, &value, sizeof value);
    for (unsigned i = 0; i < sizeof(T) / sizeof(Piece); i++)
        ((volatile Piece*)place)[i] = pieces[i];
}

//@ atomic_load
// In PTX a volatile access is a relaxed atomic one.
template <class T>
__device__ T atomic_load(const T* cell) {
#ifdef RS2CU_CPU
    return __nv_atomic_load_n(cell, __NV_ATOMIC_RELAXED);
#else
    typedef typename rs::Word<sizeof(T)>::Type Bits;
    return rs::bit_cast<T>(*(const volatile Bits*)cell);
#endif
}

//@ atomic_store
template <class T>
__device__ void atomic_store(T* cell, T value) {
#ifdef RS2CU_CPU
    __nv_atomic_store_n(cell, value, __NV_ATOMIC_RELAXED);
#else
    typedef typename rs::Word<sizeof(T)>::Type Bits;
    *(volatile Bits*)cell = rs::bit_cast<Bits>(value);
#endif
}

//@ is_local
// Whether this is the thread's own memory, where an atomic instruction would trap.
__device__ inline bool is_local(const void* address) {
#ifdef RS2CU_CPU
    return false;
#else
    return __isLocal(address);
#endif
}

//@ replace
template <class T>
__device__ T replace(T* place, T value) {
    T old = *place;
    *place = value;
    return old;
}

//@ atomic_add
template <class T>
__device__ T atomic_add(T* cell, T value) {
    if (!rs::is_local(cell)) return atomicAdd(cell, value);
    return rs::replace(cell, (T)(*cell + value));
}

__device__ inline int atomic_add(int* cell, int value) {
    return (int)rs::atomic_add((unsigned*)cell, (unsigned)value);
}

//@ atomic_min
template <class T>
__device__ T atomic_min(T* cell, T value) {
    if (!rs::is_local(cell)) return atomicMin(cell, value);
    return rs::replace(cell, min(*cell, value));
}

//@ atomic_max
template <class T>
__device__ T atomic_max(T* cell, T value) {
    if (!rs::is_local(cell)) return atomicMax(cell, value);
    return rs::replace(cell, max(*cell, value));
}

//@ atomic_and
template <class T>
__device__ T atomic_and(T* cell, T value) {
    if (!rs::is_local(cell)) return atomicAnd(cell, value);
    return rs::replace(cell, *cell & value);
}

//@ atomic_or
template <class T>
__device__ T atomic_or(T* cell, T value) {
    if (!rs::is_local(cell)) return atomicOr(cell, value);
    return rs::replace(cell, *cell | value);
}

//@ atomic_xor
template <class T>
__device__ T atomic_xor(T* cell, T value) {
    if (!rs::is_local(cell)) return atomicXor(cell, value);
    return rs::replace(cell, *cell ^ value);
}

//@ atomic_exch
template <class T>
__device__ T atomic_exch(T* cell, T value) {
    if (!rs::is_local(cell)) return atomicExch(cell, value);
    return rs::replace(cell, value);
}

//@ atomic_inc
template <class T>
__device__ T atomic_inc(T* cell, T value) {
    if (!rs::is_local(cell)) return atomicInc(cell, value);
    return rs::replace(cell, *cell >= value ? 0 : *cell + 1);
}

//@ atomic_dec
template <class T>
__device__ T atomic_dec(T* cell, T value) {
    if (!rs::is_local(cell)) return atomicDec(cell, value);
    return rs::replace(cell, *cell == 0 || *cell > value ? value : *cell - 1);
}

//@ atomic_cas
template <class T>
__device__ T atomic_cas(T* cell, T expected, T desired) {
    if (!rs::is_local(cell)) return atomicCAS(cell, expected, desired);
    return rs::replace(cell, *cell == expected ? desired : *cell);
}

//@ atomic_cas_narrow
// Compare-and-swap of 8 or 16 bits, through the 32-bit word that holds them.
template <class T>
__device__ T atomic_cas_narrow(T* cell, T expected, T desired) {
#ifdef RS2CU_CPU
    return atomicCAS(cell, expected, desired);
#else
    typedef typename rs::Word<sizeof(T)>::Type Bits;
    if (rs::is_local(cell)) {
        bool same = rs::bit_cast<Bits>(*cell) == rs::bit_cast<Bits>(expected);
        return rs::replace(cell, same ? desired : *cell);
    }
    unsigned offset = (unsigned long long)cell & 3, shift = offset * 8;
    unsigned* word = (unsigned*)((char*)cell - offset);
    Bits wanted = rs::bit_cast<Bits>(expected);
    unsigned change = (unsigned)(wanted ^ rs::bit_cast<Bits>(desired)) << shift;
    unsigned old = *(volatile unsigned*)word;
    while ((Bits)(old >> shift) == wanted) {
        unsigned seen = atomicCAS_system(word, old, old ^ change);
        if (seen == old) break;
        old = seen;
    }
    return rs::bit_cast<T>((Bits)(old >> shift));
#endif
}

//@ prefetch_l1
__device__ inline void prefetch_l1(const void* address) {
#ifndef RS2CU_CPU
    asm volatile("prefetch.L1 [%0];" ::"l"(address));
#endif
}

//@ prefetch_l2
__device__ inline void prefetch_l2(const void* address) {
#ifndef RS2CU_CPU
    asm volatile("prefetch.L2 [%0];" ::"l"(address));
#endif
}

//@ black_box
template <class T>
__device__ T black_box(T value) {
    return rs::read_volatile(&value);
}
