#include "preload/base/arena.h"

#include "preload/base/landmarks.h"
#include "preload/base/system.h"

#include <stdalign.h>

enum { BLOCK_BYTES = 256 << 10, ALIGNMENT = 16 };

typedef struct {
    _Atomic size_t used;
    size_t size;
    alignas(64) uint8_t bytes[];
} Block;

static Block *_Atomic current;

static void *take_from(Block *block, size_t size)
{
    size_t used = atomic_load_explicit(&block->used, memory_order_relaxed);
    do {
        if (size > block->size - used)
            return NULL;
    } while (!atomic_compare_exchange_weak(&block->used, &used, used + size));
    return &block->bytes[used];
}

static void *map_own(size_t size)
{
    void *memory = mt_map(NULL, size, -1);
    if (memory)
        mt_landmarks_add_own(memory, size);
    return memory;
}

bool mt_arena_reserve(size_t size)
{
    Block *block = map_own(size);
    if (!block)
        return false;
    block->size = size - sizeof *block;
    atomic_store(&current, block);
    return true;
}

void *mt_arena_take(size_t size)
{
    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    for (;;) {
        Block *block = atomic_load(&current);
        void *memory = block ? take_from(block, size) : NULL;
        if (memory)
            return memory;
        if (size > BLOCK_BYTES / 4)
            return map_own(size);
        if (!mt_arena_reserve(BLOCK_BYTES))
            return NULL;
    }
}
