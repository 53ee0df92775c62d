// Round-robin switching between a block's fibers, one for each CUDA thread. A kernel inlines this
// part of the scheduler where it can, so that a barrier costs a few nanoseconds for each thread.
#pragma once

#include "abi.h"
#include "context.h"

#define RS2CU_INLINED __attribute__((always_inline))

namespace rs2cu_cpu {

enum State : unsigned char { READY, AT_BARRIER, AT_EXCHANGE, AT_CONVERGE, DONE };

struct Fiber {
    Context context;
    Dim thread;
    State state;  // Why it was last suspended.
    unsigned short number;
    unsigned key;  // The mask or the call site that it waits on, and then the lanes that arrived.
    unsigned long long value;
};

struct FiberBlock : Block {
    Fiber* current;
    Fiber** upcoming;  // The rest of the run queue. It ends with the scheduler's fiber, twice.
    const unsigned long long* lane_values;
    unsigned at_barrier, in_warp_wait, yes_votes;
    bool has_fibers;
    Votes votes;

    // Ends a thread that waits, but has no fiber or is not in its own mask. It never returns.
    virtual void fail_wait() = 0;

    RS2CU_INLINED void suspend(State state) {
        Fiber* from = current;
        from->state = state;
        current = *upcoming++;
        (*upcoming)->context.prefetch();
        from->context.switch_to(current->context);
    }

    RS2CU_INLINED Votes wait_for_block(bool vote) {
        if (!has_fibers) fail_wait();
        at_barrier++, yes_votes += vote;
        suspend(AT_BARRIER);
        return votes;
    }

    RS2CU_INLINED LaneValues wait_for_lanes(unsigned mask, unsigned long long value) {
        unsigned number = current->number;
        if (!has_fibers || !(mask >> number % 32 & 1)) fail_wait();
        current->value = value;
        return {wait_in_warp(AT_EXCHANGE, mask), lane_values + number / 32 * 32};
    }

    RS2CU_INLINED unsigned wait_in_warp(State state, unsigned key) {
        current->key = key;
        in_warp_wait++;
        suspend(state);
        return current->key;
    }
};

}  // namespace rs2cu_cpu
