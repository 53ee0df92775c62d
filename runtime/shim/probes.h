// The sanitizer's instrumentation hooks, which emit/instrument.py makes a kernel call.
#pragma once

#include "sanitizer_abi.h"  // It comes first, because cpu.h tests its macro.
#include "cpu.h"

namespace rs2cu_sanitizer {

inline Checks& checks() { return *static_cast<Checks*>(rs2cu_cpu::block); }

template <class T>
inline T* access(T* base, Size offset, Size size, unsigned align, unsigned how, unsigned site,
                 const char* needed) {
    checks().access((const char*)base + offset, size, align, how, site, needed);
    return base;
}

// For matrices.h. Its instructions run `Within` a warp operation, which has their site.
inline void touch(const void* start, Size size, bool writes) {
    checks().access(start, size, size, writes ? WRITES : READS, checks().position.site, "1");
}
#define RS2CU_TOUCH rs2cu_sanitizer::touch

template <class I> inline I index(I value, Size length, unsigned site) {
    if (Size(value) >= length) checks().bad_index((long long)value, length, site);
    return value;
}

// A local variable between red zones, so that an overrun does not land in the next variable.
template <class T> struct Variable {
    LiveVariable live;
    char red_zone_before[64];
    alignas(T) char bytes[sizeof(T)];
    char red_zone_after[64];

    explicit Variable(unsigned name) : live{checks().variables, bytes, sizeof(T), name} {
        checks().variables = &live;
    }
    ~Variable() { checks().variables = live.outer; }
};

// A scope guard that sets the thread's position during a call, a barrier or a warp operation.
struct Within {
    Position outer = checks().position;

    Within(unsigned site, unsigned call, unsigned operation = 0, bool orders = false) {
        Size path = call ? (outer.path + call) * 0x9E3779B97F4A7C15 : outer.path;
        checks().position = {site ? site : outer.site, operation, orders, path};
    }
    ~Within() { checks().position = outer; }
};

// A scope guard around an atomic or volatile access. `ordered` makes it a release or an acquire.
struct Atomic {
    Size cell;
    unsigned how;
    bool ordered;

    template <class T>
    Atomic(T* place, unsigned align, unsigned how, bool ordered, unsigned site, const char* needed)
        : cell((Size)place), how(how), ordered(ordered) {
        access(place, 0, sizeof(T), align, how, site, needed);
        if (!(how & WRITES)) return;
        if (ordered) checks().fence(true);
        checks().publish(cell);
    }
    ~Atomic() {
        if (!(how & READS)) return;
        checks().observe(cell);
        if (ordered) checks().fence(true);
    }
};

struct GridBarrier : Within {
    GridBarrier(unsigned site, unsigned operation) : Within(site, 0, operation) {
        rs2cu_cpu::SavedThread(), checks().enter_grid_barrier();
    }
    ~GridBarrier() { checks().leave_grid_barrier(); }
};

}  // namespace rs2cu_sanitizer
