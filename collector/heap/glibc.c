#include "collector/heap/glibc.h"

/* In words from an arena's `top`. After the bins come 16 bytes, and then the next arena. */
enum { FIRST_BIN = 2, BINS = 127, BIN_MAP = FIRST_BIN + 2 * BINS, BIN_MAP_BYTES = 16 };
enum { FLAGS_OFFSET = 4, FAST_BINS_OFFSET = 8, NOT_CONTIGUOUS = 2 };

/* The words at the start of a heap of any arena but the main one. */
enum { HEAP_ARENA, HEAP_PREVIOUS, HEAP_SIZE };
enum { MIN_HEAP_BYTES = 1 << 20, MAX_ARENAS = 1 << 14, MAX_THREADS = 4095 };

/* Where `top` lies in an arena. Version 2.27 added a flag before it, and there is one more fast
 * bin where 32-bit blocks are aligned to 16 bytes. */
typedef struct {
    uint8_t word_bytes;
    uint8_t top_offset;
    uint8_t grain_bytes;
} Shape;

static const Shape shapes[] = {
    { .word_bytes = 8, .top_offset = 96, .grain_bytes = 16 },
    { .word_bytes = 8, .top_offset = 88, .grain_bytes = 16 },
    { .word_bytes = 4, .top_offset = 52, .grain_bytes = 8 },
    { .word_bytes = 4, .top_offset = 48, .grain_bytes = 8 },
    { .word_bytes = 4, .top_offset = 56, .grain_bytes = 16 },
};

static uintptr_t find_next_field(const MtHeapWalk *walk, uintptr_t top_field)
{
    return top_field + BIN_MAP * (uintptr_t)walk->word_bytes + BIN_MAP_BYTES;
}

static uintptr_t next_arena(MtHeapWalk *walk, uintptr_t arena)
{
    return mt_heap_word(walk, find_next_field(walk, arena + walk->state_offset), 0);
}

/* Version 2.23 put a count of threads before it. */
static uintptr_t find_size_field(MtHeapWalk *walk, uintptr_t arena)
{
    uintptr_t next_field = find_next_field(walk, arena + walk->state_offset);
    bool counts_threads = mt_heap_word(walk, next_field, 2) <= MAX_THREADS;
    return next_field + (2 + counts_threads) * (uintptr_t)walk->word_bytes;
}

/* Both links of an empty bin point to two words before them. The last bin is always empty. */
static bool has_bins(MtHeapWalk *walk, uintptr_t top_field)
{
    for (int bin = BINS; bin--;) {
        const uintptr_t empty = top_field + 2 * (uintptr_t)bin * walk->word_bytes;
        const MtChunkHeader links = mt_heap_header(walk, empty + 2 * (uintptr_t)walk->word_bytes);
        if (!links.before || !links.size || (links.before | links.size) % walk->word_bytes ||
            (bin == BINS - 1 && (links.before != empty || links.size != empty)))
            return false;
    }
    return true;
}

/* The arenas form a ring, whose links give the start of each. */
static bool closes_ring(MtHeapWalk *walk)
{
    uintptr_t arena = next_arena(walk, walk->state);
    for (unsigned count = 0; arena != walk->state; arena = next_arena(walk, arena)) {
        if (++count > MAX_ARENAS || !mt_heap_room_at(walk, arena) ||
            !has_bins(walk, arena + walk->state_offset))
            return false;
    }
    return true;
}

static bool is_last_bin(MtHeapWalk *walk, uintptr_t address, uintptr_t word)
{
    const unsigned word_bytes = walk->word_bytes;
    const uintptr_t top_field = address - (BIN_MAP - 2) * (uintptr_t)word_bytes;
    if (word != address - 2 * (uintptr_t)word_bytes || mt_heap_word(walk, address, 2) == address ||
        !has_bins(walk, top_field))
        return false;
    for (const Shape *shape = shapes; shape < &shapes[sizeof shapes / sizeof *shapes]; shape++) {
        walk->state = top_field - shape->top_offset;
        walk->state_offset = shape->top_offset;
        walk->grain_bytes = shape->grain_bytes;
        if (shape->word_bytes == word_bytes && closes_ring(walk))
            return true;
    }
    walk->state = 0;
    return false;
}

static bool find(MtHeapWalk *walk)
{
    return mt_heap_search_data(walk, is_last_bin);
}

/* Returns false if the top is not in the process's memory. */
static bool enter_arena(MtGlibc *glibc, uintptr_t arena)
{
    MtHeapWalk *walk = glibc->walk;
    glibc->arena = arena;
    glibc->top = mt_heap_word(walk, arena + walk->state_offset, 0);
    size_t size = mt_heap_word(walk, glibc->top, 1) & ~(uintptr_t)MT_GLIBC_FLAGS;
    size_t room = mt_heap_room_at(walk, glibc->top);
    glibc->top_end = glibc->top + size;
    return size && size <= room && glibc->top_end % walk->page_bytes == 0;
}

/* Returns the bytes that the runs in [start, limit) have, or 0 if one is torn. Between them lies
 * what others have taken with sbrk. */
static size_t visit_break(MtGlibc *glibc, uintptr_t chunk, uintptr_t limit)
{
    size_t bytes = 0;
    while (chunk) {
        uintptr_t end = mt_glibc_visit_run(glibc, chunk, limit);
        if (!end)
            return 0;
        bytes += end - chunk;
        chunk = mt_glibc_find_run(glibc, end, limit);
    }
    return bytes;
}

/* With the wider alignment, a 32-bit header lies 8 bytes in. */
static bool visit_mapped_chunk(MtHeapWalk *walk, uintptr_t page)
{
    return mt_heap_visit_mapped_chunk(walk, page, 0, MT_GLIBC_IS_MAPPED) ||
           (walk->word_bytes == 4 && mt_heap_visit_mapped_chunk(walk, page, 8, MT_GLIBC_IS_MAPPED));
}

/* Once brk has failed, the main arena maps pieces of memory and keeps no list of them. */
static bool visit_scattered_main_arena(MtGlibc *glibc, size_t size)
{
    MtHeapWalk *walk = glibc->walk;
    size_t bytes = 0;
    for (uintptr_t page = 0; mt_heap_next_unclaimed_page(walk, &page);) {
        uintptr_t limit = page + mt_heap_room_at(walk, page);
        uintptr_t chunk = mt_glibc_align(walk, page);
        if (visit_mapped_chunk(walk, page))
            continue;
        if (page == walk->break_start) {
            bytes += visit_break(glibc, mt_glibc_find_run(glibc, page, limit), limit);
        } else if (!mt_heap_word(walk, chunk, 0) && mt_glibc_starts_run(glibc, chunk, limit)) {
            uintptr_t end = mt_glibc_visit_run(glibc, chunk, limit);
            if (!end)
                return false;
            mt_heap_claim(walk, page, end);
            bytes += end - page;
        }
    }
    return walk->manner == MT_WALK_RUNNING ||
           (mt_spans_find(&walk->regions, glibc->top) && bytes <= size);
}

static bool visit_main_arena(MtGlibc *glibc)
{
    MtHeapWalk *walk = glibc->walk;
    const size_t size = mt_heap_word(walk, find_size_field(walk, walk->state), 0);
    if (!size)
        return true;
    if (!enter_arena(glibc, walk->state))
        return false;
    if (mt_heap_number(walk, walk->state + FLAGS_OFFSET, sizeof(uint32_t)) & NOT_CONTIGUOUS)
        return visit_scattered_main_arena(glibc, size);
    const uintptr_t start = glibc->top_end - size;
    uintptr_t chunk = mt_glibc_align(walk, start);
    /* Old versions with the wider alignment have the shape of newer ones without it. */
    if (walk->grain_bytes == 8 && !mt_heap_word(walk, chunk, 1))
        chunk += walk->grain_bytes;
    return size <= glibc->top_end && mt_heap_room_at(walk, chunk) >= glibc->top_end - chunk &&
           visit_break(glibc, chunk, glibc->top_end) && mt_spans_find(&walk->regions, glibc->top);
}

/* A heap is aligned to its largest size, which is larger with huge pages. */
static uintptr_t find_heap(MtGlibc *glibc, uintptr_t address)
{
    for (uintptr_t bytes = MIN_HEAP_BYTES; bytes && bytes <= address; bytes *= 2) {
        const uintptr_t heap = address & -bytes;
        if (mt_heap_room_at(glibc->walk, heap) <= address - heap)
            break;
        if (mt_heap_word(glibc->walk, heap, HEAP_ARENA) == glibc->arena &&
            mt_heap_word(glibc->walk, heap, HEAP_SIZE) > address - heap)
            return heap;
    }
    return 0;
}

static bool visit_other_arena(MtGlibc *glibc, uintptr_t arena)
{
    MtHeapWalk *walk = glibc->walk;
    const uintptr_t first_heap = arena & -(uintptr_t)MIN_HEAP_BYTES;
    const uintptr_t arena_end = find_size_field(walk, arena) + 2 * (uintptr_t)walk->word_bytes;
    uintptr_t heap = enter_arena(glibc, arena) ? find_heap(glibc, glibc->top) : 0;
    for (; heap; heap = mt_heap_word(walk, heap, HEAP_PREVIOUS)) {
        const size_t size = mt_heap_word(walk, heap, HEAP_SIZE);
        const size_t room = mt_heap_room_at(walk, heap);
        uintptr_t chunk =
            mt_glibc_align(walk, heap == first_heap ? arena_end : heap + (arena - first_heap));
        if (walk->grain_bytes == 8 && !mt_heap_word(walk, chunk, 1))
            chunk += walk->grain_bytes;
        if (mt_heap_word(walk, heap, HEAP_ARENA) != arena || size > room || chunk - heap >= size ||
            mt_spans_find(&walk->regions, heap) || !mt_glibc_visit_run(glibc, chunk, heap + size))
            return false;
        /* A heap that has shrunk keeps its pages writable. */
        size_t writable = mt_heap_word(walk, heap, HEAP_SIZE + 1);
        mt_heap_claim(walk, heap, heap + (writable > size && writable <= room ? writable : size));
        if (heap == first_heap)
            return true;
    }
    return false;
}

static bool visit_fast_bins(MtHeapWalk *walk, uintptr_t arena)
{
    bool is_sound = true;
    for (uintptr_t bin = arena + FAST_BINS_OFFSET; bin < arena + walk->state_offset;
         bin += walk->word_bytes) {
        /* The first word may be the flag of version 2.27, which is no address. */
        uintptr_t chunk = mt_heap_word(walk, bin, 0);
        if (mt_spans_find(&walk->regions, chunk))
            is_sound &= mt_glibc_visit_fast_bin(walk, chunk);
    }
    return is_sound || walk->manner == MT_WALK_RUNNING;
}

/* The process may change the ring, so the count is bounded. */
#define FOR_EACH_ARENA(arena, walk)                                                  \
    for (uintptr_t(arena) = (walk)->state, left = MAX_ARENAS + 1; (arena) && left--; \
         (arena) = next_arena(walk, arena), (arena) = (arena) == (walk)->state ? 0 : (arena))

static bool visit_all(MtGlibc *glibc)
{
    MtHeapWalk *walk = glibc->walk;
    FOR_EACH_ARENA(arena, walk)
    /* With one thread, glibc takes no lock. */
    walk->is_unsettled |= mt_heap_number(walk, arena, sizeof(uint32_t)) != 0 ||
                          (walk->has_one_thread && walk->is_libc_at_work);
    if (walk->is_unsettled && walk->manner == MT_WALK_STRICTLY)
        return false;
    FOR_EACH_ARENA(arena, walk)
    {
        if (arena != walk->state && !visit_other_arena(glibc, arena))
            return false;
    }
    if (!visit_main_arena(glibc))
        return false;
    FOR_EACH_ARENA(arena, walk)
    {
        if (!visit_fast_bins(walk, arena))
            return false;
    }
    for (uint32_t i = 0; i < glibc->caches.count; i++)
        mt_glibc_visit_cache(walk, glibc->caches.items[i]);
    for (uintptr_t page = 0; mt_heap_next_unclaimed_page(walk, &page);)
        visit_mapped_chunk(walk, page);
    return true;
}

static MtWalkResult walk_heap(MtHeapWalk *walk)
{
    MtGlibc glibc = { .walk = walk };
    bool is_sound = visit_all(&glibc);
    mt_array_clear(&glibc.caches);
    return is_sound ? MT_WALK_DONE : MT_WALK_TORN;
}

static size_t measure(MtHeapWalk *walk, uintptr_t address)
{
    const uintptr_t head = mt_heap_word(walk, address, -1);
    const size_t size = head & ~(uintptr_t)MT_GLIBC_FLAGS;
    const size_t overhead = (head & MT_GLIBC_IS_MAPPED ? 2 : 1) * (size_t)walk->word_bytes;
    return size > overhead ? size - overhead : 0;
}

const MtHeapLayout mt_heap_glibc = {
    .name = "glibc",
    .find = find,
    .walk = walk_heap,
    .measure = measure,
};
