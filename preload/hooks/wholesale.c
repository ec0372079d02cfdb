#include "preload/hooks/wholesale.h"

#include "common/format.h"
#include "preload/base/arena.h"
#include "preload/base/send.h"

#include <string.h>

enum {
    /* jemalloc gives memory to an arena in pages of at least this size. The flags hold the arena's
     * index plus one in their top 12 bits, so it fits beside a page's address. */
    PAGE_BYTES = 4096,
    ARENA_SHIFT = 20,
    PAGE_SLOTS = 1 << 16,
    MAX_PROBES = 16,
    MAX_MIB_LENGTH = 3,
};

/* The start of mi_heap_area_t. */
typedef struct {
    void *blocks;
    size_t reserved_bytes;
} Area;

typedef bool Visitor(const void *heap, const Area *area, void *block, size_t size, void *data);

static struct {
    bool (*visit_heap)(const void *heap, bool visits_blocks, Visitor *visitor, void *data);
    int (*name_to_mib)(const char *name, size_t *mib, size_t *length);
    /* A hash table of the pages on which a block of a named arena has started. */
    _Atomic uintptr_t *_Atomic pages;
    _Atomic bool misses_pages;
} wholesale;

void mt_wholesale_find_functions(const MtSymbols *symbols)
{
    void *function = mt_symbols_resolve(symbols, "mi_heap_visit_blocks");
    if (function)
        wholesale.visit_heap = function;
    if ((function = mt_symbols_resolve(symbols, "mallctlnametomib")) ||
        (function = mt_symbols_resolve(symbols, "je_mallctlnametomib")))
        wholesale.name_to_mib = function;
}

static void free_range(uintptr_t start, size_t size)
{
    if (!mt_send(MT_MESSAGE_FREE_RANGE, 0, 0, 0, start, size))
        mt_send_count_lost();
}

/* Blocks are gone that the collector still holds, just as when their frees are lost. */
static void lose_track(void)
{
    mt_send_count_lost();
    mt_send(MT_MESSAGE_ALLOCATOR, 0, 0, MT_PROCESS_FLAG_UNSEEN_BLOCKS, 0, 0);
}

static bool free_area(const void *heap, const Area *area, void *block, size_t size, void *data)
{
    (void)heap, (void)block, (void)size, (void)data;
    free_range((uintptr_t)area->blocks, area->reserved_bytes);
    return true;
}

void mt_wholesale_before_heap_destroy(void *heap)
{
    if (wholesale.visit_heap)
        wholesale.visit_heap(heap, false, free_area, NULL);
    else
        lose_track();
}

void mt_wholesale_note_block(const void *block, int flags)
{
    uintptr_t arena = (unsigned)flags >> ARENA_SHIFT;
    if (!arena)
        return;
    _Atomic uintptr_t *pages = wholesale.pages;
    if (!pages) {
        _Atomic uintptr_t *fresh = mt_arena_take(PAGE_SLOTS * sizeof *fresh);
        if (atomic_compare_exchange_strong(&wholesale.pages, &pages, fresh))
            pages = fresh;
    }
    uintptr_t number = (uintptr_t)block / PAGE_BYTES;
    uintptr_t entry = number * PAGE_BYTES + arena;
    uint32_t hash = (uint32_t)number * 0x9e3779b1U >> 16;
    for (unsigned probe = 0; pages && probe < MAX_PROBES; probe++) {
        _Atomic uintptr_t *slot = &pages[(hash + probe) % PAGE_SLOTS];
        uintptr_t seen = atomic_load_explicit(slot, memory_order_relaxed);
        if (seen == entry || ((!seen || seen / PAGE_BYTES == number) &&
                              atomic_compare_exchange_strong(slot, &seen, entry)))
            return;
    }
    wholesale.misses_pages = true;
}

static void free_arena(size_t index)
{
    _Atomic uintptr_t *pages = wholesale.pages;
    for (unsigned i = 0; pages && i < PAGE_SLOTS; i++) {
        uintptr_t entry = atomic_load_explicit(&pages[i], memory_order_relaxed);
        if (entry % PAGE_BYTES == index + 1 && atomic_compare_exchange_strong(&pages[i], &entry, 0))
            free_range(entry - entry % PAGE_BYTES, PAGE_BYTES);
    }
    if (wholesale.misses_pages)
        lose_track();
}

/* Whether the first and last parts of `mib` are those of `name`. */
static bool is_control(const size_t *mib, size_t length, const char *name)
{
    size_t known[MAX_MIB_LENGTH];
    size_t known_length = MAX_MIB_LENGTH;
    return wholesale.name_to_mib(name, known, &known_length) == 0 && known_length == length &&
           known[0] == mib[0] && known[length - 1] == mib[length - 1];
}

void mt_wholesale_after_control_by_mib(const size_t *mib, size_t length, bool writes)
{
    if (!wholesale.name_to_mib)
        return;
    /* From now on even malloc may take from an arena that can be reset. */
    if (writes && length == 2 && is_control(mib, length, "thread.arena"))
        wholesale.misses_pages = true;
    if (length == 3 &&
        (is_control(mib, length, "arena.0.reset") || is_control(mib, length, "arena.0.destroy")))
        free_arena(mib[1]);
}

void mt_wholesale_after_control(const char *name, bool writes)
{
    size_t mib[MAX_MIB_LENGTH];
    size_t length = MAX_MIB_LENGTH;
    if (wholesale.name_to_mib && strstr(name, "arena") &&
        wholesale.name_to_mib(name, mib, &length) == 0)
        mt_wholesale_after_control_by_mib(mib, length, writes);
}
