// Panics and prints of CUDA Tile C++ on a GPU. It writes what gpu.h does, in record.h's format.
//
// Tile code can include neither of those. The generated code returns after a panic.
#include <cuda_tile.h>

// The fields of gpu.h's `rs2cu_channels`.
extern "C" {
__tile__ unsigned long long rs2cu_host[4];
}

namespace rs2cu_tile {

constexpr unsigned long long LOG_BYTES = 1 << 25;

// Every value is a scalar, and so takes 16 bytes.
template <class... A> constexpr unsigned long long SIZE = 32 + 16 * sizeof...(A);

template <class... A> __tile__ void write(unsigned long long at, unsigned site, A... values) {
    unsigned* header = reinterpret_cast<unsigned*>(at);
    header[0] = site, header[1] = unsigned(SIZE<A...>);
    header[2] = cuda::tiles::bid().x, header[3] = cuda::tiles::bid().y;
    header[4] = cuda::tiles::bid().z;
    header[5] = 0, header[6] = 0, header[7] = 0;
    at += 16;
    ((at += 16, *reinterpret_cast<A*>(at) = values), ...);
}

template <class... A> __tile__ void panic(unsigned site, A... values) {
    unsigned* claim = reinterpret_cast<unsigned*>(rs2cu_host[0]);
    if (cuda::tiles::atomic_xchg(claim, 1u, cuda::tiles::memory_order_relaxed_t{}) == 0) {
        write(rs2cu_host[1] + 16, site, values...);
        *reinterpret_cast<unsigned*>(rs2cu_host[1]) = unsigned(rs2cu_host[3]);
    }
}

template <class... A> __tile__ void print(unsigned site, A... values) {
    auto* used = reinterpret_cast<unsigned long long*>(rs2cu_host[2]);
    auto at = cuda::tiles::atomic_add(used, SIZE<A...>, cuda::tiles::memory_order_relaxed_t{});
    if (at + SIZE<A...> <= LOG_BYTES) {
        write(rs2cu_host[2] + 16 + at, site, values...);
    } else if (at < LOG_BYTES) {
        used[2 + at / 8] = 0;  // A size of zero ends the log.
    }
}

}  // namespace rs2cu_tile

#define RS2CU_PANIC(site, format, ...) rs2cu_tile::panic(site __VA_OPT__(,) __VA_ARGS__)
#define RS2CU_PRINT(site, format, ...) rs2cu_tile::print(site __VA_OPT__(,) __VA_ARGS__)
