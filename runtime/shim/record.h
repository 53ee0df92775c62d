// The binary format of a panic or a print, on a GPU and on the CPU. reporting/records.py reads it.
//
// A record is a header, then each value's bytes. A slice is its length, the number of elements
// kept, then those elements. Every part starts at a multiple of 16 bytes.
#pragma once

namespace rs2cu_record {

typedef unsigned long long Size;

// A record has no values if `size` is that of the header.
struct alignas(16) Header {
    unsigned site, size, block[3], thread[3];
};

constexpr Size PANIC_BYTES = 1 << 14;
constexpr Size PANIC_SLICE_BYTES = 1 << 12;
constexpr Size LOG_BYTES = 1 << 25;

template <class T> struct Elements {
    const T* data;
    Size len;
};

__device__ constexpr Size padded(Size size) { return (size + 15) & ~Size(15); }

template <Size LIMIT, class T> __device__ inline Size kept(Elements<T> slice) {
    return slice.len < LIMIT / sizeof(T) ? slice.len : LIMIT / sizeof(T);
}

template <Size LIMIT, class T> __device__ inline Size measure(const T&) {
    return padded(sizeof(T));
}

template <Size LIMIT, class T> __device__ inline Size measure(const Elements<T>& slice) {
    return 16 + padded(kept<LIMIT>(slice) * sizeof(T));
}

template <class T> __device__ inline void store(unsigned char* at, const T& value) {
#ifdef RS2CU_CPU
    __builtin_memcpy(at, (const void*)&value, sizeof(T));
#else
    *reinterpret_cast<T*>(at) = value;  // A memcpy would go byte by byte.
#endif
}

template <Size LIMIT, class T> __device__ inline void put(unsigned char* at, const T& value) {
    store(at, value);
}

template <Size LIMIT, class T>
__device__ inline void put(unsigned char* at, const Elements<T>& slice) {
    Size count = kept<LIMIT>(slice);
    store(at, slice.len);
    store(at + 8, count);
#pragma unroll 1
    for (Size i = 0; i < count; i++) store(at + 16 + i * sizeof(T), slice.data[i]);
}

// `LIMIT` is the most bytes that are kept of any one slice.
template <Size LIMIT, class... A> __device__ inline Size size_of(const A&... values) {
    return (sizeof(Header) + ... + measure<LIMIT>(values));
}

template <Size LIMIT, class... A>
__device__ inline void write(unsigned char* at, Header header, const A&... values) {
    store(at, header);
    if (header.size == sizeof(Header)) return;
    at += sizeof(Header);
    ((put<LIMIT>(at, values), at += measure<LIMIT>(values)), ...);
}

template <class... A> __device__ inline Size panic_size(const A&... values) {
    Size size = size_of<PANIC_SLICE_BYTES>(values...);
    return size <= PANIC_BYTES ? size : sizeof(Header);
}

}  // namespace rs2cu_record

#define RS2CU_HEADER(site, size)                                                           \
    rs2cu_record::Header {                                                                 \
        site, unsigned(size), {blockIdx.x, blockIdx.y, blockIdx.z},                        \
        {threadIdx.x, threadIdx.y, threadIdx.z}                                            \
    }

template <class T>
__device__ inline rs2cu_record::Elements<T> rs2cu_elements(const T* data, unsigned long long len) {
    return {data, len};
}
