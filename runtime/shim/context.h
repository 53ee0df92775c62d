// Switching stacks: by hand on x86-64, where it is 40 times as fast, and by ucontext elsewhere.
#pragma once

#include <stddef.h>

#if defined(__x86_64__) && defined(__ELF__) && !defined(RS2CU_UCONTEXT)

// Its `ret` is predicted, because the next fiber has nearly always stopped where this one does.
asm(".text\n"
    ".p2align 4\n"
    ".globl rs2cu_switch\n"
    ".hidden rs2cu_switch\n"
    ".type rs2cu_switch, @function\n"
    "rs2cu_switch:\n"
    "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
    "mov %rsp, (%rdi)\n"
    "mov (%rsi), %rsp\n"
    "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
    "ret\n");
extern "C" __attribute__((visibility("hidden"))) void rs2cu_switch(void** save, void** load);

struct Context {
    void* stack_pointer;

    // `entry` must not return. The top of the stack is aligned to 16 bytes.
    void prepare(char* stack, size_t size, void (*entry)()) {
        void** top = reinterpret_cast<void**>(stack + size);
        top[-1] = nullptr;  // Where `entry` would find its caller, which ends a backtrace.
        top[-2] = reinterpret_cast<void*>(entry);
        stack_pointer = top - 8;
    }

    void prefetch() {
        __builtin_prefetch(stack_pointer);
        __builtin_prefetch(static_cast<char*>(stack_pointer) + 64);
    }

    void switch_to(Context& next) { rs2cu_switch(&stack_pointer, &next.stack_pointer); }
};

#else

#include <ucontext.h>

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

#endif
