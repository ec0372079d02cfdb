#include "collector/scan/classify.h"

#include "collector/scan/chance.h"

/* A pointer is resolved in place to block << 1 | whether it points inside. */
#define NOWHERE UINTPTR_MAX

/* More values of a block's reach, for those that the roots miss. */
enum { SEEN = MT_REACHED + 1, MAY_BE_OWNER, COUNTED };

typedef struct {
    MtGraph *graph;
    MT_ARRAY(uint32_t) pending; /* Has room for every block, and none is in it twice. */
    const MtBlocks *still_live;
    MtTally *tally;
    uint32_t steps;
    bool has_failed;
} Search;

static void resolve_pointers(MtGraph *graph)
{
    for (uint32_t i = 0; i < graph->pointers.count; i++) {
        uintptr_t *pointer = &graph->pointers.items[i];
        uint32_t block = mt_live_blocks_find_touched(graph->live, *pointer);
        if (block == MT_NO_BLOCK)
            *pointer = NOWHERE;
        else
            *pointer =
                (uintptr_t)block << 1 | (*pointer != graph->live->blocks.items[block].address);
        mt_deadline_step(graph->live->deadline, i);
    }
}

static void count(Search *search, uint32_t index, MtLeakClass class, uint32_t owner)
{
    const MtScanBlock *block = &search->graph->live->blocks.items[index];
    const MtBlocks *live = search->still_live;
    if (live && (!live->count || !mt_blocks_probe(live, block->address)->address))
        return;
    const MtTallyRow row = {
        .site = block->site,
        .kind = class,
        .detail = class == MT_LEAK_INDIRECT ? search->graph->live->blocks.items[owner].site : 0,
        .bytes = block->size,
        .blocks = 1,
        .first_address = block->address,
    };
    search->has_failed |= !mt_tally_add(search->tally, &row);
}

/* Gives `mark` to all that `origin` leads to through blocks whose marks are in the set `open`. */
static void spread(Search *search, uint32_t origin, unsigned open, uint8_t mark)
{
    MtGraph *graph = search->graph;
    const MtScanBlock *blocks = graph->live->blocks.items;
    search->pending.items[search->pending.count++] = origin;
    while (search->pending.count) {
        uint32_t from = search->pending.items[--search->pending.count];
        uint32_t end = from + 1 < graph->live->blocks.count ? blocks[from + 1].first_pointer
                                                            : graph->pointers.count;
        for (uint32_t i = blocks[from].first_pointer; i < end; i++) {
            uintptr_t pointer = graph->pointers.items[i];
            uint32_t to = (uint32_t)(pointer >> 1);
            if (pointer == NOWHERE || (mark == MT_REACHED && (pointer & 1)) ||
                !((open >> graph->reach.items[to]) & 1))
                continue;
            graph->reach.items[to] = mark;
            search->pending.items[search->pending.count++] = to;
            if (mark == COUNTED)
                count(search, to, MT_LEAK_INDIRECT, origin);
        }
        mt_deadline_step(graph->live->deadline, ++search->steps);
    }
}

static void follow_roots(Search *search, uint32_t block_count)
{
    const uint8_t *reach = search->graph->reach.items;
    for (uint32_t i = 0; i < block_count; i++) {
        if (reach[i] == MT_REACHED)
            spread(search, i, 1 << MT_UNREACHED | 1 << MT_REACHED_INSIDE, MT_REACHED);
    }
    for (uint32_t i = 0; i < block_count; i++) {
        if (reach[i] != MT_UNREACHED)
            spread(search, i, 1 << MT_UNREACHED, MT_REACHED_INSIDE);
    }
}

static void follow_suspects(Search *search, uint32_t block_count)
{
    MtGraph *graph = search->graph;
    search->has_failed |= !mt_chance_judge(graph);
    for (uint32_t i = 0; i < graph->suspects.count; i++) {
        const MtSuspect *suspect = &graph->suspects.items[i];
        bool is_inside = suspect->offset != 0;
        if (suspect->is_believed && suspect->slot == MT_NO_SLOT)
            mt_graph_reach(graph, suspect->block, is_inside ? MT_REACHED_INSIDE : MT_REACHED);
        else if (suspect->is_believed)
            graph->pointers.items[suspect->slot] = (uintptr_t)suspect->block << 1 | is_inside;
    }
    follow_roots(search, block_count);
}

/* No block where a search had to start afresh can be reached from an earlier one. So taken last to
 * first, each that is still unclaimed owns all that it leads to, and a cycle gets one owner. */
static void find_owners(Search *search, uint32_t block_count)
{
    uint8_t *reach = search->graph->reach.items;
    for (uint32_t i = 0; i < block_count; i++) {
        if (reach[i] == MT_UNREACHED) {
            reach[i] = MAY_BE_OWNER;
            spread(search, i, 1 << MT_UNREACHED, SEEN);
        }
    }
    for (uint32_t i = block_count; i-- > 0;) {
        if (reach[i] == MT_REACHED_INSIDE) {
            count(search, i, MT_LEAK_INTERIOR, 0);
        } else if (reach[i] == MAY_BE_OWNER) {
            reach[i] = COUNTED;
            count(search, i, MT_LEAK_DIRECT, 0);
            spread(search, i, 1 << SEEN | 1 << MAY_BE_OWNER, COUNTED);
        }
    }
}

bool mt_classify(MtGraph *graph, const MtBlocks *still_live, MtTally *out)
{
    uint32_t block_count = graph->live->blocks.count;
    Search search = { .graph = graph, .still_live = still_live, .tally = out };
    if (!mt_array_reserve(&search.pending, block_count + 1) || !search.pending.items)
        return false;
    mt_chance_prepare(graph);
    resolve_pointers(graph);
    follow_roots(&search, block_count);
    if (graph->suspects.count)
        follow_suspects(&search, block_count);
    find_owners(&search, block_count);
    mt_array_clear(&search.pending);
    mt_index_clear(&out->index);
    return !search.has_failed;
}
