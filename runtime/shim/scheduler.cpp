// Runs a grid on the CPU. It is built once, apart from the kernels, which keeps their builds short.
//
// Workers, one to a core, take blocks in order. A block runs in rounds: every ready fiber runs
// until it waits or ends, and then the waits that are complete are released. A kernel that never
// waits has one fiber, which loops over the block's threads.
#ifdef __APPLE__
#define _XOPEN_SOURCE 700
#define _DARWIN_C_SOURCE
#endif
#undef _FORTIFY_SOURCE  // Its `longjmp` refuses to leave a fiber.

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "abi.h"
#include "fibers.h"
#include "interrupt.h"
#include "launch.h"
#include "overflow.h"
#include "stacks.h"

#define RS2CU_EXPORT extern "C" __attribute__((visibility("default")))

inline void* operator new(size_t, void* place) noexcept { return place; }

namespace {

using rs2cu_record::Header;

constexpr unsigned MAX_THREADS = 1024;
constexpr unsigned MAX_WORKERS = 512;
// A block that spins for this long, while no block starts, is assumed to wait for another block.
constexpr Size SPIN_NS = 2'000'000;
constexpr Size SPIN_AFTER_PANIC_NS = 200'000'000;
constexpr long WAIT_NS = 50'000'000;

// The stack that a fiber has for small frames and for recursion. One that is alone can afford more.
constexpr Size STACK_BYTES = 1 << 20, LONE_STACK_BYTES = 1 << 26;

struct Grid {
    Launch& launch;
    Size blocks, batch;
    Size next_block = 0;
    pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    Size failure_rank[3] = {};
    Size log_capacity = 0;
    unsigned helper_count = 0, helpers_done = 0;
    pthread_cond_t all_done = PTHREAD_COND_INITIALIZER;
    pthread_t helpers[MAX_WORKERS];

    Grid(Launch& launch, Size blocks, Size batch) : launch(launch), blocks(blocks), batch(batch) {}
    void add_worker();
    bool is_oversubscribed();
    void fail(Outcome outcome, const Size (&rank)[3], const Header& record);
    void append(const Header& record);
    bool has_failed() { return __atomic_load_n(&launch.outcome, __ATOMIC_RELAXED) != FINISHED; }
    bool is_cancelled() { return __atomic_load_n(&launch.cancelled, __ATOMIC_RELAXED); }
};

// Keeps the earliest failure of the lowest block, so that the report is deterministic.
void Grid::fail(Outcome outcome, const Size (&rank)[3], const Header& record) {
    Lock held(lock);
    unsigned i = 0;
    while (i < 2 && rank[i] == failure_rank[i]) i++;
    if (has_failed() && rank[i] >= failure_rank[i]) return;
    memcpy(failure_rank, rank, sizeof rank);
    free(launch.failure);
    launch.failure = static_cast<unsigned char*>(malloc(record.size));
    if (launch.failure) memcpy(launch.failure, &record, record.size);
    __atomic_store_n(&launch.outcome, launch.failure ? outcome : NO_MEMORY, __ATOMIC_RELAXED);
}

void Grid::append(const Header& record) {
    Lock held(lock);
    launch.log_wanted += record.size;
    if (launch.log_wanted > rs2cu_record::LOG_BYTES) return;
    if (launch.log_wanted > log_capacity) {
        void* grown = realloc(launch.log, 2 * launch.log_wanted);
        if (!grown) return;
        launch.log = static_cast<unsigned char*>(grown);
        log_capacity = 2 * launch.log_wanted;
    }
    memcpy(launch.log + launch.log_size, &record, record.size);
    launch.log_size += record.size;
}

// The state of spin detection for one fiber.
struct SpinDetector {
    const void* cell;
    Size count;
};

struct Worker;
thread_local Worker* this_worker;
pthread_mutex_t idle_lock = PTHREAD_MUTEX_INITIALIZER;
Worker* idle_workers;
const int idle_lock_hooks = hold_during_forks<idle_lock>();

// Runs one block at a time on one operating-system thread. It keeps its stacks between launches.
struct Worker final : FiberBlock {
    Worker* next_idle;
    Grid* job;
    Stacks many_stacks, one_stack;
    char signal_stack[OverflowCatcher::STACK_BYTES];
    unsigned char* record = nullptr;
    Size record_capacity = 0;

    Size block_number, round, polling_since, blocks_taken_then;
    unsigned count, live;
    bool polled;
    volatile bool has_overflowed = false;
    Fiber scheduler;
    Fiber* queue[MAX_THREADS + 2];
    Fiber fibers[MAX_THREADS];
    SpinDetector detectors[MAX_THREADS];
    Size exchanged[MAX_THREADS];

    Stacks& stacks() { return count == 1 ? one_stack : many_stacks; }

    void run_blocks(Grid& work) {
        const Launch& launch = work.launch;
        this_worker = this, job = &work;
        grid = launch.grid, size = launch.size, arguments = launch.arguments;
        count = launch.use_fibers ? size.x * size.y * size.z : 1;
        has_fibers = count == size.x * size.y * size.z, lane_values = exchanged;
        // Large frames get room in steps of half a stack, so most kernels share one mapping. The
        // odd page spreads the stacks over the sets of the TLB.
        static const Size page = sysconf(_SC_PAGESIZE), step = STACK_BYTES / 2;
        Size extra = (launch.frame_bytes + step * 3 / 4) / step * step;
        Size usual = count == 1 ? LONE_STACK_BYTES : STACK_BYTES;
        if (!stacks().reserve(count, usual + extra + page)) {
            block_number = round = 0, index = {};
            return fail(NO_MEMORY, {});
        }
        if (launch.recurses) {
            OverflowCatcher catcher(signal_stack);
            take_blocks_until_interrupted(work);
            stacks().drop_moving_guard();
        } else {
            take_blocks_until_interrupted(work);
        }
        if (has_overflowed) {
            has_overflowed = false;
            fail(STACK_OVERFLOW, current->thread);
            __atomic_store_n(&work.launch.cancelled, 1, __ATOMIC_RELAXED);
        }
        if (extra) stacks().release();
    }

    void take_blocks_until_interrupted(Grid& work) {
        jmp_buf interrupted;
        if (_setjmp(interrupted) == 0) interrupt_target = &interrupted, take_blocks(work);
        interrupt_target = nullptr;
    }

    __attribute__((noinline)) void take_blocks(Grid& work) {
        while (!work.is_cancelled()) {
            Size start = __atomic_fetch_add(&work.next_block, work.batch, __ATOMIC_RELAXED);
            if (start >= work.blocks) return;
            Size end = start + work.batch < work.blocks ? start + work.batch : work.blocks;
            index = unflatten(start, grid);
            for (block_number = start; block_number < end && !work.is_cancelled(); block_number++)
                run_block(), advance(index, grid);
        }
    }

    static Dim unflatten(Size number, Dim extent) {
        Size row = number / extent.x;
        return {unsigned(number % extent.x), unsigned(row % extent.y), unsigned(row / extent.y)};
    }

    // Steps to the next position. Returns false after the last one.
    static bool advance(Dim& at, Dim extent) {
        if (++at.x == extent.x) {
            at.x = 0;
            if (++at.y == extent.y) at.y = 0, at.z++;
        }
        return at.z < extent.z;
    }

    void start_fiber(unsigned number, Dim thread) {
        // Stacks that all began at the same offset would compete for one set of the cache.
        size_t stagger = number % 128 * 320;
        fibers[number].context.prepare(stacks().at(number), stacks().size - stagger, enter);
        fibers[number].thread = thread;
        fibers[number].state = READY, fibers[number].number = (unsigned short)number;
        detectors[number] = {};
    }

    static void enter() {
        Worker& self = *this_worker;
        self.first = self.current->thread;
        self.job->launch.run(&self);
        self.live--;
        self.suspend(DONE);
    }

    void run_block() {
        Dim thread = {};
        for (unsigned i = 0; i < count; i++, advance(thread, size)) start_fiber(i, thread);
        live = count, at_barrier = in_warp_wait = yes_votes = 0;
        // Code that depends on the order of threads is wrong on a GPU, so let it fail here too.
        bool backwards = job->launch.vary_order && block_number % 2;
        polling_since = 0;
        unsigned queued = 0;
        for (round = 0; live && !job->is_cancelled(); round++) {
            if (!queued && !(queued = fill_queue(backwards)))
                return fail(DEADLOCKED, first_waiting().thread);
            bool is_whole = queued == live;
            polled = false;
            if (!run_queue(queued)) return fail(NO_MEMORY, {});
            // If every fiber ran and reached the barrier, the same queue is used again.
            if (is_whole && queued == live && at_barrier == live) {
                count_votes();
                continue;
            }
            queued = 0;
            if (count == 1 && live && fibers[0].state == DONE) start_fiber(0, fibers[0].thread);
            if (in_warp_wait) release_warps();
            if (at_barrier && at_barrier == live) release_barrier();
            if (polled && !keep_polling()) return;
        }
    }

    // Runs each queued fiber once. If they may overflow and some lack a guard, they come back here
    // one at a time, for the guard to be moved. Returns false if that cannot be done.
    bool run_queue(unsigned queued) {
        if (!job->launch.recurses || stacks().has_guards(count)) return run_fibers(queue), true;
        for (unsigned i = 0; i < queued; i++) {
            if (!(NoInterrupts{}, stacks().move_guard_to(queue[i]->number))) return false;
            Fiber* alone[] = {queue[i], &scheduler, &scheduler};
            run_fibers(alone);
        }
        return true;
    }

    void run_fibers(Fiber** order) {
        current = &scheduler, upcoming = order;
        suspend(READY);
    }

    unsigned fill_queue(bool backwards) {
        unsigned queued = 0;
        for (unsigned i = 0; i < count; i++) {
            Fiber* fiber = &fibers[backwards ? count - 1 - i : i];
            if (fiber->state == READY) queue[queued++] = fiber;
        }
        queue[queued] = queue[queued + 1] = &scheduler;
        return queued;
    }

    // A block may spin on the work of a block that has no worker yet, so this adds a worker. It may
    // also spin on a thread that has panicked, so after a panic this gives up and returns false.
    bool keep_polling() {
        Size now = nanoseconds(), taken = __atomic_load_n(&job->next_block, __ATOMIC_RELAXED);
        if (!polling_since || (taken != blocks_taken_then && taken < job->blocks))
            polling_since = now, blocks_taken_then = taken;
        if (now - polling_since < SPIN_NS) return true;
        sched_yield();
        if (!job->has_failed()) {
            if (taken < job->blocks) job->add_worker();
            polling_since = now;
        } else if (now - polling_since > SPIN_AFTER_PANIC_NS) {
            __atomic_store_n(&job->next_block, job->blocks, __ATOMIC_RELAXED);
            return false;
        }
        return true;
    }

    Fiber& first_waiting() {
        Fiber* fiber = fibers;
        while (fiber->state == DONE) fiber++;
        return *fiber;
    }

    void count_votes() { votes = {at_barrier, yes_votes}, at_barrier = yes_votes = 0; }

    void release_barrier() {
        count_votes();
        for (unsigned i = 0; i < count; i++)
            if (fibers[i].state == AT_BARRIER) fibers[i].state = READY;
    }

    void release_warps() {
        for (unsigned base = 0; base < count; base += 32) {
            Fiber* warp = fibers + base;
            unsigned lanes = count - base < 32 ? count - base : 32, alive = 0, waiting = 0;
            for (unsigned lane = 0; lane < lanes; lane++) {
                alive |= unsigned(warp[lane].state != DONE) << lane;
                State state = warp[lane].state;
                waiting |= unsigned(state == AT_EXCHANGE || state == AT_CONVERGE) << lane;
            }
            while (waiting) {
                const Fiber& leader = warp[__builtin_ctz(waiting)];
                unsigned group = 0;
                for (unsigned lane = 0; lane < lanes; lane++) {
                    bool alike = warp[lane].state == leader.state && warp[lane].key == leader.key;
                    group |= unsigned(alike) << lane;
                }
                waiting &= ~group;
                if (leader.state == AT_CONVERGE || group == (leader.key & alive))
                    release_lanes(base, group);
            }
        }
    }

    // `exchanged` changes only between rounds, so no lane overwrites what another has yet to read.
    void release_lanes(unsigned base, unsigned group) {
        for (unsigned rest = group; rest; rest &= rest - 1, in_warp_wait--) {
            unsigned number = base + __builtin_ctz(rest);
            exchanged[number] = fibers[number].value;
            fibers[number].key = group;
            fibers[number].state = READY;
        }
    }

    Votes barrier(bool vote) override { return wait_for_block(vote); }
    LaneValues exchange(unsigned mask, Size value) override { return wait_for_lanes(mask, value); }

    unsigned converge(unsigned place) override {
        if (!has_fibers) fail_wait();
        return wait_in_warp(AT_CONVERGE, place);
    }

    void fail_wait() override { fail_thread(has_fibers ? BAD_MASK : NO_FIBERS, current->thread); }

    void yield() override { suspend(READY); }

    // A thread that spins comes back to the same cell, and one that scans an array does not.
    // This is Brent's cycle detection, which remembers the cell at each power of two.
    void spin(const void* cell) override {
        SpinDetector& last = detectors[current->number];
        polled |= cell == last.cell;
        Size count = ++last.count;
        if ((count & (count - 1)) == 0) last.cell = cell;
        suspend(READY);
    }

    Size nanoseconds() override {
        timespec now;
        clock_gettime(CLOCK_MONOTONIC, &now);
        return Size(now.tv_sec) * 1'000'000'000 + now.tv_nsec;
    }

    unsigned char* scratch(Size wanted) override {
        if (wanted > record_capacity) {
            NoInterrupts{}, record = static_cast<unsigned char*>((free(record), malloc(wanted)));
            record_capacity = record ? wanted : 0;
            if (!record) fail_thread(NO_MEMORY, current->thread);
        }
        return record;
    }

    void print() override { job->append(*reinterpret_cast<Header*>(record)); }

    void panic() override {
        const Header& header = *reinterpret_cast<Header*>(record);
        fail(PANICKED, header, {header.thread[0], header.thread[1], header.thread[2]});
        exit_thread({header.thread[0], header.thread[1], header.thread[2]});
    }

    void trap(Dim thread) override { fail_thread(TRAPPED, thread); }

    void fail_thread(Outcome outcome, Dim thread) {
        fail(outcome, thread);
        exit_thread(thread);
    }

    void fail(Outcome outcome, Dim at) {
        fail(outcome, {0, sizeof(Header), {index.x, index.y, index.z}, {at.x, at.y, at.z}}, at);
    }

    void fail(Outcome outcome, const Header& header, Dim at) {
        job->fail(outcome, {block_number, round, (at.z * size.y + at.y) * size.x + at.x}, header);
    }

    // Ends a thread from deep inside the kernel. If the threads run in a loop, it goes on with the
    // next one, on a fiber that `run_block` starts afresh.
    void exit_thread(Dim thread) {
        if (!job->launch.use_fibers && advance(thread, size)) {
            current->thread = thread;
        } else {
            live--;
        }
        suspend(DONE);
    }
};

void check_overflow(const void* address) {
    jmp_buf* target = interrupt_target;
    if (!target || !this_worker->stacks().is_guard(address)) return;
    this_worker->has_overflowed = true;
    _longjmp(*target, 1);
}

void* work(void* shared) {
    Grid& grid = *static_cast<Grid*>(shared);
    Worker* worker;
    {
        Lock held(idle_lock);
        if ((worker = idle_workers)) idle_workers = worker->next_idle;
    }
    if (!worker) {
        void* memory = malloc(sizeof(Worker));
        if (!memory) {
            grid.fail(NO_MEMORY, {}, {0, sizeof(Header), {}, {}});
            return nullptr;
        }
        worker = new (memory) Worker;
    }
    worker->run_blocks(grid);
    if (grid.is_oversubscribed()) worker->many_stacks.release(), worker->one_stack.release();
    Lock held(idle_lock);
    worker->next_idle = idle_workers, idle_workers = worker;
    return nullptr;
}

void* helper_main(void* shared) {
    Grid& grid = *static_cast<Grid*>(shared);
    work(shared);
    Lock held(grid.lock);
    if (++grid.helpers_done == grid.helper_count) pthread_cond_signal(&grid.all_done);
    return nullptr;
}

void Grid::add_worker() {
    Lock held(lock);
    if (helper_count == MAX_WORKERS) return;
    if (!pthread_create(&helpers[helper_count], nullptr, helper_main, this)) helper_count++;
}

// Returns whether the launch needed more workers than there are cores. Those keep no stacks.
bool Grid::is_oversubscribed() {
    Lock held(lock);
    return helper_count + !launch.in_background > launch.workers;
}

}  // namespace

// Waits for a short while at most, and clears `running` if the launch is over.
RS2CU_EXPORT void rs2cu_wait(Launch* launch) {
    Grid& grid = *launch->running;
    timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += WAIT_NS;
    until.tv_sec += until.tv_nsec / 1'000'000'000, until.tv_nsec %= 1'000'000'000;
    {
        Lock held(grid.lock);
        while (grid.helpers_done < grid.helper_count)
            if (pthread_cond_timedwait(&grid.all_done, &grid.lock, &until)) return;
    }
    for (unsigned i = 0; i < grid.helper_count; i++) pthread_join(grid.helpers[i], nullptr);
    pthread_cond_destroy(&grid.all_done);
    free(&grid);
    launch->running = nullptr;
}

// Starts a launch. With `in_background` the caller runs no blocks, and so is free to cancel it.
RS2CU_EXPORT void rs2cu_launch(Launch* launch) {
    Size blocks = Size(launch->grid.x) * launch->grid.y * launch->grid.z;
    // A block that waits for a later one must not hold that one back in its own batch.
    Size batch = launch->use_fibers ? 1 : blocks / (launch->workers * 64) + 1;
    void* memory = malloc(sizeof(Grid));
    if (!memory) return void(launch->outcome = NO_MEMORY);
    Grid& grid = *(launch->running = new (memory) Grid(*launch, blocks, batch));
    for (Size i = !launch->in_background; i < launch->workers && i < blocks; i++) grid.add_worker();
    if (!launch->in_background || !(Lock{grid.lock}, grid.helper_count)) work(&grid);
    rs2cu_wait(launch);
}

// Cancels a launch. A worker that does not stop between rounds is interrupted by a signal.
RS2CU_EXPORT void rs2cu_cancel(Launch* launch) {
    if (!launch->running) return;
    __atomic_store_n(&launch->cancelled, 1, __ATOMIC_RELAXED);
    rs2cu_wait(launch);
    for (Interrupter interrupter; Grid* grid = launch->running; rs2cu_wait(launch)) {
        Lock held(grid->lock);
        for (unsigned i = 0; i < grid->helper_count; i++) interrupter.interrupt(grid->helpers[i]);
    }
}

RS2CU_EXPORT void rs2cu_free(void* memory) { free(memory); }
