#include "collector/heap/glibc.h"

enum { CHECKED_CHUNKS = 32 };

typedef enum { STEP_BAD, STEP_LIVE, STEP_FREE, STEP_LAST } Step;

typedef struct {
    uintptr_t chunk;
    uintptr_t head; /* Its size and flags. */
    uintptr_t limit;
} Cursor;

/* Says what the cursor's chunk is, and moves past it unless it is bad. */
static inline Step take_step(const MtGlibc *glibc, Cursor *cursor)
{
    MtHeapWalk *walk = glibc->walk;
    const uintptr_t header_bytes = 2 * (uintptr_t)walk->word_bytes;
    const uintptr_t size = cursor->head & ~(uintptr_t)MT_GLIBC_FLAGS;
    const uintptr_t room = cursor->limit - cursor->chunk;
    /* In a process that runs, the top has moved since the arena was read. */
    bool is_top = cursor->chunk == glibc->top ||
                  (walk->manner == MT_WALK_RUNNING && cursor->chunk < glibc->top_end &&
                   size >= glibc->top_end - cursor->chunk && glibc->top_end <= cursor->limit &&
                   (cursor->chunk + size) % walk->page_bytes == 0);
    if (is_top) {
        cursor->chunk = glibc->top_end;
        return STEP_LAST;
    }
    if (room < header_bytes || size > room - header_bytes || size < header_bytes ||
        size & (header_bytes - 1) || cursor->head & MT_GLIBC_IS_MAPPED)
        return STEP_BAD;
    const MtChunkHeader next = mt_heap_header(walk, cursor->chunk + size);
    /* The main arena ends a run with two chunks that have only a header, and the others with a
     * small one and an empty one. */
    if (next.size == MT_GLIBC_PREVIOUS_IN_USE ? size <= 2 * (uintptr_t)walk->grain_bytes
                                              : size == header_bytes) {
        if (next.size != MT_GLIBC_PREVIOUS_IN_USE &&
            next.size != (header_bytes | MT_GLIBC_PREVIOUS_IN_USE))
            return STEP_BAD;
        cursor->chunk += size + header_bytes;
        return STEP_LAST;
    }
    bool is_live = next.size & MT_GLIBC_PREVIOUS_IN_USE;
    bool is_main = glibc->arena == walk->state;
    bool is_sound = is_live ? !(cursor->head & MT_GLIBC_NOT_MAIN) == is_main : next.before == size;
    if (size & (walk->grain_bytes - 1) || !is_sound)
        return STEP_BAD;
    cursor->chunk += size;
    cursor->head = next.size;
    return is_live ? STEP_LIVE : STEP_FREE;
}

static Cursor start_at(const MtGlibc *glibc, uintptr_t chunk, uintptr_t limit)
{
    return (Cursor){ chunk, mt_heap_word(glibc->walk, chunk, 1), limit };
}

bool mt_glibc_starts_run(MtGlibc *glibc, uintptr_t chunk, uintptr_t limit)
{
    Cursor cursor = start_at(glibc, chunk, limit);
    if (chunk >= limit || !(cursor.head & MT_GLIBC_PREVIOUS_IN_USE))
        return false;
    for (unsigned i = 0; i < CHECKED_CHUNKS; i++) {
        Step step = take_step(glibc, &cursor);
        if (step == STEP_BAD || step == STEP_LAST)
            return step == STEP_LAST && (i || chunk == glibc->top);
    }
    return true;
}

uintptr_t mt_glibc_find_run(MtGlibc *glibc, uintptr_t address, uintptr_t limit)
{
    MtHeapWalk *walk = glibc->walk;
    for (uintptr_t chunk = mt_glibc_align(walk, address); chunk < limit && !walk->has_stopped;
         chunk += walk->grain_bytes) {
        if (!walk->is_blank(walk->context, chunk + walk->word_bytes) &&
            mt_glibc_starts_run(glibc, chunk, limit))
            return chunk;
    }
    return 0;
}

static void visit_chunk(MtGlibc *glibc, uintptr_t chunk, size_t size)
{
    MtHeapWalk *walk = glibc->walk;
    const uintptr_t block = chunk + 2 * (uintptr_t)walk->word_bytes;
    /* A block may use the first word of the next chunk. */
    walk->visit(walk->context, block, size - walk->word_bytes, false);
    if (!mt_glibc_may_be_cache(walk, block, size))
        return;
    uintptr_t *cache = mt_array_push(&glibc->caches);
    if (cache)
        *cache = block;
    walk->has_stopped |= !cache;
}

uintptr_t mt_glibc_visit_run(MtGlibc *glibc, uintptr_t chunk, uintptr_t limit)
{
    MtHeapWalk *walk = glibc->walk;
    const uintptr_t start = chunk;
    Cursor cursor = start_at(glibc, chunk, limit);
    for (Step step; chunk < limit && (step = take_step(glibc, &cursor)) != STEP_LAST;
         chunk = cursor.chunk) {
        if (step == STEP_LIVE)
            visit_chunk(glibc, chunk, cursor.chunk - chunk);
        if (step != STEP_BAD)
            continue;
        if (walk->manner != MT_WALK_RUNNING)
            return 0;
        uintptr_t next = mt_glibc_find_run(glibc, chunk + 1, limit);
        cursor = start_at(glibc, next ? next : limit, limit);
    }
    mt_heap_claim(walk, start, cursor.chunk);
    return cursor.chunk;
}
