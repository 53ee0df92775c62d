// Panics and printing. See prelude.py for the format, and reports.py for the calls.

//@ panic
// Prints the message and traps. Launched by rs2cu, it reports site number `site` instead.
template <class... Values>
[[noreturn]] __device__ void panic([[maybe_unused]] unsigned site,
                                   [[maybe_unused]] const char* format, Values... values) {
#ifdef RS2CU_HOSTED
    rs2cu_panic(site, values...);
#else
    printf(format, values..., 0);
    __trap();
    __builtin_unreachable();
#endif
}

//@ check_index
__device__ inline void check_index(unsigned long long index, unsigned long long len, unsigned site,
                                   [[maybe_unused]] const char* line) {
    if (index < len) return;
#ifdef RS2CU_HOSTED
    rs2cu_panic(site, len, index);
#else
    printf("%s: index out of bounds: the len is %llu but the index is %llu\n", line, len, index);
    __trap();
    __builtin_unreachable();
#endif
}

//@ print
// Launched by rs2cu, this reports site number `site`, and the host formats the values as Rust does.
template <class... Values>
__device__ void print([[maybe_unused]] unsigned site, [[maybe_unused]] const char* format,
                      Values... values) {
#ifdef RS2CU_HOSTED
    rs2cu_print(site, values...);
#else
    printf(format, values..., 0);
#endif
}

//@ Text
// Room for the text of one value, until the end of the statement that prints it.
struct Text {
    char data[136];
};

//@ show_bool
#ifdef RS2CU_HOSTED
__device__ inline bool show_bool(bool x) { return x; }
#else
__device__ inline const char* show_bool(bool x) { return x ? "true" : "false"; }
#endif

//@ show_float
template <class Float>
__device__ auto show_float(Float x) {
#ifdef RS2CU_HOSTED
    return x;
#else
    return (float)x;
#endif
}

//@ show_other
template <class T>
__device__ auto show_other([[maybe_unused]] T x) {
#ifdef RS2CU_HOSTED
    return x;
#else
    return "{ .. }";
#endif
}

//@ show_slice
template <class T>
__device__ auto show_slice([[maybe_unused]] const T* data, unsigned long long len) {
#ifdef RS2CU_HOSTED
    return rs2cu_elements(data, len);
#else
    return len;
#endif
}

//@ show_str
#ifdef RS2CU_HOSTED
__device__ inline auto show_str(const unsigned char* data, unsigned long long len) {
    return rs2cu_elements(data, len);
}
#else
__device__ inline const char* show_str(const unsigned char* data, unsigned long long len,
                                       rs::Text&& text = {}) {
    for (unsigned i = 0; i < len && i + 1 < sizeof text.data; i++) text.data[i] = data[i];
    return text.data;
}
#endif

//@ show_char
#ifdef RS2CU_HOSTED
__device__ inline unsigned show_char(unsigned c) { return c; }
#else
__device__ inline const char* show_char(unsigned c, rs::Text&& text = {}) {
    const int rest = (c >= 0x80) + (c >= 0x800) + (c >= 0x10000);
    for (int i = rest; i > 0; i--, c >>= 6) text.data[i] = 0x80 | (c & 0x3f);
    text.data[0] = rest == 0 ? c : 0xff80 >> rest | c;
    return text.data;
}
#endif

//@ show_digits
template <class Int>
__device__ auto show_digits(Int x, [[maybe_unused]] int radix,
                            [[maybe_unused]] rs::Text&& text = {}) {
#ifdef RS2CU_HOSTED
    return x;
#else
    const bool is_negative = x < 1 && x != 0;
    char* start = text.data + sizeof text.data - 1;
    do {
        const int digit = (int)(x % radix);
        *--start = "0123456789abcdef"[is_negative ? -digit : digit];
        x /= radix;
    } while (x != 0);
    if (is_negative) *--start = '-';
    return start;
#endif
}
