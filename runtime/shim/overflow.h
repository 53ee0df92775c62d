// Catches a fiber that runs into its guard region, which would otherwise end the process.
//
// Signal handlers belong to the whole process, and faulthandler and other libraries set and restore
// theirs at any time. So ours is in place only while a recursive kernel runs, and is then on top.
#pragma once

#include <signal.h>

#include "interrupt.h"

namespace {

// Returns only if the address is not in a guard region of this thread's stacks.
void check_overflow(const void* address);

// macOS raises SIGBUS for a guard.
struct HandledSignal {
    int number;
    bool is_installed;
    struct sigaction previous;
} fault_signals[] = {{SIGSEGV}, {SIGBUS}};

pthread_mutex_t catchers_lock = PTHREAD_MUTEX_INITIALIZER;
const int catchers_lock_hooks = hold_during_forks<catchers_lock>();
unsigned catchers;

// Any other fault goes to the handler that was there before.
void on_fault(int number, siginfo_t* info, void* context) {
    check_overflow(info->si_addr);
    const struct sigaction& previous = fault_signals[number == SIGBUS].previous;
    if (previous.sa_handler == SIG_DFL || previous.sa_handler == SIG_IGN) {
        sigaction(number, &previous, nullptr), raise(number);
    } else if (previous.sa_flags & SA_SIGINFO) {
        previous.sa_sigaction(number, info, context);
    } else {
        previous.sa_handler(number);
    }
}

void install_fault_handler(HandledSignal& signal) {
    if (signal.is_installed) return;
    struct sigaction action = {};
    // The handler may leave by `_longjmp`, which would leave a deferred signal blocked.
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
    action.sa_sigaction = on_fault;
    sigaction(signal.number, nullptr, &signal.previous);
    signal.is_installed = !sigaction(signal.number, &action, nullptr);
}

// A handler that was set meanwhile may pass faults on to ours, so then ours stays beneath it.
void remove_fault_handler(HandledSignal& signal) {
    struct sigaction current;
    sigaction(signal.number, nullptr, &current);
    if (current.sa_sigaction == on_fault) sigaction(signal.number, &signal.previous, nullptr);
    signal.is_installed = current.sa_sigaction != on_fault &&
                          current.sa_handler != SIG_DFL && current.sa_handler != SIG_IGN;
}

// A scope guard that sets the handler, and gives it a stack, since the fiber's will be full.
class OverflowCatcher {
  public:
    static constexpr size_t STACK_BYTES = 1 << 17;

    explicit OverflowCatcher(void* memory) {
        stack_t stack = {};
        stack.ss_sp = memory, stack.ss_size = STACK_BYTES;
        has_stack = !sigaltstack(&stack, &previous);
        Lock held(catchers_lock);
        catchers++;
        for (HandledSignal& signal : fault_signals) install_fault_handler(signal);
    }

    ~OverflowCatcher() {
        // macOS checks the size even of a stack that is disabled.
        if (previous.ss_flags & SS_DISABLE) previous.ss_size = STACK_BYTES;
        if (has_stack) sigaltstack(&previous, nullptr);
        Lock held(catchers_lock);
        if (--catchers) return;
        for (HandledSignal& signal : fault_signals) remove_fault_handler(signal);
    }

  private:
    stack_t previous = {};
    bool has_stack;
};

}  // namespace
