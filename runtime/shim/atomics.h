// Atomics, fences and cache hints. Every scope and ordering is served by the strongest one.
//
// Each atomic is a point where the fiber may yield, so that a spin lock makes progress.
#pragma once

enum {
    __NV_ATOMIC_RELAXED, __NV_ATOMIC_CONSUME, __NV_ATOMIC_ACQUIRE,
    __NV_ATOMIC_RELEASE, __NV_ATOMIC_ACQ_REL, __NV_ATOMIC_SEQ_CST
};
enum {
    __NV_THREAD_SCOPE_THREAD, __NV_THREAD_SCOPE_BLOCK, __NV_THREAD_SCOPE_CLUSTER,
    __NV_THREAD_SCOPE_DEVICE, __NV_THREAD_SCOPE_SYSTEM
};

namespace rs2cu_cpu {

template <unsigned BYTES> struct Word;
template <> struct Word<1> { typedef unsigned char Type; };
template <> struct Word<2> { typedef unsigned short Type; };
template <> struct Word<4> { typedef unsigned Type; };
template <> struct Word<8> { typedef unsigned long long Type; };
template <class T> using WordOf = typename Word<sizeof(T)>::Type;

template <class T> inline T atomic_load(const T* cell) {
    poll(cell);
    return bits_as<T>(__atomic_load_n((const WordOf<T>*)cell, __ATOMIC_SEQ_CST));
}

// Stores `change(old)` and returns `old`.
template <class T, class F> inline T atomic_update(T* cell, F change) {
    auto* word = (WordOf<T>*)cell;
    WordOf<T> old = __atomic_load_n(word, __ATOMIC_RELAXED), changed;
    do {
        changed = bits_as<WordOf<T>>(T(change(bits_as<T>(old))));
    } while (!__atomic_compare_exchange_n(word, &old, changed, true, __ATOMIC_SEQ_CST,
                                          __ATOMIC_RELAXED));
    changed == old ? poll(cell) : step();
    return bits_as<T>(old);
}

template <class T> inline bool same_bits(T a, T b) {
    return bits_as<WordOf<T>>(a) == bits_as<WordOf<T>>(b);
}

// Signed atomics wrap, which the plain operators do not promise.
template <class T> inline T sum(T a, T b) { return a + b; }
template <class T> inline T difference(T a, T b) { return a - b; }
#define RS2CU_WRAPPING(T)                                             \
    inline T sum(T a, T b) { return (T)(WordOf<T>(a) + WordOf<T>(b)); } \
    inline T difference(T a, T b) { return (T)(WordOf<T>(a) - WordOf<T>(b)); }
RS2CU_WRAPPING(int)
RS2CU_WRAPPING(long)
RS2CU_WRAPPING(long long)

}  // namespace rs2cu_cpu

#define RS2CU_ATOMIC(name, result)                                                          \
    template <class T, class... Order>                                                      \
    inline T name(T* cell, rs2cu_cpu::Same<T> value, Order...) {                            \
        return rs2cu_cpu::atomic_update(cell, [=](T old) { return result; });               \
    }
#define RS2CU_CLASSIC(name, result)                                                         \
    RS2CU_ATOMIC(name, result)                                                              \
    RS2CU_ATOMIC(name##_block, result)                                                      \
    RS2CU_ATOMIC(name##_system, result)
#define RS2CU_BOTH(classic, builtin, result)                                                \
    RS2CU_CLASSIC(classic, result)                                                          \
    RS2CU_ATOMIC(__nv_atomic_fetch_##builtin, result)                                       \
    RS2CU_ATOMIC(__nv_atomic_##builtin, result)

RS2CU_BOTH(atomicAdd, add, rs2cu_cpu::sum(old, value))
RS2CU_BOTH(atomicSub, sub, rs2cu_cpu::difference(old, value))
RS2CU_BOTH(atomicMin, min, value < old ? value : old)
RS2CU_BOTH(atomicMax, max, old < value ? value : old)
RS2CU_BOTH(atomicAnd, and, old & value)
RS2CU_BOTH(atomicOr, or, old | value)
RS2CU_BOTH(atomicXor, xor, old ^ value)
RS2CU_CLASSIC(atomicExch, value)
RS2CU_CLASSIC(atomicInc, old >= value ? 0 : old + 1)
RS2CU_CLASSIC(atomicDec, old == 0 || old > value ? value : old - 1)
RS2CU_ATOMIC(__nv_atomic_exchange_n, value)
RS2CU_ATOMIC(__nv_atomic_store_n, value)

#define RS2CU_CAS(name)                                                                     \
    template <class T>                                                                      \
    inline T name(T* cell, rs2cu_cpu::Same<T> expected, rs2cu_cpu::Same<T> value) {         \
        return rs2cu_cpu::atomic_update(                                                    \
            cell, [=](T old) { return rs2cu_cpu::same_bits(old, expected) ? value : old; }); \
    }
RS2CU_CAS(atomicCAS)
RS2CU_CAS(atomicCAS_block)
RS2CU_CAS(atomicCAS_system)

template <class T> inline T __nv_atomic_load_n(const T* cell, int, int = 0) {
    return rs2cu_cpu::atomic_load(cell);
}
template <class T> inline void __nv_atomic_load(const T* cell, T* result, int, int = 0) {
    *result = rs2cu_cpu::atomic_load(cell);
}
template <class T> inline void __nv_atomic_store(T* cell, const T* value, int, int = 0) {
    atomicExch(cell, *value);
}
template <class T>
inline void __nv_atomic_exchange(T* cell, const T* value, T* result, int, int = 0) {
    *result = atomicExch(cell, *value);
}
template <class T>
inline bool __nv_atomic_compare_exchange_n(T* cell, T* expected, rs2cu_cpu::Same<T> value, bool,
                                           int, int, int = 0) {
    T wanted = *expected;
    *expected = atomicCAS(cell, wanted, value);
    return rs2cu_cpu::same_bits(*expected, wanted);
}
template <class T>
inline bool __nv_atomic_compare_exchange(T* cell, T* expected, const T* value, bool, int, int,
                                         int = 0) {
    return __nv_atomic_compare_exchange_n(cell, expected, *value, false, 0, 0);
}

inline void __threadfence() {
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    rs2cu_cpu::step();
}
inline void __threadfence_block() { __threadfence(); }
inline void __threadfence_system() { __threadfence(); }
inline void __nv_atomic_thread_fence(int, int = 0) { __threadfence(); }

#define RS2CU_LOAD(name) template <class T> inline T name(const T* from) { return *from; }
RS2CU_LOAD(__ldg) RS2CU_LOAD(__ldca) RS2CU_LOAD(__ldcg) RS2CU_LOAD(__ldcs) RS2CU_LOAD(__ldlu)
template <class T> inline T __ldcv(const T* from) {
    return rs2cu_cpu::poll(from), __threadfence(), *from;
}

#define RS2CU_STORE(name) \
    template <class T> inline void name(T* to, rs2cu_cpu::Same<T> value) { *to = value; }
RS2CU_STORE(__stwb) RS2CU_STORE(__stcg) RS2CU_STORE(__stcs) RS2CU_STORE(__stwt)
