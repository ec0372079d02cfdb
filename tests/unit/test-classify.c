/* The marker against plain reachability, on random graphs. */
#include "collector/scan/classify.h"
#include "tests/unit/tap.h"

enum { BLOCKS = 60, BLOCK_BYTES = 64 };

typedef enum { NONE, INSIDE, START } Link;

/* links[BLOCKS] holds those from the roots. */
static Link links[BLOCKS + 1][BLOCKS];
static bool leads_to[BLOCKS + 1][BLOCKS];

/* Some are far apart, so that there are several regions. */
static uintptr_t address_of(unsigned block)
{
    return 0x10000 + block * 2 * BLOCK_BYTES + block / 7 * 0x1000000;
}

static void close_over(Link weakest)
{
    for (unsigned from = 0; from <= BLOCKS; from++) {
        for (unsigned to = 0; to < BLOCKS; to++)
            leads_to[from][to] = links[from][to] >= weakest;
    }
    for (unsigned via = 0; via < BLOCKS; via++) {
        for (unsigned from = 0; from <= BLOCKS; from++) {
            for (unsigned to = 0; leads_to[from][via] && to < BLOCKS; to++)
                leads_to[from][to] |= leads_to[via][to];
        }
    }
}

static bool build(uint64_t *seed, MtLiveBlocks *live, MtGraph *graph)
{
    MtBlocks blocks = { 0 };
    MtBlock replaced;
    for (unsigned i = 0; i < BLOCKS; i++)
        mt_blocks_put(&blocks, &(MtBlock){ address_of(i), BLOCK_BYTES, mt_birth(i, 1) }, &replaced);
    bool is_built = mt_live_blocks_take(live, &blocks) &&
                    mt_graph_init(graph, live, sizeof(uintptr_t)) &&
                    mt_array_reserve(&graph->pointers, BLOCKS * BLOCKS);
    mt_blocks_clear(&blocks);
    for (unsigned from = 0; is_built && from <= BLOCKS; from++) {
        if (from < BLOCKS)
            live->blocks.items[from].first_pointer = graph->pointers.count;
        for (unsigned to = 0; to < BLOCKS; to++) {
            uint32_t dice = tap_random(seed) % (from < BLOCKS ? 4 * BLOCKS : BLOCKS);
            links[from][to] = dice < 3 ? START : dice <= 4 ? INSIDE : NONE;
            /* One past the end is a link, and anything further is none. */
            uintptr_t word = address_of(to) + (dice < 3 ? 0 : BLOCK_BYTES + dice - 4);
            if (dice <= 5 && from < BLOCKS)
                graph->pointers.items[graph->pointers.count++] = word;
            else if (dice <= 5)
                mt_graph_add_root_words(graph, &word, sizeof word, MT_ROOT_PRIVATE);
        }
    }
    return is_built;
}

static void check_classes(const MtTally *tally)
{
    const MtTallyRow *rows[BLOCKS] = { 0 };
    for (uint32_t i = 0; i < tally->rows.count; i++) {
        CHECK(!rows[tally->rows.items[i].site] && tally->rows.items[i].blocks == 1);
        rows[tally->rows.items[i].site] = &tally->rows.items[i];
    }
    close_over(START);
    for (unsigned i = 0; i < BLOCKS; i++)
        CHECK(leads_to[BLOCKS][i] == !rows[i]);
    close_over(INSIDE);
    for (unsigned i = 0; i < BLOCKS; i++) {
        if (!rows[i])
            continue;
        CHECK(leads_to[BLOCKS][i] == (rows[i]->kind == MT_LEAK_INTERIOR));
        if (rows[i]->kind == MT_LEAK_INDIRECT)
            CHECK(leads_to[rows[i]->detail][i] && rows[rows[i]->detail]->kind == MT_LEAK_DIRECT);
        for (unsigned other = 0; rows[i]->kind == MT_LEAK_DIRECT && other < BLOCKS; other++)
            CHECK(other == i || !rows[other] || rows[other]->kind != MT_LEAK_DIRECT ||
                  !leads_to[other][i]);
    }
}

static void test_random_graphs(uint64_t seed)
{
    for (unsigned round = 0; round < 300 && !tap_current_failed; round++) {
        MtLiveBlocks live = { .deadline = &(MtDeadline){ 0 } };
        MtGraph graph;
        MtTally tally = { 0 };
        CHECK(build(&seed, &live, &graph) && mt_classify(&graph, NULL, &tally));
        check_classes(&tally);
        mt_tally_clear(&tally);
        mt_graph_clear(&graph);
        mt_live_blocks_clear(&live);
    }
    CHECK(mt_budget_used() == 0);
}

int main(void)
{
    RUN("classify/random-graphs", test_random_graphs(1));
    return tap_finish();
}
