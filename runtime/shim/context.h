// Context switches for fibers: inline assembly on x86-64, which is far faster, and else ucontext.
#pragma once

#include "abi.h"

#ifdef RS2CU_INLINE_SWITCH

#ifdef __AVX512F__
#define RS2CU_WIDE_REGISTERS                                                                   \
    "xmm16", "xmm17", "xmm18", "xmm19", "xmm20", "xmm21", "xmm22", "xmm23", "xmm24", "xmm25",  \
    "xmm26", "xmm27", "xmm28", "xmm29", "xmm30", "xmm31", "k0", "k1", "k2", "k3", "k4", "k5",  \
    "k6", "k7",
#else
#define RS2CU_WIDE_REGISTERS
#endif

namespace rs2cu_cpu {

struct Context {
    void *resume_at, *stack_pointer, *rbp, *rbx;

    // `entry` must not return. The top of the stack is aligned to 16 bytes. It is never written,
    // so `entry` finds a null caller there, which ends a backtrace.
    void prepare(char* stack, __SIZE_TYPE__ size, void (*entry)()) {
        resume_at = reinterpret_cast<void*>(entry), stack_pointer = stack + size - 8;
    }

    void prefetch() { __builtin_prefetch(stack_pointer); }

    // When this is inlined, the compiler saves only live registers, and each call site has its own
    // jump to predict. A `ret` would be mispredicted if the next fiber stopped at another site.
    // A compiler may need `rbp` and `rbx` to find its frame, so they cannot be clobbers.
    __attribute__((always_inline)) void switch_to(Context& next) {
        Context *from = this, *to = &next;
        __asm__ volatile(
            "lea 1f(%%rip), %%rax\n"
            "mov %%rax, (%0); mov %%rsp, 8(%0); mov %%rbp, 16(%0); mov %%rbx, 24(%0)\n"
            "mov 8(%1), %%rsp; mov 16(%1), %%rbp; mov 24(%1), %%rbx\n"
            "jmp *(%1)\n"
            "1:"
            : "+D"(from), "+S"(to)
            :
            : "rax", "rcx", "rdx", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15", "xmm0",
              "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10",
              "xmm11", "xmm12", "xmm13", "xmm14", "xmm15", RS2CU_WIDE_REGISTERS "cc", "memory");
    }
};

}  // namespace rs2cu_cpu

#else

#include <ucontext.h>

namespace rs2cu_cpu {

struct Context {
    ucontext_t state;

    void prepare(char* stack, size_t size, void (*entry)()) {
        getcontext(&state);
        state.uc_stack.ss_sp = stack;
        state.uc_stack.ss_size = size;
        state.uc_link = nullptr;
        makecontext(&state, entry, 0);
    }

    void prefetch() {}

    void switch_to(Context& next) { swapcontext(&state, &next.state); }
};

}  // namespace rs2cu_cpu

#endif
