// Stacks for fibers. They are only address space until they are touched.
#pragma once

#include <stddef.h>
#include <sys/mman.h>

class Stacks {
  public:
    size_t size = 0;

    char* at(unsigned number) { return memory + number * size; }

    bool is_guard(const void* address) const {
        size_t offset = size_t(address) - size_t(memory);
        return offset < count * size && offset % size < GUARD_BYTES;
    }

    bool has_guards(unsigned wanted) const { return wanted <= guards; }

    // The stacks beyond the limit on guards share one. Returns false if it cannot be set.
    bool move_guard_to(unsigned number) {
        if (number < guards) return true;
        drop_moving_guard();
        return !mprotect(moving_guard = at(number), GUARD_BYTES, PROT_NONE);
    }

    void drop_moving_guard() {
        if (moving_guard) mprotect(moving_guard, GUARD_BYTES, PROT_READ | PROT_WRITE);
        moving_guard = nullptr;
    }

    // Maps `wanted` stacks, each above a guard region. Returns false if memory has run out.
    bool reserve(unsigned wanted, size_t bytes) {
        if (wanted <= count && bytes <= size) return true;
        release();
        size = bytes;
        int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
        void* mapped = mmap(nullptr, wanted * size, PROT_READ | PROT_WRITE, flags, -1, 0);
        if (mapped == MAP_FAILED) return false;
#ifdef MADV_NOHUGEPAGE
        madvise(mapped, wanted * size, MADV_NOHUGEPAGE);
#endif
        memory = static_cast<char*>(mapped), count = wanted;
        while (guards < count && __atomic_load_n(&all_guards, __ATOMIC_RELAXED) < MAX_GUARDS) {
            if (mprotect(at(guards), GUARD_BYTES, PROT_NONE)) break;
            guards++, __atomic_fetch_add(&all_guards, 1, __ATOMIC_RELAXED);
        }
        return true;
    }

    void release() {
        if (memory) munmap(memory, count * size);
        __atomic_fetch_sub(&all_guards, guards, __ATOMIC_RELAXED);
        memory = nullptr, count = guards = 0;
    }

  private:
    static constexpr size_t GUARD_BYTES = 1 << 16;
    // Each guard costs two of the process's 65,530 mappings.
    static constexpr unsigned MAX_GUARDS = 8192;
    static inline unsigned all_guards = 0;

    char *memory = nullptr, *moving_guard = nullptr;
    unsigned count = 0, guards = 0;
};
