// How a block's fibers take turns within a round. It is the part of the scheduler that a kernel
// inlines, where it can, since a barrier then costs a few nanoseconds a thread.
#pragma once

#include "abi.h"
#include "context.h"

#define RS2CU_INLINED __attribute__((always_inline))

namespace rs2cu_cpu {

enum State : unsigned char { READY, AT_BARRIER, AT_EXCHANGE, AT_CONVERGE, DONE };

struct Fiber {
    Context context;
    Dim thread;
    State state;  // As it last stopped.
    unsigned short number;
    unsigned key;  // The mask or the place that it waits with, and afterwards the lanes it met.
    unsigned long long offer;
};

struct Turns : Block {
    Fiber* current;
    Fiber** upcoming;  // The rest of the round, which ends with the scheduler's own fiber, twice.
    const unsigned long long* offers;
    unsigned at_barrier, in_warp_wait, yes_votes;
    bool has_fibers;
    Votes votes;

    // Ends a thread that waits, but has no fiber or is not in its own mask. It never returns.
    virtual void refuse_wait() = 0;

    RS2CU_INLINED void suspend(State state) {
        Fiber* from = current;
        from->state = state;
        current = *upcoming++;
        (*upcoming)->context.prefetch();
        from->context.switch_to(current->context);
    }

    RS2CU_INLINED Votes wait_for_block(bool vote) {
        if (!has_fibers) refuse_wait();
        at_barrier++, yes_votes += vote;
        suspend(AT_BARRIER);
        return votes;
    }

    RS2CU_INLINED Offers wait_for_lanes(unsigned mask, unsigned long long value) {
        unsigned number = current->number;
        if (!has_fibers || !(mask >> number % 32 & 1)) refuse_wait();
        current->offer = value;
        return {meet(AT_EXCHANGE, mask), offers + number / 32 * 32};
    }

    RS2CU_INLINED unsigned meet(State state, unsigned key) {
        current->key = key;
        in_warp_wait++;
        suspend(state);
        return current->key;
    }
};

}  // namespace rs2cu_cpu
