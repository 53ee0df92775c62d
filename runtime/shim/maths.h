// CUDA's mathematical functions: the C library's where it has them, and else built on those.
#pragma once

#define RS2CU_LIBM_1(name) \
    extern "C" { float name##f(float); double name(double); } \
    inline float name(float x) { return name##f(x); }
#define RS2CU_LIBM_2(name) \
    extern "C" { float name##f(float, float); double name(double, double); } \
    inline float name(float x, float y) { return name##f(x, y); }
RS2CU_LIBM_1(sqrt) RS2CU_LIBM_1(cbrt) RS2CU_LIBM_1(fabs) RS2CU_LIBM_1(floor) RS2CU_LIBM_1(ceil)
RS2CU_LIBM_1(round) RS2CU_LIBM_1(trunc) RS2CU_LIBM_1(rint) RS2CU_LIBM_1(nearbyint)
RS2CU_LIBM_1(sin) RS2CU_LIBM_1(cos) RS2CU_LIBM_1(tan) RS2CU_LIBM_1(asin) RS2CU_LIBM_1(acos)
RS2CU_LIBM_1(atan) RS2CU_LIBM_1(sinh) RS2CU_LIBM_1(cosh) RS2CU_LIBM_1(tanh) RS2CU_LIBM_1(asinh)
RS2CU_LIBM_1(acosh) RS2CU_LIBM_1(atanh) RS2CU_LIBM_1(exp) RS2CU_LIBM_1(exp2) RS2CU_LIBM_1(expm1)
RS2CU_LIBM_1(log) RS2CU_LIBM_1(log2) RS2CU_LIBM_1(log10) RS2CU_LIBM_1(log1p) RS2CU_LIBM_1(logb)
RS2CU_LIBM_1(erf) RS2CU_LIBM_1(erfc) RS2CU_LIBM_1(tgamma) RS2CU_LIBM_1(lgamma)
RS2CU_LIBM_2(pow) RS2CU_LIBM_2(atan2) RS2CU_LIBM_2(hypot) RS2CU_LIBM_2(fmod) RS2CU_LIBM_2(fdim)
RS2CU_LIBM_2(remainder) RS2CU_LIBM_2(copysign) RS2CU_LIBM_2(nextafter)

#define RS2CU_LIBM_REST(T, f)                                                              \
    extern "C" {                                                                           \
    T fma##f(T, T, T), ldexp##f(T, int), scalbn##f(T, int), frexp##f(T, int*);             \
    T modf##f(T, T*), remquo##f(T, T, int*), nan##f(const char*);                          \
    int ilogb##f(T);                                                                       \
    long lrint##f(T), lround##f(T);                                                        \
    long long llrint##f(T), llround##f(T);                                                 \
    }                                                                                      \
    inline bool isnan(T x) { return x != x; }                                              \
    inline bool isinf(T x) { return __builtin_isinf(x); }                                  \
    inline bool isfinite(T x) { return __builtin_isfinite(x); }                            \
    inline bool signbit(T x) { return __builtin_signbit(x); }                              \
    inline T abs(T x) { return fabs(x); }                                                  \
    /* A GPU ignores any NaN, and puts -0 below +0. The C library promises neither. */     \
    inline T min(T a, T b) { return a < b || b != b || (a == b && signbit(a)) ? a : b; }   \
    inline T max(T a, T b) { return a > b || b != b || (a == b && signbit(b)) ? a : b; }   \
    inline T fmin(T a, T b) { return min(a, b); }                                          \
    inline T fmax(T a, T b) { return max(a, b); }                                          \
    inline void sincos##f(T x, T* sine, T* cosine) { *sine = sin(x), *cosine = cos(x); }
RS2CU_LIBM_REST(float, f)
RS2CU_LIBM_REST(double, )
inline float fminf(float a, float b) { return min(a, b); }
inline float fmaxf(float a, float b) { return max(a, b); }
inline float fma(float a, float b, float c) { return fmaf(a, b, c); }

extern "C" double j0(double), j1(double), jn(int, double), y0(double), y1(double), yn(int, double);

namespace rs2cu_cpu {

constexpr double PI = 3.141592653589793, SQRT_2 = 1.4142135623730951;
constexpr double SQRT_PI = 1.772453850905516;

// sin(pi * (x + quarters / 2)). Reducing before multiplying by pi keeps the zeros exact.
inline double sine_of_turns(double x, int quarters) {
    if (!isfinite(x)) return x - x;
    double turn = fmod(x, 2.0), nearest = rint(2 * turn), angle = PI * (turn - nearest / 2);
    int quadrant = (int(nearest) + quarters) & 3;
    double value = quadrant & 1 ? cos(angle) : sin(angle);
    if (value == 0) return quarters ? 0.0 : copysign(0.0, x);
    return quadrant & 2 ? -value : value;
}

// exp(x * x) * erfc(x). Far out, where the factors overflow, it is a continued fraction.
inline double scaled_erfc(double x) {
    if (!(x > 5)) {
        double square = x * x, grown = exp(square);
        return isinf(grown) ? grown : grown * (1 + fma(x, x, -square)) * erfc(x);
    }
    double tail = x;
    for (int k = 60; k > 0; k--) tail = x + 0.5 * k / tail;
    return 1 / (SQRT_PI * tail);
}

// For 0 < y <= 1/2, by Newton's method on log(erfc(x)), which is concave and never underflows.
inline double inverse_erfc_tail(double y) {
    double x = sqrt(-log(y));
    for (int step = 0; step < 8; step++) {
        double scaled = scaled_erfc(x);
        x += (log(scaled) - x * x - log(y)) * scaled * SQRT_PI / 2;
    }
    return x;
}

// For |y| <= 1/2.
inline double inverse_erf_middle(double y) {
    double x = y * SQRT_PI / 2;
    for (int step = 0; y != 0 && step < 6; step++) x -= (erf(x) - y) * exp(x * x) * SQRT_PI / 2;
    return x;
}

inline double inverse_erfc(double y) {
    if (!(y > 0 && y < 2)) return y == 0 || y == 2 ? (1 - y) * __builtin_inf() : __builtin_nan("");
    if (y < 0.5) return inverse_erfc_tail(y);
    return y > 1.5 ? -inverse_erfc_tail(2 - y) : inverse_erf_middle(1 - y);
}

// The modified Bessel function of order 0 or 1. Its series has no cancellation.
inline double bessel_i(int order, double x) {
    double term = order ? x / 2 : 1, total = term;
    for (int k = 1; k < 2000 && isfinite(total) && fabs(term) > fabs(total) * 1e-18; k++)
        total += term *= x * x / (4.0 * k * (k + order));
    return x != x ? x : total;
}

}  // namespace rs2cu_cpu

#define RS2CU_DERIVED(name, result)                          \
    inline double name(double x) { return result; }          \
    inline float name##f(float x) { return float(name(double(x))); } \
    inline float name(float x) { return name##f(x); }
RS2CU_DERIVED(rsqrt, 1 / sqrt(x))
RS2CU_DERIVED(rcbrt, 1 / cbrt(x))
RS2CU_DERIVED(exp10, pow(10.0, x))
RS2CU_DERIVED(sinpi, rs2cu_cpu::sine_of_turns(x, 0))
RS2CU_DERIVED(cospi, rs2cu_cpu::sine_of_turns(x, 1))
RS2CU_DERIVED(erfcx, rs2cu_cpu::scaled_erfc(x))
RS2CU_DERIVED(erfcinv, rs2cu_cpu::inverse_erfc(x))
RS2CU_DERIVED(erfinv, fabs(x) <= 0.5 ? rs2cu_cpu::inverse_erf_middle(x)
                                     : copysign(erfcinv(1 - fabs(x)), x))
RS2CU_DERIVED(normcdf, erfc(-x / rs2cu_cpu::SQRT_2) / 2)
RS2CU_DERIVED(normcdfinv, 0 - rs2cu_cpu::SQRT_2 * erfcinv(2 * x))
RS2CU_DERIVED(cyl_bessel_i0, rs2cu_cpu::bessel_i(0, x))
RS2CU_DERIVED(cyl_bessel_i1, rs2cu_cpu::bessel_i(1, x))

inline float j0f(float x) { return float(j0(x)); }
inline float j1f(float x) { return float(j1(x)); }
inline float jnf(int order, float x) { return float(jn(order, x)); }
inline float y0f(float x) { return float(y0(x)); }
inline float y1f(float x) { return float(y1(x)); }
inline float ynf(int order, float x) { return float(yn(order, x)); }

#define RS2CU_COMPOSED(T, f, prefix)                                                      \
    inline void sincospi##f(T x, T* sine, T* cosine) { *sine = sinpi(x), *cosine = cospi(x); } \
    inline T rhypot##f(T a, T b) { return 1 / hypot(a, b); }                              \
    inline T norm3d##f(T a, T b, T c) { return hypot(hypot(a, b), c); }                   \
    inline T norm4d##f(T a, T b, T c, T d) { return hypot(hypot(a, b), hypot(c, d)); }    \
    inline T rnorm3d##f(T a, T b, T c) { return 1 / norm3d##f(a, b, c); }                 \
    inline T rnorm4d##f(T a, T b, T c, T d) { return 1 / norm4d##f(a, b, c, d); }         \
    inline T prefix##add_rn(T a, T b) { return a + b; }                                   \
    inline T prefix##sub_rn(T a, T b) { return a - b; }                                   \
    inline T prefix##mul_rn(T a, T b) { return a * b; }                                   \
    inline T prefix##div_rn(T a, T b) { return a / b; }                                   \
    inline T prefix##rcp_rn(T x) { return 1 / x; }                                        \
    inline T prefix##sqrt_rn(T x) { return sqrt(x); }                                     \
    inline T __fma##f##_rn(T a, T b, T c) { return fma(a, b, c); }
RS2CU_COMPOSED(float, f, __f)
RS2CU_COMPOSED(double, , __d)

// The fast approximations are exact here.
#define RS2CU_FAST(name) inline float __##name(float x) { return name(x); }
RS2CU_FAST(sinf) RS2CU_FAST(cosf) RS2CU_FAST(tanf) RS2CU_FAST(tanhf) RS2CU_FAST(expf)
RS2CU_FAST(exp10f) RS2CU_FAST(logf) RS2CU_FAST(log2f) RS2CU_FAST(log10f)
inline float __powf(float x, float y) { return powf(x, y); }
inline void __sincosf(float x, float* sine, float* cosine) { sincosf(x, sine, cosine); }
inline float __frsqrt_rn(float x) { return rsqrtf(x); }
inline float fdividef(float a, float b) { return a / b; }
inline float __fdividef(float a, float b) { return a / b; }
inline float __saturatef(float x) { return x > 1 ? 1 : x > 0 ? x : 0; }
