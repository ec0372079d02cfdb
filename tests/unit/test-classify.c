/* The scan against plain reachability, on random graphs. */
#include "tests/unit/fake-heap.h"

enum { BLOCKS = 60, BLOCK_BYTES = 128 };

typedef enum { NONE, INSIDE, START } Link;

/* links[BLOCKS] holds those from the roots. */
static Link links[BLOCKS + 1][BLOCKS];
static bool leads_to[BLOCKS + 1][BLOCKS];

/* Some are far apart, so that they wait in the queue. */
static uintptr_t address_of(unsigned block)
{
    return 0x20000010 + block * 2 * BLOCK_BYTES + block / 7 * 0x100000;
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

static void scan(const uintptr_t *roots, size_t root_count, bool copies, MtTally *out,
                 size_t *extra_bytes)
{
    MtScanResult result = { .id = 0 };
    scan_heap(&(Roots){ .variables = roots, .variable_count = root_count }, copies, &result,
              extra_bytes);
    *out = result.leaks;
    result.leaks = (MtTally){ .latest = 0 };
    mt_scan_result_clear(&result);
}

/* Returns how many words it has written. A gap after each keeps them from forming packed ones. */
static size_t draw_links(uint64_t *seed, unsigned from, uintptr_t *words)
{
    size_t count = 0;
    for (unsigned to = 0; to < BLOCKS; to++) {
        uint32_t dice = tap_random(seed) % (from < BLOCKS ? 4 * BLOCKS : BLOCKS);
        dice = count < BLOCK_BYTES / WORD_BYTES ? dice : BLOCKS;
        links[from][to] = dice < 3 ? START : dice <= 4 ? INSIDE : NONE;
        /* One past the end is a link, and anything further is none. */
        if (dice <= 5) {
            words[count] = address_of(to) + (dice < 3 ? 0 : BLOCK_BYTES + dice - 4);
            count += 2;
        }
    }
    return count;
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

static void test_random_graphs(uint64_t seed, bool copies)
{
    for (unsigned round = 0; round < 100 && !tap_current_failed; round++) {
        uintptr_t words[BLOCK_BYTES / WORD_BYTES];
        size_t count = 0;
        for (unsigned from = 0; from <= BLOCKS; from++) {
            memset(words, 0, sizeof words);
            count = draw_links(&seed, from, words);
            if (from < BLOCKS)
                add_block(address_of(from), from, words, BLOCK_BYTES);
        }
        MtTally tally = { .latest = 0 };
        scan(words, count, copies, &tally, &count);
        check_classes(&tally);
        mt_tally_clear(&tally);
    }
    CHECK(copies ? copy_count > 50 : !copy_count);
}

/* Two trees in shuffled places, both too wide for the queue. The roots have one of them. */
static void test_wide_trees(uint64_t seed)
{
    enum { NODES = 40000, NODE_BYTES = 4 * WORD_BYTES, FIXED_BYTES = 640 << 10 };
    static uintptr_t places[NODES];
    for (unsigned i = 0; i < NODES; i++) {
        unsigned other = tap_random(&seed) % (i + 1);
        places[i] = places[other];
        places[other] = address_of(0) + i * 48;
    }
    for (unsigned i = 0; i < NODES; i++) {
        unsigned child = i * 2 + 2;
        const uintptr_t words[] = { child < NODES ? places[child] : 0, 0,
                                    child < NODES ? places[child + 1] : 0, 0 };
        add_block(places[i], 0, words, NODE_BYTES);
    }
    unsigned lost = 0;
    for (unsigned first = 1, width = 1; first < NODES; first = first * 2 + 2, width *= 2)
        lost += width < NODES - first ? width : NODES - first;
    MtTally tally = { .latest = 0 };
    size_t extra_bytes = 0;
    scan(places, 1, false, &tally, &extra_bytes);
    const MtTallyRow *rows = tally.rows.items;
    CHECK(tally.rows.count == 2 && rows[0].kind == MT_LEAK_DIRECT && rows[0].blocks == 1);
    CHECK(rows[0].first_address == places[1] && rows[1].blocks == lost - 1);
    CHECK(extra_bytes < NODES * 4 + FIXED_BYTES);
    mt_tally_clear(&tally);
}

int main(void)
{
    if (!start_heap(BLOCKS))
        return 1;
    RUN("classify/random-graphs", test_random_graphs(1, false));
    RUN("classify/on-a-copy", test_random_graphs(2, true));
    RUN("classify/wide-trees", test_wide_trees(2));
    return tap_finish();
}
