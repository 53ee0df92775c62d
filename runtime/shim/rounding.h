// Arithmetic that rounds up, down or toward zero. The processor's mode changes for one operation.
#pragma once

extern "C" int fesetround(int);

namespace rs2cu_cpu {

#if defined(__x86_64__)
enum Rounding { rd = 0x400, ru = 0x800, rz = 0xc00 };
#elif defined(__aarch64__)
enum Rounding { ru = 0x400000, rd = 0x800000, rz = 0xc00000 };
#else
enum Rounding { rz = 1, ru = 2, rd = 3 };  // POWER
#endif

// The compiler assumes the usual mode, so the operands and the result go through memory.
template <class T, class F> inline T rounded(Rounding mode, F operation, T a, T b = 0, T c = 0) {
    volatile T x = a, y = b, z = c;
    fesetround(mode);
    volatile T result = operation(x, y, z);
    fesetround(0);
    return result;
}

}  // namespace rs2cu_cpu

#define RS2CU_DIRECTED(T, name, mode, result)                                              \
    inline T name##_##mode(T a, T b = 0, T c = 0) {                                        \
        auto operation = [](T a, [[maybe_unused]] T b, [[maybe_unused]] T c) { return result; }; \
        return rs2cu_cpu::rounded(rs2cu_cpu::mode, operation, a, b, c);                    \
    }
#define RS2CU_DIRECTIONS(T, name, result) \
    RS2CU_DIRECTED(T, name, rd, result)   \
    RS2CU_DIRECTED(T, name, ru, result) RS2CU_DIRECTED(T, name, rz, result)
#define RS2CU_DIRECTED_ARITHMETIC(T, f, prefix)                                            \
    RS2CU_DIRECTIONS(T, prefix##add, a + b) RS2CU_DIRECTIONS(T, prefix##sub, a - b)        \
    RS2CU_DIRECTIONS(T, prefix##mul, a * b) RS2CU_DIRECTIONS(T, prefix##div, a / b)        \
    RS2CU_DIRECTIONS(T, prefix##rcp, 1 / a) RS2CU_DIRECTIONS(T, prefix##sqrt, sqrt(a))     \
    RS2CU_DIRECTIONS(T, __fma##f, fma(a, b, c))
RS2CU_DIRECTED_ARITHMETIC(float, f, __f)
RS2CU_DIRECTED_ARITHMETIC(double, , __d)
