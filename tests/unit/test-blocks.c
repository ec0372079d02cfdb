/* The table of blocks against an array, and the memory that it takes. */
#include "collector/model/blocks.h"
#include "tests/unit/tap.h"

enum { PLACES = 6000, FIRST_ADDRESS = 0x10000 };

typedef struct {
    const char *name;
    uintptr_t stride;
    size_t most_size;
    uint32_t most_site;
    uint64_t ticks_per_step;
} Shape;

static const Shape shapes[] = {
    { "blocks/dense", 24, 24, 1000, 1 },
    { "blocks/full-pages", 16, 16, 1000, 1 },
    { "blocks/sharing-granules", 8, 8, 1000, 1 },
    { "blocks/odd-and-unaligned", 7, 7, 1000, 1 },
    { "blocks/some-too-large", 1200, 1200, 1000, 1 },
    { "blocks/sparse", 1 << 16, 1 << 16, 1000, 1 },
    { "blocks/many-sites", 32, 32, 2 * MT_CELL_SITES, 1 },
    { "blocks/two-years", 32, 32, 1000, 1000000 },
};

static MtBlock model[PLACES];
static uint8_t states[PLACES];

static bool is_same(const MtBlock *first, const MtBlock *second)
{
    return first->address == second->address &&
           (!first->address || (first->size == second->size && first->birth == second->birth));
}

typedef struct {
    uintptr_t stride;
    uintptr_t latest;
    uint32_t count;
    bool is_ordered;
} Visit;

static bool check_entry(const MtEntry *entry, void *context)
{
    Visit *visit = context;
    size_t place = (entry->block.address - FIRST_ADDRESS) / visit->stride;
    visit->is_ordered &= entry->block.address > visit->latest;
    visit->latest = entry->block.address;
    visit->count++;
    return is_same(&entry->block, &model[place]) && mt_entry_state(entry) == states[place];
}

static void check_searches(const MtBlocks *blocks, uintptr_t stride, uint64_t *seed)
{
    uintptr_t first = FIRST_ADDRESS + tap_random(seed) % (PLACES * stride);
    uintptr_t last = first + tap_random(seed) % (PLACES / 4 * stride);
    uint32_t all = 0, in_range = 0;
    const MtBlock *before = NULL;
    for (const MtBlock *block = model; block < &model[PLACES]; block++) {
        bool is_even = block->address && block->address % 2 == 0;
        all += block->address != 0;
        in_range += is_even && block->address >= first && block->address <= last;
        before = is_even && block->address <= first ? block : before;
    }
    Visit visit = { .stride = stride };
    CHECK(mt_blocks_visit(blocks, check_entry, &visit) && visit.count == all &&
          all == blocks->count);
    visit = (Visit){ .stride = stride, .is_ordered = true };
    CHECK(mt_blocks_visit_range(blocks, first, last, check_entry, &visit));
    CHECK(visit.count == in_range && visit.is_ordered);
    MtEntry entry;
    bool is_touched = before && first <= mt_block_end(before);
    CHECK(mt_blocks_find_touched(blocks, first, &entry) == is_touched);
    CHECK(!is_touched || is_same(&entry.block, before));
}

static bool has_even_size(const MtBlock *block, void *context)
{
    (void)context;
    return block->size % 2 == 0;
}

static uint32_t halve_site(const MtBlock *block, void *context)
{
    (void)context;
    return mt_birth_site(block->birth) / 2;
}

static bool clear_state(const MtEntry *entry, void *context)
{
    (void)context;
    mt_entry_set_state(entry, 0);
    return true;
}

static void replace_with_inherited_copy(MtBlocks *blocks)
{
    MtBlocks copy = { .count = 0 };
    mt_blocks_visit(blocks, clear_state, NULL);
    memset(states, 0, sizeof states);
    CHECK(mt_blocks_copy(blocks, &copy));
    mt_blocks_clear(blocks);
    *blocks = copy;
    mt_blocks_make_inherited(blocks, halve_site, NULL);
    for (MtBlock *block = model; block < &model[PLACES]; block++)
        block->birth = mt_birth(halve_site(block, NULL), MT_TICK_INHERITED);
}

static void change(MtBlocks *blocks, const Shape *shape, unsigned step, bool adds, uint64_t *seed)
{
    uint32_t place = tap_random(seed) % PLACES;
    const MtBlock block = {
        FIRST_ADDRESS + place * shape->stride, tap_random(seed) % (shape->most_size + 1),
        mt_birth(tap_random(seed) % shape->most_site,
                 step % 50 ? step * shape->ticks_per_step : MT_TICK_INHERITED)
    };
    MtBlock old = { .address = 0 };
    CHECK(adds ? mt_blocks_put(blocks, &block, &old)
               : mt_blocks_take(blocks, block.address, &old) == (model[place].address != 0));
    CHECK(is_same(&old, &model[place]));
    model[place] = adds ? block : (MtBlock){ .address = 0 };
    MtEntry entry;
    CHECK(mt_blocks_find(blocks, block.address, &entry) == adds);
    CHECK(!adds || mt_entry_state(&entry) == 0);
    states[place] = step % (MT_BLOCK_STATE_MASK + 1);
    if (adds)
        mt_entry_set_state(&entry, states[place]);
}

static void test_against_array(const Shape *shape)
{
    uint64_t seed = shape->stride;
    memset(model, 0, sizeof model);
    MtBlocks blocks = { .count = 0 };
    for (unsigned step = 1; step <= 60000 && !tap_current_failed; step++) {
        /* It fills up and drains, twice. */
        change(&blocks, shape, step, tap_random(&seed) % 100 < (step / 15000 % 2 ? 3U : 97U),
               &seed);
        if (step % 7001 == 0)
            mt_blocks_tidy(&blocks);
        if (step % 19001 == 0) {
            mt_blocks_filter(&blocks, has_even_size, NULL);
            for (MtBlock *block = model; block < &model[PLACES]; block++)
                block->address = has_even_size(block, NULL) ? block->address : 0;
        }
        if (step % 13001 == 0)
            replace_with_inherited_copy(&blocks);
        if (step % 500 == 0)
            check_searches(&blocks, shape->stride, &seed);
    }
    mt_blocks_clear(&blocks);
    CHECK(mt_budget_used() == 0);
}

/* Blocks of these sizes, as glibc lays them out in `heaps` heaps that grow in turn. */
static void test_memory(size_t least_size, size_t most_size, unsigned heaps, unsigned block_bytes)
{
    enum { BLOCKS = 50000, HEAP_BYTES = 1 << 29, FIXED_BYTES = 64 << 10 };
    const size_t word = sizeof(void *);
    uintptr_t used[4] = { 0 };
    MtBlocks blocks = { .count = 0 };
    MtBlock old;
    for (unsigned i = 0; i < BLOCKS; i++) {
        size_t size = least_size + i % (most_size - least_size + 1);
        uintptr_t address = FIRST_ADDRESS + i % heaps * HEAP_BYTES + used[i % heaps];
        used[i % heaps] += (size + 3 * word - 1) & -(2 * word);
        CHECK(mt_blocks_put(&blocks, &(MtBlock){ address, size, mt_birth(1, 1) }, &old));
    }
    CHECK(mt_budget_used() <= BLOCKS * block_bytes + FIXED_BYTES);
    mt_blocks_tidy(&blocks);
    CHECK(mt_budget_used() <= BLOCKS * block_bytes);
    mt_blocks_clear(&blocks);
}

static void test_stops_at_the_limit(void)
{
    MtBlocks blocks = { .count = 0 };
    MtBlock found;
    mt_budget_set_limit(1 << 20);
    uintptr_t last = 0;
    while (mt_blocks_put(&blocks, &(MtBlock){ .address = last + 32 }, &found))
        last += 32;
    CHECK(mt_budget_used() <= 1 << 20 && blocks.count == last / 32);
    CHECK(mt_blocks_take(&blocks, last, &found) && mt_blocks_take(&blocks, 32, &found));
    mt_budget_set_limit(SIZE_MAX);
    mt_blocks_clear(&blocks);
}

int main(void)
{
    const unsigned small_bytes = sizeof(void *) == 4 ? 12 : 16;
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
        RUN(shapes[i].name, test_against_array(&shapes[i]));
    RUN("memory/16-to-48", test_memory(16, 48, 1, small_bytes));
    RUN("memory/48", test_memory(48, 48, 1, small_bytes));
    RUN("memory/three-heaps", test_memory(16, 48, 3, small_bytes));
    RUN("memory/300", test_memory(300, 300, 1, 32));
    RUN("memory/up-to-5000", test_memory(1, 5000, 2, 32));
    RUN("memory/limit", test_stops_at_the_limit());
    return tap_finish();
}
