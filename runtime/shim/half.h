// The 16-bit floats, in software. Arithmetic goes through `double`, which has enough bits that
// rounding twice gives the same answer as rounding once.
#pragma once

namespace rs2cu_cpu {

template <int FRACTION> struct Half {
    static constexpr int BIAS = (1 << (14 - FRACTION)) - 1;
    static constexpr unsigned INFINITE = 0x7fff >> FRACTION << FRACTION;

    unsigned short bits;

    Half() = default;
    Half(float x) : bits(nearest(x)) {}
    Half(double x) : bits(nearest(x)) {}
    template <class I, class = decltype(I() % 2)> Half(I x) : bits(nearest(sticky(x))) {}

    operator float() const {
        if (FRACTION == 7) return __uint_as_float(unsigned(bits) << 16);
        unsigned size = bits & 0x7fff, sign = unsigned(bits >> 15) << 31;
        if (size >= INFINITE) return __uint_as_float(sign | 0x7f800000 | size << 13);
        return __uint_as_float(sign | size << 13) * 0x1p112f;
    }

    // A wide integer as a double, with a mark in place of the low bits that a double would round.
    template <class I> static double sticky(I x) {
        if (sizeof(I) < 8 || fabs(double(x)) < 0x1p53) return double(x);
        return double(x & 0x7ff ? (x & ~I(0x7ff)) | 0x800 : x);
    }

    static unsigned short nearest(double x) {
        if (x != x) return 0x7fff;
        unsigned sign = signbit(x) << 15;
        int exponent = max(int(__double_as_longlong(x) >> 52 & 0x7ff) - 1023, 1 - BIAS);
        if (exponent > BIAS) return sign | INFINITE;
        double scale = __longlong_as_double((long long)(1023 + FRACTION - exponent) << 52);
        // The leading one, and any carry out of the rounding, add to the exponent's field.
        return sign | (((exponent + BIAS - 1) << FRACTION) + unsigned(rint(fabs(x) * scale)));
    }

#define RS2CU_OPERATOR(op)                                                              \
    friend Half operator op(Half a, Half b) { return double(float(a)) op double(float(b)); } \
    Half& operator op##=(Half other) { return *this = *this op other; }
    RS2CU_OPERATOR(+) RS2CU_OPERATOR(-) RS2CU_OPERATOR(*) RS2CU_OPERATOR(/)
    Half operator-() const { return bits_as<Half>((unsigned short)(bits ^ 0x8000)); }
};

// The product is exact. An inexact sum is rounded to odd, so that the last rounding sees no tie.
template <int F> inline Half<F> fused(Half<F> a, Half<F> b, Half<F> c) {
    double product = double(float(a)) * float(b), addend = float(c), total = product + addend;
    double part = total - product, lost = (product - (total - part)) + (addend - part);
    long long bits = __double_as_longlong(total);
    if (isfinite(total) && lost != 0 && !(bits & 1)) bits += (lost > 0) == (total > 0) ? 1 : -1;
    return __longlong_as_double(bits);
}

}  // namespace rs2cu_cpu

#define RS2CU_HALF_INTEGER(T, name, integer, I)                                          \
    inline T __##integer##2##name##_rn(I x) { return x; }                                \
    inline I __##name##2##integer##_rz(T x) { return rs2cu_cpu::to_integer<I>(float(x)); } \
    inline I __##name##2##integer##_rn(T x) { return rs2cu_cpu::to_integer<I>(rintf(x)); }
#define RS2CU_HALF_MATHS(T, name) inline T h##name(T x) { return name##f(x); }
#define RS2CU_HALF_COMPARE(T, name, op) \
    inline bool __h##name(T a, T b) { return float(a) op float(b); }
#define RS2CU_HALF_ARITHMETIC(T, name, op)                \
    inline T __h##name(T a, T b) { return a op b; }       \
    inline T __h##name##_rn(T a, T b) { return a op b; }

#define RS2CU_HALF(T, name)                                                              \
    struct T##_raw {                                                                     \
        unsigned short x;                                                                \
        operator T() const { return rs2cu_cpu::bits_as<T>(x); }                          \
    };                                                                                   \
    inline float __##name##2float(T x) { return x; }                                     \
    inline T __float2##name(float x) { return x; }                                       \
    inline T __float2##name##_rn(float x) { return x; }                                  \
    inline T __double2##name(double x) { return x; }                                     \
    RS2CU_BITS(__##name##_as_ushort, T, unsigned short)                                  \
    RS2CU_BITS(__##name##_as_short, T, short)                                            \
    RS2CU_BITS(__ushort_as_##name, unsigned short, T)                                    \
    RS2CU_BITS(__short_as_##name, short, T)                                              \
    RS2CU_HALF_INTEGER(T, name, short, short)                                            \
    RS2CU_HALF_INTEGER(T, name, ushort, unsigned short)                                  \
    RS2CU_HALF_INTEGER(T, name, int, int)                                                \
    RS2CU_HALF_INTEGER(T, name, uint, unsigned)                                          \
    RS2CU_HALF_INTEGER(T, name, ll, long long)                                           \
    RS2CU_HALF_INTEGER(T, name, ull, unsigned long long)                                 \
    RS2CU_HALF_ARITHMETIC(T, add, +) RS2CU_HALF_ARITHMETIC(T, sub, -)                    \
    RS2CU_HALF_ARITHMETIC(T, mul, *)                                                     \
    RS2CU_HALF_COMPARE(T, eq, ==) RS2CU_HALF_COMPARE(T, neu, !=)                         \
    RS2CU_HALF_COMPARE(T, lt, <) RS2CU_HALF_COMPARE(T, le, <=)                           \
    RS2CU_HALF_COMPARE(T, gt, >) RS2CU_HALF_COMPARE(T, ge, >=)                           \
    RS2CU_HALF_MATHS(T, sqrt) RS2CU_HALF_MATHS(T, rsqrt) RS2CU_HALF_MATHS(T, floor)      \
    RS2CU_HALF_MATHS(T, ceil) RS2CU_HALF_MATHS(T, trunc) RS2CU_HALF_MATHS(T, rint)       \
    RS2CU_HALF_MATHS(T, exp) RS2CU_HALF_MATHS(T, exp2) RS2CU_HALF_MATHS(T, log)          \
    RS2CU_HALF_MATHS(T, log2) RS2CU_HALF_MATHS(T, sin) RS2CU_HALF_MATHS(T, cos)          \
    inline T __hdiv(T a, T b) { return a / b; }                                          \
    inline T __hfma(T a, T b, T c) { return rs2cu_cpu::fused(a, b, c); }                 \
    inline T __hneg(T x) { return -x; }                                                  \
    inline T __habs(T x) { return fabsf(x); }                                            \
    inline T __hmin(T a, T b) { return fminf(a, b); }                                    \
    inline T __hmax(T a, T b) { return fmaxf(a, b); }                                    \
    inline bool __hisnan(T x) { return isnan(float(x)); }
