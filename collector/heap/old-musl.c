/* musl's allocator up to 1.2.0. A chunk's size is both in its own header and in the next, with 1
 * added while it is in use. A run of chunks has a 1 alone at each end. No list of the runs is kept,
 * so they are found by their first headers. */
#include "collector/heap/steps.h"

enum { IN_USE = 1, CHECKED_CHUNKS = 8 };

static uintptr_t header_bytes(const MtHeapWalk *walk)
{
    return 2 * (uintptr_t)walk->word_bytes;
}

/* Returns the chunk after this one, or 0 if their headers disagree. */
static uintptr_t find_next(MtHeapWalk *walk, uintptr_t chunk, uintptr_t limit)
{
    const uintptr_t head = mt_heap_word(walk, chunk, 1);
    const uintptr_t size = head & ~(uintptr_t)IN_USE;
    return size && size % walk->grain_bytes == 0 && chunk < limit && size < limit - chunk &&
                   mt_heap_word(walk, chunk + size, 0) == head
               ? chunk + size
               : 0;
}

static bool ends_run(MtHeapWalk *walk, uintptr_t chunk)
{
    return mt_heap_word(walk, chunk, 1) == IN_USE;
}

static bool leads_on(MtHeapWalk *walk, uintptr_t chunk, uintptr_t limit)
{
    for (unsigned i = 0; i < CHECKED_CHUNKS; i++) {
        if (!(chunk = find_next(walk, chunk, limit)) || ends_run(walk, chunk))
            break;
    }
    return chunk;
}

static uintptr_t find_first_chunk(const MtHeapWalk *walk, uintptr_t start)
{
    return mt_round_up(start + header_bytes(walk), walk->grain_bytes) - header_bytes(walk);
}

/* One whose first chunk is being changed must be taken as torn, and not be missed. */
static bool starts_run(MtHeapWalk *walk, uintptr_t start, uintptr_t limit)
{
    const uintptr_t chunk = find_first_chunk(walk, start);
    const MtChunkHeader header = mt_heap_header(walk, chunk);
    const uintptr_t size = header.size & ~(uintptr_t)IN_USE;
    return header.before == IN_USE && size && size % walk->grain_bytes == 0 && chunk < limit &&
           size < limit - chunk &&
           (start == walk->break_start || leads_on(walk, chunk + size, limit) ||
            find_next(walk, chunk, limit));
}

static bool visit_run(MtHeapWalk *walk, uintptr_t start, uintptr_t limit)
{
    uintptr_t chunk = find_first_chunk(walk, start);
    while (chunk < limit && !ends_run(walk, chunk)) {
        uintptr_t next = find_next(walk, chunk, limit);
        if (next && mt_heap_word(walk, chunk, 1) & IN_USE)
            walk->visit(walk->context, chunk + header_bytes(walk),
                        next - chunk - header_bytes(walk), false);
        if (!next && walk->manner != MT_WALK_RUNNING)
            return false;
        while (!next && !walk->has_stopped && (chunk += walk->grain_bytes) < limit)
            next = leads_on(walk, chunk, limit) ? chunk : 0;
        chunk = next ? next : limit;
    }
    mt_heap_claim(walk, start, chunk < limit ? chunk + header_bytes(walk) : limit);
    return true;
}

static bool find(MtHeapWalk *walk)
{
    walk->grain_bytes = 4 * walk->word_bytes;
    for (uintptr_t page = 0; mt_heap_next_unclaimed_page(walk, &page);) {
        const uintptr_t limit = page + mt_heap_room_at(walk, page);
        if (starts_run(walk, page, limit) && leads_on(walk, find_first_chunk(walk, page), limit))
            return true;
    }
    return false;
}

/* The loader gives the allocator the rest of each segment's first and last pages. */
static bool visit_gifts(MtHeapWalk *walk, const MtSpan *segment)
{
    const MtSpan gifts[] = { { segment->start & -walk->page_bytes, segment->start },
                             { segment->end, mt_round_up(segment->end, walk->page_bytes) } };
    for (const MtSpan *gift = gifts; gift < &gifts[2]; gift++) {
        if (starts_run(walk, gift->start, gift->end) && !visit_run(walk, gift->start, gift->end))
            return false;
    }
    return true;
}

static MtWalkResult walk_heap(MtHeapWalk *walk)
{
    /* Its locks cannot be found, and it marks the free chunks that it works on as in use. */
    walk->is_unsettled |= walk->is_libc_at_work;
    if (walk->is_unsettled && walk->manner == MT_WALK_STRICTLY)
        return MT_WALK_TORN;
    for (uint32_t i = 0; i < walk->data.count; i++) {
        if (!visit_gifts(walk, &walk->data.items[i]))
            return MT_WALK_TORN;
    }
    for (uintptr_t page = 0; mt_heap_next_unclaimed_page(walk, &page);) {
        const uintptr_t limit = page + mt_heap_room_at(walk, page);
        if (!starts_run(walk, page, limit))
            mt_heap_visit_mapped_chunk(walk, page, header_bytes(walk), 0);
        else if (!visit_run(walk, page, limit))
            return MT_WALK_TORN;
    }
    return MT_WALK_DONE;
}

static size_t measure(MtHeapWalk *walk, uintptr_t address)
{
    const size_t size = mt_heap_word(walk, address, -1) & ~(uintptr_t)IN_USE;
    return size > header_bytes(walk) ? size - header_bytes(walk) : 0;
}

const MtHeapLayout mt_heap_old_musl = {
    .name = "musl before 1.2.1",
    .find = find,
    .walk = walk_heap,
    .measure = measure,
};
