// Takes an operating-system thread out of a kernel that will not end.
//
// A signal makes the thread jump back to where it began. Kernels own nothing, so nothing leaks.
#pragma once

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>

namespace {

// Where this thread goes if it is interrupted. Null while that would be unsafe.
thread_local jmp_buf* volatile way_out;

// Lives across whatever holds a lock, as `malloc` does.
struct Uninterrupted {
    jmp_buf* saved = way_out;

    Uninterrupted() {
        way_out = nullptr;
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
    }
    ~Uninterrupted() {
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
        way_out = saved;
    }
};

struct Locked : Uninterrupted {
    pthread_mutex_t& mutex;
    explicit Locked(pthread_mutex_t& mutex) : mutex(mutex) { pthread_mutex_lock(&mutex); }
    ~Locked() { pthread_mutex_unlock(&mutex); }
};

// Borrows a signal that is ignored by default, so one that comes late does no harm.
class Interrupter {
  public:
    Interrupter() {
        struct sigaction action = {};
        action.sa_flags = SA_RESTART;
        action.sa_handler = [](int) {
            if (jmp_buf* target = way_out) _longjmp(*target, 1);
        };
        sigaction(SIGURG, &action, &previous);
    }
    ~Interrupter() { sigaction(SIGURG, &previous, nullptr); }

    // It has no effect on a thread that is `Uninterrupted`, so it must be repeated.
    void interrupt(pthread_t thread) { pthread_kill(thread, SIGURG); }

  private:
    struct sigaction previous;
};

}  // namespace
