#include "collector/scan/chance.h"

#include <stdlib.h>

/* Headers, members and padding for alignment put a pointer at one of about this many offsets. */
enum { LIKELY_OFFSETS = 64, MAX_PADDING_BYTES = 4096 };

static const double seldom = 0.01;
static const double addresses = 4294967296.0;

static int compare_numbers(uint32_t left, uint32_t right)
{
    return (left > right) - (left < right);
}

static int compare_targets(const void *a, const void *b)
{
    const MtSuspect *left = a, *right = b;
    int order = compare_numbers(left->site, right->site);
    return order ? order : compare_numbers(left->offset, right->offset);
}

static int compare_suspects(const void *a, const void *b)
{
    const MtSuspect *left = a, *right = b;
    int order = compare_targets(a, b);
    order = order ? order : compare_numbers(left->source, right->source);
    return order ? order : compare_numbers(left->block, right->block);
}

void mt_chance_prepare(MtGraph *graph)
{
    if (!graph->suspects.count)
        return;
    qsort(graph->suspects.items, graph->suspects.count, sizeof(MtSuspect), compare_suspects);
    for (uint32_t i = 0; i < graph->pointers.count; i++) {
        mt_deadline_step(graph->live->deadline, i);
        uintptr_t word = graph->pointers.items[i];
        uint32_t index = mt_live_blocks_find_touched(graph->live, word);
        const MtScanBlock *block = index == MT_NO_BLOCK ? NULL : &graph->live->blocks.items[index];
        if (!block || block->address == word)
            continue;
        const MtSuspect key = { .site = block->site, .offset = (uint32_t)(word - block->address) };
        MtSuspect *same = bsearch(&key, graph->suspects.items, graph->suspects.count, sizeof key,
                                  compare_targets);
        if (same)
            same->has_usual_offset = true;
    }
}

/* How many offsets chance had to choose from, for a hit as striking as this one. */
static double count_choices(const MtGraph *graph, const MtSuspect *suspect)
{
    const MtScanBlock *block = &graph->live->blocks.items[suspect->block];
    bool is_aligned = suspect->offset <= MAX_PADDING_BYTES &&
                      (block->address + suspect->offset) % LIKELY_OFFSETS == 0;
    bool is_likely =
        suspect->offset <= LIKELY_OFFSETS || suspect->offset == block->size || is_aligned;
    if (!suspect->offset)
        return 1;
    return is_likely && block->size > LIKELY_OFFSETS ? LIKELY_OFFSETS : (double)block->size;
}

/* The odds of so many hits are at most expected^hits / hits!, for each choice. */
static bool is_beyond_chance(uint32_t hits, double expected, double choices)
{
    if (hits > 6 * expected + 64)
        return true;
    double odds = choices;
    for (uint32_t i = 1; i <= hits; i++)
        odds *= expected / i;
    return odds < seldom;
}

/* Judges the suspects of one site and offset. Only blocks that nothing else reaches count. */
static void judge_target(const MtGraph *graph, MtSuspect *first, const MtSuspect *end,
                         uint32_t unreached_blocks)
{
    bool is_usual = false;
    for (MtSuspect *group = first, *next = first; group < end; group = next) {
        uint32_t hits = 0;
        for (; next < end && next->source == group->source; next++) {
            hits += graph->reach.items[next->block] == MT_UNREACHED &&
                    (next == group || next->block != next[-1].block);
            is_usual |= next->has_usual_offset;
        }
        double expected = graph->noise_words.items[group->source] / addresses * unreached_blocks;
        if (hits && is_beyond_chance(hits, expected, count_choices(graph, group))) {
            is_usual = true;
            for (MtSuspect *suspect = group; suspect < next; suspect++)
                suspect->is_believed = true;
        }
    }
    /* The head of a list is a single pointer, but has the offset of all the others. */
    for (MtSuspect *suspect = first; is_usual && suspect < end; suspect++)
        suspect->is_believed |= suspect->setting == MT_SETTING_NEAR_NOISE;
}

bool mt_chance_judge(MtGraph *graph)
{
    MT_ARRAY(uint32_t) unreached = { 0 }; /* The blocks of each site. */
    if (!mt_array_reserve(&unreached, graph->site_count) || !unreached.items)
        return false;
    for (uint32_t i = 0; i < graph->live->blocks.count; i++)
        unreached.items[graph->live->blocks.items[i].site] += graph->reach.items[i] == MT_UNREACHED;
    const MtSuspect *end = &graph->suspects.items[graph->suspects.count];
    for (MtSuspect *first = graph->suspects.items, *next = first; first < end; first = next) {
        while (next < end && compare_targets(first, next) == 0)
            next++;
        judge_target(graph, first, next, unreached.items[first->site]);
    }
    mt_array_clear(&unreached);
    return true;
}
