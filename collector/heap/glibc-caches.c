#include "collector/heap/glibc.h"

enum { CACHE_BINS = 64, MASK_SHIFT = 12, MAX_FAST_WORDS = 24 };

/* A list of free blocks of one size. The first word of each has the link to the next. */
typedef struct {
    uintptr_t first;
    size_t chunk_bytes;
    uintptr_t link_offset; /* A link is this much less than the address of a block. */
    bool is_masked;        /* Since glibc 2.32, by the link's own address. */
} List;

static size_t chunk_bytes_of(MtHeapWalk *walk, uintptr_t block)
{
    return mt_heap_word(walk, block, -1) & ~(uintptr_t)MT_GLIBC_FLAGS;
}

static uintptr_t follow(MtHeapWalk *walk, const List *list, uintptr_t block)
{
    uintptr_t link = mt_heap_word(walk, block, 0) ^ (list->is_masked ? block >> MASK_SHIFT : 0);
    return link ? link + list->link_offset : 0;
}

/* Returns 0 if the list has a block that cannot be in it, or goes round in a circle. */
static size_t count_blocks(MtHeapWalk *walk, const List *list)
{
    size_t count = 0;
    uintptr_t passed = 0;
    for (uintptr_t block = list->first; block; block = follow(walk, list, block)) {
        if (block == passed || block % walk->grain_bytes || !mt_spans_find(&walk->regions, block) ||
            chunk_bytes_of(walk, block) != list->chunk_bytes)
            return 0;
        count++;
        passed = count & (count - 1) ? passed : block;
    }
    return count;
}

/* The two kinds of list end differently, so only one way of reading it can succeed. */
static size_t measure(MtHeapWalk *walk, List *list)
{
    list->is_masked = true;
    size_t count = count_blocks(walk, list);
    list->is_masked = count;
    return count ? count : count_blocks(walk, list);
}

static void visit_blocks(MtHeapWalk *walk, const List *list, uintptr_t block, size_t count)
{
    for (; block && count--; block = follow(walk, list, block))
        walk->visit(walk->context, block, list->chunk_bytes - walk->word_bytes, true);
}

bool mt_glibc_visit_fast_bin(MtHeapWalk *walk, uintptr_t first_chunk)
{
    List list = { .link_offset = 2 * (uintptr_t)walk->word_bytes };
    list.first = first_chunk + list.link_offset;
    list.chunk_bytes = chunk_bytes_of(walk, list.first);
    size_t count = list.chunk_bytes >= 2 * list.link_offset &&
                           list.chunk_bytes <= MAX_FAST_WORDS * (size_t)walk->word_bytes
                       ? measure(walk, &list)
                       : 0;
    visit_blocks(walk, &list, list.first, count);
    return count;
}

/* A cache has a count for each bin and then a pointer for each. Counts have had two bytes since
 * glibc 2.30. Returns their size, or 0. */
static unsigned find_count_bytes(const MtHeapWalk *walk, size_t chunk_bytes)
{
    for (unsigned bytes = 1; bytes <= 2; bytes++) {
        size_t needed = CACHE_BINS * (size_t)(bytes + walk->word_bytes) + walk->word_bytes;
        if (chunk_bytes == mt_round_up(needed, walk->grain_bytes))
            return bytes;
    }
    return 0;
}

bool mt_glibc_may_be_cache(MtHeapWalk *walk, uintptr_t block, size_t chunk_bytes)
{
    const unsigned word = walk->word_bytes;
    const unsigned count_bytes = find_count_bytes(walk, chunk_bytes);
    if (!count_bytes)
        return false;
    const uint8_t *counts = mt_heap_read(walk, block, CACHE_BINS * (size_t)(count_bytes + word));
    const uint8_t *firsts = &counts[CACHE_BINS * (size_t)count_bytes];
    unsigned used_bins = 0;
    unsigned odd_bins = 0;
    for (size_t bin = 0; bin < CACHE_BINS && odd_bins < 2; bin++) {
        bool has_count = mt_heap_decode(&counts[bin * count_bytes], count_bytes);
        uintptr_t first = (uintptr_t)mt_heap_decode(&firsts[bin * word], word);
        bool has_list = first && first % walk->grain_bytes == 0 && mt_heap_room_at(walk, first);
        used_bins += has_count && has_list;
        odd_bins += has_count ? !has_list : first != 0;
    }
    return used_bins && odd_bins < 2;
}

void mt_glibc_visit_cache(MtHeapWalk *walk, uintptr_t block)
{
    const unsigned count_bytes = find_count_bytes(walk, chunk_bytes_of(walk, block));
    List lists[CACHE_BINS];
    size_t counts[CACHE_BINS];
    unsigned torn_bins = 0;
    for (unsigned bin = 0; count_bytes && bin < CACHE_BINS; bin++) {
        List *list = &lists[bin];
        *list = (List){
            .first = mt_heap_word(walk, block + CACHE_BINS * (uintptr_t)count_bytes, (int)bin),
            .chunk_bytes = 4 * (size_t)walk->word_bytes + (size_t)bin * walk->grain_bytes,
        };
        size_t count = mt_heap_number(walk, block + (uintptr_t)bin * count_bytes, count_bytes);
        counts[bin] = measure(walk, list);
        if (counts[bin] == count && (count || !list->first))
            continue;
        /* Its thread may be between changing a list and its count. */
        bool is_off_by_one = counts[bin] == count + 1 || counts[bin] + 1 == count;
        if (walk->manner != MT_WALK_RUNNING && (!is_off_by_one || torn_bins++))
            return;
        if (counts[bin] > count)
            list->first = follow(walk, list, list->first);
        counts[bin] = is_off_by_one ? counts[bin] : 0;
    }
    for (unsigned bin = 0; count_bytes && bin < CACHE_BINS; bin++)
        visit_blocks(walk, &lists[bin], lists[bin].first, counts[bin]);
}
