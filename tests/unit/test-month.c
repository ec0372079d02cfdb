/* Thirty days of a busy daemon and its short-lived children, on an injected clock. */
#include "collector/base/clock.h"
#include "collector/ingest/apply.h"
#include "collector/model/weight.h"
#include "collector/server/collector.h"
#include "collector/snapshots/content.h"
#include "collector/stream/merge-exited.h"
#include "common/text.h"
#include "tests/unit/tap.h"

enum {
    DAY_MS = 24 * 3600 * 1000,
    STEP_MS = 5 * 60 * 1000,
    STACKS = 4000,
    STACK_DEPTH = 5,
    NODES = STACKS * STACK_DEPTH,
    BLOCKS = 20000,
    CALLS_PER_STEP = 100,
    CHILD_STACKS = 50,
    MIB = 1 << 20,
};

static MtCollector collector;
static MtModel *const model = &collector.model;
static MtStream *const stream = &collector.stream;
static MtRing rings[2];
static uint64_t seed = 30;

static void post(MtProcess *process, MtMessage message)
{
    MtRing *ring = process->running->reader.ring;
    uint32_t ticket;
    while (mt_ring_claim(ring, &ticket) != MT_CLAIM_TAKEN)
        mt_apply_ring(process);
    message.thread = 1;
    *mt_ring_slot(ring, ticket) = message;
    mt_ring_commit(ring, ticket);
}

static MtProcess *start(MtRing *ring, const char *name, uint32_t stacks)
{
    MtGreeting greeting = { .pointer_bytes = sizeof(void *) };
    mt_text_copy(greeting.name, sizeof greeting.name, name);
    mt_text_copy(greeting.executable, sizeof greeting.executable, name);
    MtProcess *process = mt_model_add_process(model, &greeting, 0);
    mt_process_start(process, ring, 0);
    post(process, (MtMessage){ .type = MT_MESSAGE_THREAD, .extra = 1 });
    for (uint32_t i = 0; i < stacks * STACK_DEPTH; i++)
        post(process, (MtMessage){ .type = MT_MESSAGE_NODE,
                                   .node = MT_FIRST_NODE + i,
                                   .extra = i % STACK_DEPTH ? MT_FIRST_NODE + i - 1 : 1,
                                   .address = 0x10000 + 52 * i,
                                   .size = MT_HOW_CODE });
    return process;
}

static void allocate(MtProcess *process, uint32_t block, uint32_t stack)
{
    post(process, (MtMessage){ .type = MT_MESSAGE_ALLOCATE,
                               .node = MT_FIRST_NODE + stack * STACK_DEPTH + STACK_DEPTH - 1,
                               .address = 4096 * (block + 1ULL),
                               .size = tap_random(&seed) % 4096 });
}

static void run_child(void)
{
    MtProcess *child = start(&rings[1], "/bin/sh", CHILD_STACKS);
    for (uint32_t i = 0; i < CHILD_STACKS; i++)
        allocate(child, i, i);
    mt_apply_ring(child);
    mt_process_set_end(child, tap_random(&seed) % 10 ? MT_END_EXIT : MT_END_SIGNAL, 0);
    mt_model_stop_process(child);
}

/* Returns the most memory that the collector held meanwhile. */
static size_t run_days(MtProcess *daemon, unsigned days)
{
    size_t most_bytes = 0;
    for (unsigned step = 0; step < days * (DAY_MS / STEP_MS); step++) {
        mt_clock.tick = mt_clock.now_ms += STEP_MS;
        for (unsigned call = 0; call < CALLS_PER_STEP; call++) {
            uint32_t block = tap_random(&seed) % BLOCKS;
            post(daemon, (MtMessage){ .type = MT_MESSAGE_FREE, .address = 4096 * (block + 1ULL) });
            allocate(daemon, block, block % STACKS);
        }
        run_child();
        mt_registry_read_rings(&collector.registry);
        mt_registry_tend(&collector.registry);
        mt_sources_tend(&stream->sources);
        mt_stream_flush(stream);
        mt_merge_exited(&stream->sources, mt_stream_unsent_epoch(stream));
        most_bytes = mt_budget_used() > most_bytes ? mt_budget_used() : most_bytes;
    }
    return most_bytes;
}

static void test_month(void)
{
    mt_collector_init(&collector, NULL);
    MtProcess *daemon = start(&rings[0], "/usr/sbin/daemon", STACKS);
    size_t early_bytes = run_days(daemon, 5);
    size_t late_bytes = run_days(daemon, 25);
    int64_t snapshot_bytes = mt_content_write(stream, -1, MT_REASON_TIMER, UINT32_MAX);
    printf("# %zu bytes in days 1 to 5, %zu in days 6 to 30; a snapshot has %lld\n", early_bytes,
           late_bytes, (long long)snapshot_bytes);
    CHECK(daemon->running->blocks.count == BLOCKS && daemon->lost_events == 0);
    CHECK(late_bytes <= early_bytes + early_bytes / 100);
    CHECK(snapshot_bytes > NODES && snapshot_bytes < MIB);
}

/* 256 / (1 - exp(-(size + 1) / gap)), worked out with floating point. */
static void test_weights(void)
{
    static const struct {
        size_t size;
        uint32_t gap;
        uint64_t weight;
    } cases[] = {
        { 0, 1 << 28, 68719476864 }, { 23, 65536, 699179 }, { 999, 2000, 651 },
        { 1999, 2000, 405 },         { 4999, 2000, 279 },   { 9999, 2000, 258 },
        { 15999, 2000, 256 },        { 100, 0, 256 },       { 0, 1, 405 },
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        CHECK(mt_weight(cases[i].size, cases[i].gap) == cases[i].weight);
}

int main(void)
{
    RUN("/month/memory-is-flat-and-the-snapshot-small", test_month());
    RUN("/sampling/weights", test_weights());
    return tap_finish();
}
