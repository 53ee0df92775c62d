// cuTile's kernels. See prelude.py for the format.

//@ load_vector
template <class Word, class T>
__device__ void load_vector(T* registers, const T* memory) {
    Word word = *reinterpret_cast<const Word*>(memory);
    memcpy((void*)registers, &word, sizeof word);
}

//@ store_vector
// The compiler may split a plain store to global memory into its parts, and not join them again.
template <class Word, bool GLOBAL = true, class T>
__device__ void store_vector(T* memory, const T* registers) {
    Word word;
    memcpy(&word, registers, sizeof word);
#ifndef RS2CU_CPU
    if constexpr (GLOBAL && sizeof word == 16) {
        asm volatile("st.global.v4.u32 [%0], {%1, %2, %3, %4};"
                     :: "l"(memory), "r"(word.x), "r"(word.y), "r"(word.z), "r"(word.w) : "memory");
    } else if constexpr (GLOBAL && sizeof word == 8) {
        asm volatile("st.global.v2.u32 [%0], {%1, %2};"
                     :: "l"(memory), "r"(word.x), "r"(word.y) : "memory");
    } else
#endif
        *reinterpret_cast<Word*>(memory) = word;
}

//@ floor_div
// cuTile's `/` rounds down.
template <class T>
__device__ T floor_div(T a, T b) {
    return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

//@ tile_count
// How many tiles cover an axis.
__device__ inline int tile_count(int extent, int size) {
    return ((unsigned)(extent > 0 ? extent : 0) + (size - 1)) / size;
}

//@ exp2_ftz
// Gives zero in place of a subnormal.
__device__ inline float exp2_ftz(float x) {
#ifdef RS2CU_CPU
    return x < -126.0f ? 0.0f : exp2f(x);
#else
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
#endif
}
