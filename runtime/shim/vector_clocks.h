// Vector clocks with an entry for every thread of a grid.
//
// Each is a persistent trie with reference-counted nodes, so a copy is free and a join visits only
// the nodes that differ. Nothing here is thread-safe.
#pragma once

#include <stdlib.h>
#include <string.h>

#include "sanitizer_abi.h"

namespace rs2cu_sanitizer {

// Set when an allocation fails. What was found after that cannot be trusted.
inline bool out_of_memory;

template <class T> T* allocate(Size count) {
    T* memory = static_cast<T*>(calloc(count ? count : 1, sizeof(T)));
    out_of_memory |= !memory;
    return memory;
}

// All zero bytes are a valid, empty clock.
class Clock {
  public:
    Clock() = default;
    Clock(const Clock& other) : root(retain(other.root)) {}
    ~Clock() { release(root); }
    Clock& operator=(const Clock& other) { return reset(retain(other.root)); }

    static inline thread_local Size work;  // The nodes that this thread's joins have visited.

    bool is_empty() const { return !root; }

    unsigned operator[](Size key) const {
        const Node* node = root;
        if (node && key >> node->shift >= WIDTH) return 0;
        while (node && node->shift) node = node->children[digit(key, node->shift)];
        return node ? node->times[digit(key, 0)] : 0;
    }

    // Clocks that are ever joined must have the same `key_bits`.
    void raise(Size key, unsigned time, unsigned key_bits) {
        if (time > (*this)[key]) reset(with(root, (key_bits - 1) / BITS * BITS, key, time));
    }

    void join(const Clock& other) {
        if (other.root && other.root != root) reset(joined(root, other.root));
    }

  private:
    static constexpr unsigned BITS = 4, WIDTH = 1 << BITS;

    struct Node {
        unsigned references, shift;
        union {
            Node* children[WIDTH];
            unsigned times[WIDTH];
        };
    };

    Node* root = nullptr;

    static unsigned digit(Size key, unsigned shift) { return key >> shift & (WIDTH - 1); }

    Clock& reset(Node* held) {
        release(root);
        root = held;
        return *this;
    }

    static Node* retain(Node* node) {
        if (node) node->references++;
        return node;
    }

    static void release(Node* node) {
        if (!node || --node->references) return;
        release_children(*node);
        free(node);
    }

    static void release_children(Node& node) {
        for (unsigned i = 0; node.shift && i < WIDTH; i++) release(node.children[i]);
    }

    static Node* new_node(Node& value) {
        Node* node = allocate<Node>(1);
        if (node) *node = value, node->references = 1;
        return node;
    }

    static Node* with(Node* old, unsigned shift, Size key, unsigned time) {
        Node node = old ? *old : Node{0, shift, {}};
        unsigned at = digit(key, shift);
        for (unsigned i = 0; shift && i < WIDTH; i++) {
            Node*& child = node.children[i];
            child = i == at ? with(child, shift - BITS, key, time) : retain(child);
        }
        if (!shift) node.times[at] = time;
        return new_node(node);
    }

    static Node* joined(Node* a, Node* b) {
        if (!a || !b || a == b) return retain(a ? a : b);
        work++;
        Node node = {0, a->shift, {}};
        for (unsigned i = 0; i < WIDTH; i++) {
            if (node.shift) {
                node.children[i] = joined(a->children[i], b->children[i]);
            } else {
                node.times[i] = a->times[i] > b->times[i] ? a->times[i] : b->times[i];
            }
        }
        // Always trying the lower address first makes equal parts become the same part.
        Node* const sides[] = {a < b ? a : b, a < b ? b : a};
        for (Node* side : sides)
            if (!memcmp(side->children, node.children, sizeof node.children))
                return release_children(node), retain(side);
        return new_node(node);
    }
};

// The release clock of each atomic cell, in a hash table keyed by its address, which is never 0.
//
// With many cells that many threads release to, the joins would take quadratic time. The cells are
// then merged into one, which can hide a race but never invent one.
class ReleaseClocks {
  public:
    ~ReleaseClocks() { clear(); }

    void publish(Size cell, const Clock& clock) {
        if (is_merged) return all.join(clock);
        if (clock.is_empty() || (2 * count >= capacity && !grow())) return;
        Entry& entry = find(cell);
        count += !entry.cell;
        entry.cell = cell;
        entry.clock.join(clock);
    }

    // Credits one release and debits this thread's joins. The cells merge if the budget runs out.
    void charge() {
        budget += WORK_PER_RELEASE - (long long)Clock::work;
        Clock::work = 0;
        if (budget < 0 && !is_merged) merge();
    }

    void observe(Size cell, Clock& into) {
        into.join(count ? find(cell).clock : all);
    }

    void clear() {
        for (Size i = 0; i < capacity; i++) entries[i].~Entry();
        free(entries);
        entries = nullptr, count = capacity = 0;
        is_merged = false, all = {}, budget = FIRST_BUDGET;
    }

  private:
    struct Entry {
        Size cell;
        Clock clock;
    };

    Entry* entries = nullptr;
    Size count = 0, capacity = 0;
    static constexpr long long FIRST_BUDGET = 1 << 20, WORK_PER_RELEASE = 64;
    long long budget = FIRST_BUDGET;
    bool is_merged = false;
    Clock all;

    void merge() {
        Clock merged;
        for (Size i = 0; i < capacity; i++) merged.join(entries[i].clock);
        clear();
        is_merged = true, all = merged;
    }

    Entry& find(Size cell) {
        Size at = cell * 0x9E3779B97F4A7C15 >> 24;
        while (entries[at % capacity].cell && entries[at % capacity].cell != cell) at++;
        return entries[at % capacity];
    }

    bool grow() {
        Entry *old = entries, *fresh = allocate<Entry>(2 * capacity + 16);
        if (!fresh) return false;
        Size old_capacity = capacity;
        entries = fresh, capacity = 2 * capacity + 16;
        for (Size i = 0; i < old_capacity; i++) {
            if (old[i].cell) find(old[i].cell) = old[i];
            old[i].~Entry();
        }
        free(old);
        return true;
    }
};

}  // namespace rs2cu_sanitizer
