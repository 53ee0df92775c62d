// What a kernel's library and the scheduler's library know of each other.
#pragma once

#define RS2CU_CPU 1
#define __device__
#include "record.h"

// APX has registers that the switch does not declare lost.
#if defined(__x86_64__) && defined(__ELF__) && !defined(__APX_F__) && !defined(RS2CU_UCONTEXT)
#define RS2CU_INLINE_SWITCH 1
#endif

namespace rs2cu_cpu {

struct Dim {
    unsigned x, y, z;
};

// The outcome of a barrier: how many threads came, and how many of them voted true.
struct Votes {
    unsigned threads, yes;
};

// The outcome of a warp operation: the lanes that took part, and what each of them offered.
struct Offers {
    unsigned lanes;
    const unsigned long long* values;
};

// The running block. Each call that waits lets the block's other threads run.
struct Block {
    Dim grid, size, index;
    Dim first;  // The thread to run, or in a plain loop the one to start from.
    const unsigned char* arguments;

    virtual Votes barrier(bool vote) = 0;
    virtual Offers exchange(unsigned mask, unsigned long long value) = 0;
    virtual unsigned converge(unsigned place) = 0;  // The lanes that are at the same place.
    virtual void give_way() = 0;
    virtual void watch(const void* cell) = 0;  // Gives way, perhaps until the cell changes.
    virtual unsigned long long nanoseconds() = 0;
    virtual unsigned char* scratch(rs2cu_record::Size size) = 0;  // Room for one record.
    virtual void print() = 0;                                     // Of the record in scratch.
    virtual void panic() = 0;                                     // Likewise. It never returns.
    virtual void trap(Dim thread) = 0;                            // It never returns.
};

}  // namespace rs2cu_cpu
