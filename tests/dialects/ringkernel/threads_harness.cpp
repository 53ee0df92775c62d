// Runs four copies of one ring kernel on real threads, for ThreadSanitizer. Two feed a third, which
// feeds the last. With an argument, releases are weakened, which must show up as a race.
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

constexpr unsigned THREADS = 2, CAPACITY = 16, STRIDE = 320, ACTORS = 4;
constexpr unsigned long long EACH = 500;
static bool weakened;

#define __atomic_store_n(cell, value, order)                    \
    (weakened ? __atomic_store_n(cell, value, __ATOMIC_RELAXED) \
              : __atomic_store_n(cell, value, order))

#define RS2CU_CPU 1
#define __device__
#define __global__
#define __shared__ static
#define __noinline__
#define __launch_bounds__(threads)
#define __NV_ATOMIC_RELAXED __ATOMIC_RELAXED
#define __nv_atomic_store_n __atomic_store_n

struct Dim {
    unsigned x, y, z;
};
static thread_local Dim threadIdx;
constexpr Dim blockIdx = {0, 0, 0}, blockDim = {THREADS, 1, 1};

struct Block {
    pthread_barrier_t barrier;
    bool votes[THREADS];
};
static thread_local Block* block;

static unsigned __syncthreads_count(bool vote) {
    block->votes[threadIdx.x] = vote;
    pthread_barrier_wait(&block->barrier);
    unsigned count = 0;
    for (bool each : block->votes) count += each;
    pthread_barrier_wait(&block->barrier);
    return count;
}

// ThreadSanitizer knows no fences, so the locks' atomics stand for the fences beside them.
static void __threadfence() {}
static void __threadfence_block() {}
static unsigned atomicExch(unsigned* cell, unsigned value) {
    return __atomic_exchange_n(cell, value, __ATOMIC_RELEASE);
}
static unsigned atomicCAS(unsigned* cell, unsigned expected, unsigned value) {
    __atomic_compare_exchange_n(cell, &expected, value, false, __ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE);
    return expected;
}
#define atomicExch_block atomicExch
#define atomicCAS_block atomicCAS

template <class T> T min(T a, T b) { return a < b ? a : b; }
static void __nanosleep(unsigned) { sched_yield(); }
static void __trap() { abort(); }
static long long clock64() { return 0; }
namespace rs2cu_cpu {
static void step() {}
}  // namespace rs2cu_cpu

#define ring_kernel_stage stage_0
namespace a {
#include "kernel.cu"
}
#undef ring_kernel_stage
#define ring_kernel_stage stage_1
namespace b {
#include "kernel.cu"
}
#undef ring_kernel_stage
#define ring_kernel_stage stage_2
namespace c {
#include "kernel.cu"
}
#undef ring_kernel_stage
#define ring_kernel_stage stage_3
namespace d {
#include "kernel.cu"
}

struct Actor {
    a::ControlBlock control;
    a::K2KRoutingTable routes;
    a::K2KInboxHeader inbox;
    unsigned char inbox_slots[CAPACITY * STRIDE];
    unsigned char input[CAPACITY * STRIDE], output[CAPACITY * STRIDE];
    unsigned long long position;
    Block block;
};
static Actor actors[ACTORS];

static void* run(void* number) {
    typedef void (*Kernel)(void*, void*, void*, void*, void*, void*, void*);
    const Kernel kernels[] = {Kernel(a::stage_0), Kernel(b::stage_1),
                              Kernel(c::stage_2), Kernel(d::stage_3)};
    size_t index = size_t(number) / THREADS;
    Actor& it = actors[index];
    threadIdx.x = size_t(number) % THREADS, block = &it.block;
    kernels[index](&it.control, it.input, it.output, &it.routes, &it.inbox, nullptr, &it.position);
    return nullptr;
}

static void connect(Actor& from, Actor& to) {
    auto inbox = (unsigned long long)&to.inbox;
    to.position = from.position + 1;
    auto id = to.position + 1;
    from.routes.routes[0] = {id, inbox, inbox, inbox + 8, CAPACITY, CAPACITY - 1, STRIDE};
    from.routes.num_routes = 1;
}

static void offer(Actor& to, unsigned long long parity) {
    unsigned long long head = to.control.input_head;
    if (head == EACH || head - a::rs::load_acquire(&to.control.input_tail) == CAPACITY) return;
    unsigned char* slot = to.input + head % CAPACITY * STRIDE;
    a::MessageHeader header = {0x52494E474B45524E, 1};
    header.payload_size = sizeof(a::Parcel);
    *(a::MessageHeader*)slot = header;
    *(a::Parcel*)(slot + 256) = {2 * head + parity};
    a::rs::store_release(&to.control.input_head, head + 1);
}

int main(int argc, char**) {
    weakened = argc > 1;
    connect(actors[0], actors[2]), connect(actors[1], actors[2]), connect(actors[2], actors[3]);
    for (Actor& each : actors) {
        each.control.is_active = 1;
        each.inbox = {0, 0, CAPACITY, CAPACITY - 1, STRIDE};
        pthread_barrier_init(&each.block.barrier, nullptr, THREADS);
    }
    pthread_t threads[ACTORS * THREADS];
    for (size_t i = 0; i < ACTORS * THREADS; i++)
        pthread_create(&threads[i], nullptr, run, (void*)i);

    Actor& last = actors[3];
    unsigned long long next[2] = {0, 1};
    for (unsigned long long tail = 0; tail < 2 * EACH; usleep(10)) {
        offer(actors[0], 0), offer(actors[1], 1);
        while (tail != a::rs::load_acquire(&last.control.output_head)) {
            auto number = ((a::Parcel*)(last.output + tail % CAPACITY * STRIDE + 256))->number;
            if (number != next[number % 2]) abort();
            next[number % 2] += 2;
            a::rs::store_release(&last.control.output_tail, ++tail);
        }
    }
    for (Actor& each : actors) a::rs::store_release(&each.control.should_terminate, 1);
    for (pthread_t thread : threads) pthread_join(thread, nullptr);
    printf("%llu in order\n", last.control.messages_processed);
}
