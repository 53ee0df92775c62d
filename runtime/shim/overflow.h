// Catches a fiber that runs into its guard region, which would otherwise end the process.
#pragma once

#include <signal.h>

namespace {

// Returns only if the address is not in a guard region of this thread's stacks.
void check_overflow(const void* address);

struct sigaction previous_segv, previous_bus;

// Any other fault goes to the handler that was there before. macOS raises SIGBUS for a guard.
void on_fault(int number, siginfo_t* info, void* context) {
    check_overflow(info->si_addr);
    const struct sigaction& previous = number == SIGSEGV ? previous_segv : previous_bus;
    if (previous.sa_handler == SIG_DFL || previous.sa_handler == SIG_IGN) {
        sigaction(number, &previous, nullptr), raise(number);
    } else if (previous.sa_flags & SA_SIGINFO) {
        previous.sa_sigaction(number, info, context);
    } else {
        previous.sa_handler(number);
    }
}

__attribute__((constructor)) void install_fault_handler() {
    struct sigaction action = {};
    // The handler may leave by `_longjmp`, which would leave a deferred signal blocked.
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
    action.sa_sigaction = on_fault;
    sigaction(SIGSEGV, &action, &previous_segv), sigaction(SIGBUS, &action, &previous_bus);
}

// A scope guard that gives this thread a stack for the handler, since the fiber's is full.
class SignalStack {
  public:
    static constexpr size_t BYTES = 1 << 17;

    explicit SignalStack(void* memory) {
        stack_t stack = {};
        stack.ss_sp = memory, stack.ss_size = BYTES;
        is_set = !sigaltstack(&stack, &previous);
    }
    ~SignalStack() {
        if (previous.ss_flags & SS_DISABLE) previous.ss_size = BYTES;  // macOS checks it even so.
        if (is_set) sigaltstack(&previous, nullptr);
    }

  private:
    stack_t previous = {};
    bool is_set;
};

}  // namespace
