/* Holders against a plain model, on random heaps, and on a broker's. */
#include "collector/holders/pins.h"
#include "tests/unit/fake-heap.h"

enum { BLOCKS = 64, SITES = 64, BLOCK_WORDS = 8, VARIABLES = 8, HEAP_ADDRESS = 0x20000010 };

/* Bit n stands for block n. */
typedef uint64_t Set;

static struct {
    uint32_t sites[BLOCKS];
    size_t sizes[BLOCKS];
    Set targets[BLOCKS];
    Set variables[VARIABLES];
    Set stack;
    Set roots;
} heap;

static Set blocks_of(uint32_t site)
{
    Set set = 0;
    for (unsigned i = 0; i < BLOCKS; i++)
        set |= (Set)(heap.sites[i] == site) << i;
    return set;
}

static Set targets_of(Set holders)
{
    Set set = 0;
    for (unsigned i = 0; i < BLOCKS; i++)
        set |= holders >> i & 1 ? heap.targets[i] & ~((Set)1 << i) : 0;
    return set;
}

static Set reach(Set start, Set freed)
{
    Set set = start & ~freed;
    for (Set before = 0; before != set; set |= targets_of(set) & ~freed)
        before = set;
    return set;
}

static uint64_t bytes_of(Set set)
{
    uint64_t bytes = 0;
    for (unsigned i = 0; i < BLOCKS; i++)
        bytes += set >> i & 1 ? heap.sizes[i] : 0;
    return bytes;
}

/* Every other word stays 0, so that none forms a packed pointer. */
static Set draw_pointers(uint64_t *seed, uintptr_t spacing, unsigned near, unsigned percent,
                         uintptr_t *words, size_t count)
{
    Set set = 0;
    for (size_t i = 0; i < count; i += 2) {
        unsigned to = (near + tap_random(seed) % (tap_random(seed) % 4 ? 4 : BLOCKS)) % BLOCKS;
        bool is_there = tap_random(seed) % 100 < percent;
        words[i] = is_there ? HEAP_ADDRESS + to * spacing + (tap_random(seed) % 6 ? 0 : 8) : 0;
        set |= (Set)is_there << to;
    }
    return set;
}

static void scan_random_heap(uint64_t *seed, bool copies, size_t room_bytes, MtScanResult *out)
{
    /* The table has close blocks in pages, and the others in its list. */
    uintptr_t spacing = tap_random(seed) % 2 ? 96 : 0x9000;
    unsigned site_count = 1 + tap_random(seed) % (room_bytes ? SITES : 12);
    unsigned percent = 25 + tap_random(seed) % 40;
    for (unsigned i = 0; i < BLOCKS; i++) {
        uintptr_t words[BLOCK_WORDS + 2] = { 0 };
        heap.sites[i] = tap_random(seed) % site_count;
        heap.sizes[i] = (BLOCK_WORDS + tap_random(seed) % 2) * WORD_BYTES;
        heap.targets[i] = draw_pointers(seed, spacing, i, percent, words, BLOCK_WORDS);
        add_block(HEAP_ADDRESS + i * spacing, heap.sites[i], words, heap.sizes[i]);
    }
    uintptr_t variables[2 * VARIABLES] = { 0 }, stack[4] = { 0 };
    heap.roots = heap.stack = draw_pointers(seed, spacing, BLOCKS / 2, 40, stack, 4);
    for (unsigned i = 0; i < VARIABLES; i++)
        heap.roots |= heap.variables[i] =
            draw_pointers(seed, spacing, 0, percent, &variables[2 * i], 1);
    size_t extra_bytes = 0;
    mt_budget_set_limit(room_bytes ? mt_budget_used() + room_bytes : SIZE_MAX);
    scan_heap(&(Roots){ variables, 2 * VARIABLES, stack, 4 }, copies, out, &extra_bytes);
    mt_budget_set_limit(SIZE_MAX);
}

/* The blocks that a step may stand for, if those of its parent are `before`. */
static Set follow(const MtHolderStep *step, Set before)
{
    Set set = step->link == MT_LINK_STACK    ? heap.stack
              : step->link == MT_LINK_DIRECT ? targets_of(before)
                                             : reach(targets_of(before), 0);
    for (unsigned i = 0; step->link == MT_LINK_VARIABLE && i < VARIABLES; i++) {
        if (VARIABLES_ADDRESS + 2 * i * WORD_BYTES - step->place <= step->span)
            set |= heap.variables[i];
    }
    return step->link == MT_LINK_PASSED ? set : set & blocks_of(step->site);
}

static void check_paths(const MtHolders *holders)
{
    static Set sets[MT_MAX_KEYS + 1];
    uint64_t bytes = holders->unplaced_bytes, stack_bytes = 0;
    for (uint32_t i = 0; i < holders->steps.count; i++) {
        const MtHolderStep *step = &holders->steps.items[i];
        CHECK(step->parent <= i && !step->parent == (step->link < MT_LINK_DIRECT));
        sets[i + 1] = follow(step, sets[step->parent]);
        CHECK(sets[i + 1] && step->bytes <= bytes_of(sets[i + 1]));
        bytes += step->link == MT_LINK_PASSED ? 0 : step->bytes;
        stack_bytes += step->link == MT_LINK_STACK ? step->total_bytes : 0;
    }
    CHECK(bytes == bytes_of(reach(heap.roots, 0)));
    Set variables = 0;
    for (unsigned i = 0; i < VARIABLES; i++)
        variables |= heap.variables[i];
    CHECK(holders->flags != MT_HOLDERS_KNOWN ||
          stack_bytes == bytes - bytes_of(reach(variables, 0)));
}

static uint64_t find_sum(const MtTally *sums, MtHolderRow kind, uint32_t site, uint32_t other)
{
    for (uint32_t i = 0; i < sums->rows.count; i++) {
        const MtTallyRow *row = &sums->rows.items[i];
        if (row->kind == kind && row->site == site && row->detail == other)
            return row->bytes;
    }
    return 0;
}

static void check_sums(const MtHolders *holders)
{
    const Set reached = reach(heap.roots, 0);
    for (uint32_t site = 0; site < SITES; site++) {
        uint64_t expected = bytes_of(reached & ~reach(heap.roots, blocks_of(site)));
        uint64_t retained = find_sum(&holders->sums, MT_ROW_RETAINED, site, 0);
        CHECK(holders->flags & MT_HOLDERS_RETAINED_LOWER_BOUND ? retained <= expected
                                                               : retained == expected);
    }
    for (uint32_t i = 0; i < holders->sums.rows.count; i++) {
        const MtTallyRow *row = &holders->sums.rows.items[i];
        const Set holder = reached & blocks_of((uint32_t)row->detail);
        if (row->kind == MT_ROW_REFERRER)
            CHECK(row->bytes <= bytes_of(targets_of(holder) & blocks_of(row->site)));
        if (row->kind == MT_ROW_RETAINED_PART)
            CHECK(row->bytes <=
                  bytes_of(reached & ~reach(heap.roots, holder) & blocks_of(row->site)));
    }
}

/* Counts the heaps with cycles. */
static void check_leaks(const MtScanResult *result, unsigned *cycle_count)
{
    const Set leaked = ~reach(heap.roots, 0);
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < result->leaks.rows.count; i++) {
        const MtTallyRow *row = &result->leaks.rows.items[i];
        bytes += row->kind == MT_LEAK_INTERIOR ? 0 : row->bytes;
    }
    CHECK(bytes == bytes_of(leaked));
    Set ringed = 0;
    for (unsigned i = 0; i < BLOCKS; i++)
        ringed |= reach(targets_of((Set)1 << i), 0) & leaked & (Set)1 << i;
    CHECK(ringed || !result->cycles.rows.count);
    for (uint32_t i = 0; i < result->cycles.rows.count; i++) {
        const MtTallyRow *edge = &result->cycles.rows.items[i];
        CHECK(targets_of(leaked & blocks_of((uint32_t)edge->detail)) & leaked &
              blocks_of(edge->site));
    }
    *cycle_count += result->cycles.rows.count > 0;
}

static void test_random_heaps(uint64_t seed, bool copies)
{
    unsigned cycle_count = 0;
    for (unsigned round = 0; round < 200 && !tap_current_failed; round++) {
        MtScanResult result = { .id = 0 };
        scan_random_heap(&seed, copies, 0, &result);
        CHECK(result.holders.flags == MT_HOLDERS_KNOWN);
        check_paths(&result.holders);
        check_sums(&result.holders);
        check_leaks(&result, &cycle_count);
        mt_scan_result_clear(&result);
    }
    CHECK(cycle_count > 10 && (copies ? copy_count > 100 : !copy_count));
}

/* The leaks stay exact, and what is told of holders stays true. */
static void test_little_memory(uint64_t seed)
{
    unsigned counts[3] = { 0 }, cycle_count = 0;
    for (size_t room_bytes = 96 << 10; room_bytes < 256 << 10 && !tap_current_failed;
         room_bytes += 768) {
        MtScanResult result = { .id = 0 };
        scan_random_heap(&seed, false, room_bytes, &result);
        uint32_t flags = result.holders.flags;
        counts[!flags ? 0 : flags == MT_HOLDERS_KNOWN ? 1 : 2]++;
        if (flags) {
            check_paths(&result.holders);
            check_sums(&result.holders);
        }
        check_leaks(&result, &cycle_count);
        mt_scan_result_clear(&result);
    }
    CHECK(counts[0] && counts[1] && counts[2]);
}

enum { MESSAGES = 20000, MESSAGE = 0, PAYLOAD = 2, QUEUED = 4, RETAINED = 6, PLACE_BYTES = 48 };

static uintptr_t place_of(unsigned message, unsigned part)
{
    return message < MESSAGES ? HEAP_ADDRESS + (3 * message + part) * PLACE_BYTES : 0;
}

/* All messages are on one list. Four in five are in a queue too, and the rest on another list. */
static void test_broker(bool copies)
{
    enum { BYTES = 4 * WORD_BYTES, FIXED_BYTES = 704 << 10 };
    for (unsigned i = 0; i < MESSAGES; i++) {
        unsigned next = i % 5 == 4 ? i + 5 : i + 1 + (i % 5 == 3);
        add_block(place_of(i, 0), MESSAGE,
                  (uintptr_t[]){ place_of(i - 1, 0), 0, place_of(i, 1), 0 }, BYTES);
        add_block(place_of(i, 1), PAYLOAD, (uintptr_t[4]){ 0 }, BYTES);
        add_block(place_of(i, 2), i % 5 == 4 ? RETAINED : QUEUED,
                  (uintptr_t[]){ place_of(next, 2), 0, place_of(i, 0), 0 }, BYTES);
    }
    const uintptr_t variables[] = { place_of(MESSAGES - 1, 0), 0, place_of(0, 2), 0,
                                    place_of(4, 2) };
    MtScanResult result = { .id = 0 };
    size_t extra_bytes = 0;
    scan_heap(&(Roots){ .variables = variables, .variable_count = 5 }, copies, &result,
              &extra_bytes);
    const MtHolders *holders = &result.holders;
    uint64_t payloads[5] = { 0 };
    for (uint32_t i = 0; i < holders->steps.count; i++) {
        const MtHolderStep *step = &holders->steps.items[i], *root = step;
        while (root->parent)
            root = &holders->steps.items[root->parent - 1];
        payloads[(root->place - VARIABLES_ADDRESS) / WORD_BYTES] +=
            step->site == PAYLOAD ? step->blocks : 0;
    }
    CHECK(payloads[0] == 1 && payloads[2] == MESSAGES / 5 * 4 && payloads[4] == MESSAGES / 5 - 1);
    uint64_t percent =
        find_sum(&holders->sums, MT_ROW_REFERRER, MESSAGE, QUEUED) * 100 / (MESSAGES * BYTES);
    CHECK(percent >= 74 && percent <= 86);
    CHECK(find_sum(&holders->sums, MT_ROW_RETAINED, MESSAGE, 0) == 2 * MESSAGES * BYTES);
    CHECK(find_sum(&holders->sums, MT_ROW_RETAINED, QUEUED, 0) == MESSAGES / 5 * 4 * BYTES);
    CHECK(copies || extra_bytes < 3 * MESSAGES * 4 + FIXED_BYTES);

    mt_holders_prune(&result.holders, 6);
    uint64_t bytes = holders->unplaced_bytes;
    for (uint32_t i = 0; i < holders->steps.count; i++)
        bytes += holders->steps.items[i].bytes;
    CHECK(holders->steps.count <= 6 && bytes == 3 * MESSAGES * BYTES);
    CHECK(mt_holders_need_site(holders, QUEUED, 4096) && !mt_holders_need_site(holders, 1, 4096));
    mt_scan_result_clear(&result);
}

/* On 32 bits, some constant always points into a large heap. */
static void test_odd_pointer_takes_no_block(void)
{
    add_block(place_of(0, 0), QUEUED, (uintptr_t[4]){ place_of(0, 1) }, 4 * WORD_BYTES);
    add_block(place_of(0, 1), PAYLOAD, (uintptr_t[4]){ 0 }, 4 * WORD_BYTES);
    const uintptr_t variables[] = { place_of(0, 1) + 3, 0, place_of(0, 0) };
    MtScanResult result = { .id = 0 };
    scan_heap(&(Roots){ .variables = variables, .variable_count = 3 }, false, &result,
              &(size_t){ 0 });
    const MtHolderStep *steps = result.holders.steps.items;
    CHECK(result.holders.steps.count == 2 && steps[1].site == PAYLOAD && steps[1].parent == 1);
    mt_scan_result_clear(&result);
}

static void test_pins(void)
{
    static const struct {
        size_t free_bytes, size;
        uint32_t site;
    } blocks[] = { { 0, 100, 1 },    { 40000, 24, 2 },    { 8, 24, 3 },
                   { 30000, 24, 2 }, { 30000, 20000, 4 }, { 200, 24, 5 } };
    MtTally sums = { .latest = 0 };
    MtPins pins = { .sums = &sums };
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) {
        mt_pins_add_free(&pins, blocks[i].free_bytes);
        mt_pins_add_block(&pins, &(MtBlock){ 16, blocks[i].size, mt_birth(blocks[i].site, 1) });
    }
    mt_pins_add_free(&pins, 1 << 20);
    mt_pins_end_area(&pins);
    mt_pins_finish(&pins);
    const MtTallyRow *rows = sums.rows.items;
    CHECK(sums.rows.count == 2 && rows[0].site == 2 && rows[0].bytes == 50000 &&
          rows[0].blocks == 2);
    CHECK(rows[1].site == 3 && rows[1].bytes == 20000);
    mt_tally_clear(&sums);
}

int main(void)
{
    if (!start_heap(SITES))
        return 1;
    RUN("holders/random-heaps", test_random_heaps(1, false));
    RUN("holders/on-a-copy", test_random_heaps(2, true));
    RUN("holders/little-memory", test_little_memory(3));
    RUN("holders/broker", test_broker(false));
    RUN("holders/broker-on-a-copy", test_broker(true));
    RUN("holders/odd-pointer", test_odd_pointer_takes_no_block());
    RUN("holders/pins", test_pins());
    return tap_finish();
}
