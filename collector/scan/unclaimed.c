#include "collector/scan/unclaimed.h"

#include <stdlib.h>

/* A block of this size may have a mapping to itself. */
enum { LARGE_BLOCK_BYTES = 64 << 10 };
enum { ARENA_ALIGNMENT = 1 << 20, MAX_ARENA_BYTES = 64 << 20, MUSL_PAGE_BYTES = 4096 };

typedef struct {
    const MtRoots *roots;
    MT_ARRAY(MtRange) claimed;
    bool has_failed;
} Claims;

static void claim_exactly(Claims *claims, uint64_t start, uint64_t end)
{
    MtRange *range = mt_array_push(&claims->claimed);
    if (range)
        *range = (MtRange){ start, end };
    claims->has_failed |= !range;
}

/* In whole pages. */
static void claim(Claims *claims, uint64_t start, uint64_t end)
{
    uint64_t mask = claims->roots->access->page_bytes - 1;
    claim_exactly(claims, start & ~mask, (end + mask) & ~mask);
}

static uintptr_t word_at(const MtRoots *roots, uintptr_t address, unsigned index)
{
    return mt_graph_read_word(roots->graph, address + (uintptr_t)index * roots->graph->word_bytes);
}

/* glibc's heap for other threads starts with its arena, the heap before it, and two sizes. */
static bool starts_glibc_heap(const MtRoots *roots, uintptr_t start)
{
    if (start % ARENA_ALIGNMENT)
        return false;
    uintptr_t size = word_at(roots, start, 2);
    uintptr_t usable = word_at(roots, start, 3);
    return size && size <= usable && usable <= MAX_ARENA_BYTES &&
           usable % roots->access->page_bytes == 0 &&
           word_at(roots, start, 1) % ARENA_ALIGNMENT == 0 &&
           mt_layout_area_at(roots->layout, word_at(roots, start, 0));
}

/* A mapping of musl's allocator starts with the address of a record that points back to it. The
 * record has three pointers, two ints, and a word with 12 bits of flags and the length in pages. */
static size_t measure_musl_group(const MtRoots *roots, uintptr_t start)
{
    enum { GROUP = 2, FLAG_BITS = 12 };
    uintptr_t record = word_at(roots, start, 0);
    const MtArea *area = mt_layout_area_at(roots->layout, record);
    if (!area || area->file || area->is_device || word_at(roots, record, GROUP) != start)
        return 0;
    uintptr_t bits = word_at(roots, record + 2 * sizeof(int), GROUP + 1);
    if (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
        return (bits & ((1ULL << (roots->graph->word_bytes * 8 - FLAG_BITS)) - 1)) *
               MUSL_PAGE_BYTES;
    return (bits >> FLAG_BITS) * MUSL_PAGE_BYTES;
}

/* The kernel merges neighbouring anonymous areas, so one can be partly the allocator's. Where
 * small blocks lie in memory whose bounds cannot be told, the whole area is taken to be. */
static void claim_for_allocator(Claims *claims, const MtArea *area)
{
    const MtRoots *roots = claims->roots;
    const MtLiveBlocks *live = roots->graph->live;
    size_t page_bytes = roots->access->page_bytes;
    bool may_be_musl = !roots->access->landmarks.loader_bias;
    MtBlock block;
    bool has_block = mt_live_blocks_find_in(live, area->start, area->end, &block);
    for (uintptr_t page = area->start; page < area->end && page >= area->start;) {
        if (has_block && mt_block_end(&block) <= page)
            has_block = mt_live_blocks_find_in(live, page, area->end, &block);
        uintptr_t next = has_block ? block.address & ~(uintptr_t)(page_bytes - 1) : area->end;
        size_t size = may_be_musl ? measure_musl_group(roots, page) : 0;
        if (size && size <= area->end - page) {
            claim(claims, page, page + size);
        } else if (!has_block || next > page) {
            size = may_be_musl ? page_bytes : next - page;
        } else if (block.size >= LARGE_BLOCK_BYTES) {
            size = mt_block_end(&block) - page;
            claim(claims, page, page + size);
        } else {
            claim(claims, area->start, area->end);
            return;
        }
        page += (size + page_bytes - 1) & ~(page_bytes - 1);
        if (!mt_deadline_check(roots->access->deadline))
            return;
    }
}

static bool has_stack_pointer(const MtRoots *roots, const MtArea *area)
{
    for (uint32_t i = 0; i < roots->freeze->threads.count; i++) {
        uintptr_t sp = mt_graph_narrow(roots->graph, roots->freeze->threads.items[i].sp);
        if (sp >= area->start && sp < area->end)
            return true;
    }
    return roots->exiting_tid && roots->exiting_sp >= area->start && roots->exiting_sp < area->end;
}

static bool may_be_unclaimed(const MtRoots *roots, const MtArea *area)
{
    const MtLandmarks *landmarks = &roots->access->landmarks;
    if (area->is_device || area->is_ring || (area->executable && !area->writable))
        return false;
    if (area->file)
        return area->writable;
    if (area == mt_layout_area_at(roots->layout, landmarks->main_stack))
        return false;
    /* A block that the table lacks can be anywhere, even beside a stack. */
    if (roots->lacks_blocks)
        return true;
    /* All else counts, since nothing tells where threads and the loader keep their variables. */
    if (roots->heap)
        return !area->follows_guard || !has_stack_pointer(roots, area);
    /* Another allocator's tables point to every block, and nothing shows where they are. */
    return landmarks->allocator_is_libc && landmarks->own_count <= MT_MAX_OWN_RANGES &&
           !area->is_brk_heap && !area->follows_guard && !has_stack_pointer(roots, area) &&
           !starts_glibc_heap(roots, area->start);
}

static void claim_all(Claims *claims)
{
    const MtRoots *roots = claims->roots;
    const MtLandmarks *landmarks = &roots->access->landmarks;
    for (uint32_t i = 0; i < landmarks->own_count && i < MT_MAX_OWN_RANGES; i++)
        claim(claims, landmarks->own[i].start, landmarks->own[i].end);
    /* musl puts blocks in the rest of a segment's first and last pages. */
    for (uint32_t i = 0; i < roots->layout->segments.count; i++) {
        const MtDataSegment *segment = &roots->layout->segments.items[i];
        if (roots->lacks_blocks || roots->heap)
            claim_exactly(claims, segment->start, segment->end);
        else
            claim(claims, segment->start, segment->end);
    }
    const MtRanges *mappings = &roots->process->running->mappings;
    for (uint32_t i = 0; i < mappings->count; i++)
        claim(claims, mappings->items[i].address,
              (uint64_t)mappings->items[i].address + mappings->items[i].size);
    for (uint32_t i = 0; i < roots->layout->areas.count; i++) {
        const MtArea *area = &roots->layout->areas.items[i];
        if (!may_be_unclaimed(roots, area))
            claim(claims, area->start, area->end);
        else if (area->writable && !roots->lacks_blocks && !roots->heap)
            claim_for_allocator(claims, area);
    }
    for (uint32_t i = 0; roots->heap && i < roots->heap->count; i++)
        claim_exactly(claims, roots->heap->items[i].start, roots->heap->items[i].end);
}

static int compare_starts(const void *a, const void *b)
{
    const MtRange *left = a, *right = b;
    return (left->start > right->start) - (left->start < right->start);
}

bool mt_roots_read_unclaimed(const MtRoots *roots)
{
    Claims claims = { .roots = roots };
    claim_all(&claims);
    bool is_read = !claims.has_failed;
    if (claims.claimed.count)
        qsort(claims.claimed.items, claims.claimed.count, sizeof(MtRange), compare_starts);
    mt_graph_name_root(roots->graph, MT_LINK_OTHER_MEMORY, 0);
    uint64_t start = 0;
    for (uint32_t i = 0; is_read && i < claims.claimed.count; i++) {
        const MtRange *range = &claims.claimed.items[i];
        is_read = range->start <= start ||
                  mt_roots_read_mapped(roots, (uintptr_t)start, (uintptr_t)range->start);
        start = range->end > start ? range->end : start;
    }
    mt_array_clear(&claims.claimed);
    return is_read &&
           (start >= UINTPTR_MAX || mt_roots_read_mapped(roots, (uintptr_t)start, UINTPTR_MAX));
}
