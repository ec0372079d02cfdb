/* Messages, from the ring to the books: the short way against the long one, and little memory. */
#include "collector/ingest/apply.h"
#include "collector/ingest/cap.h"
#include "collector/measure/own-room.h"
#include "collector/model/model.h"
#include "tests/unit/tap.h"

#include <string.h>

enum { NODES = 40, THREADS = 3, PLACES = 3000, MIB = 1 << 20 };

static MtModel models[2];
static MtRing rings[2];

static void post(MtProcess *process, MtMessage message)
{
    MtRing *ring = process->running->reader.ring;
    uint32_t ticket;
    while (mt_ring_claim(ring, &ticket) != MT_CLAIM_TAKEN)
        mt_apply_ring(process);
    *mt_ring_slot(ring, ticket) = message;
    mt_ring_commit(ring, ticket);
}

static void post_node(MtProcess *process, uint32_t number)
{
    post(process, (MtMessage){ .type = MT_MESSAGE_NODE,
                               .node = MT_FIRST_NODE + number,
                               .extra = 1,
                               .address = 0x1000 + number,
                               .size = MT_HOW_TABLE });
}

static void post_block(MtProcess *process, uint32_t node, uint32_t place)
{
    post(process, (MtMessage){ .type = MT_MESSAGE_ALLOCATE,
                               .thread = 1,
                               .node = MT_FIRST_NODE + node,
                               .address = 0x10000 + 48ULL * place,
                               .size = 40 });
}

static MtProcess *start(MtModel *model, MtRing *ring, uint32_t flags)
{
    memset(ring, 0, sizeof *ring);
    MtProcess *process = mt_model_add_process(model, &(MtGreeting){ .flags = flags }, 0);
    mt_process_start(process, ring, MT_RING_MAX_HALVINGS);
    for (unsigned thread = 1; thread <= THREADS; thread++)
        post(process,
             (MtMessage){ .type = MT_MESSAGE_THREAD, .thread = (uint16_t)thread, .extra = thread });
    for (uint32_t node = 0; node < NODES; node++)
        post_node(process, node);
    return process;
}

static MtMessage draw_message(uint64_t *seed, uint64_t latest_address)
{
    static const MtMessageType types[] = {
        MT_MESSAGE_ALLOCATE,   MT_MESSAGE_ALLOCATE, MT_MESSAGE_ALLOCATE,     MT_MESSAGE_FREE,
        MT_MESSAGE_FREE,       MT_MESSAGE_FREE,     MT_MESSAGE_RESIZE_BEGIN, MT_MESSAGE_RESIZE_END,
        MT_MESSAGE_RESIZE_END, MT_MESSAGE_FAILED,
    };
    MtMessage message = { .type = types[tap_random(seed) % (sizeof types / sizeof *types)] };
    message.thread = (uint16_t)(1 + tap_random(seed) % THREADS);
    message.node = MT_FIRST_NODE + tap_random(seed) % NODES;
    message.size = tap_random(seed) % 1100;
    message.address = 0x10000 + tap_random(seed) % PLACES * 24ULL;
    message.address = tap_random(seed) % 3 ? message.address : latest_address;
    return message;
}

static void check_same_books(const MtProcess *quick, const MtProcess *slow)
{
    CHECK(quick->heap_bytes == slow->heap_bytes && quick->peak_bytes == slow->peak_bytes &&
          quick->recent_max_bytes == slow->recent_max_bytes && quick->peak_tick == slow->peak_tick);
    CHECK(quick->running->blocks.count == slow->running->blocks.count &&
          quick->unmatched_frees == slow->unmatched_frees);
    CHECK(quick->sites.all.count == slow->sites.all.count);
    for (uint32_t i = 0; i < quick->sites.all.count; i++) {
        MtSite first = quick->sites.all.items[i];
        const MtSite *second = &slow->sites.all.items[i];
        first.moment = second->moment;
        first.event_code = second->event_code;
        /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): it has no padding. */
        CHECK(memcmp(&first, second, sizeof first) == 0);
    }
    const MtEvents *events = &quick->model->events;
    CHECK(events->size && events->size == slow->model->events.size);
    CHECK(memcmp(events->bytes, slow->model->events.bytes, events->size) == 0);
}

/* A process whose allocator seems hidden never takes the short way. */
static void test_short_way_changes_nothing(uint64_t seed, uint64_t first_tick)
{
    mt_clock.tick = mt_clock.now_ms = first_tick;
    MtProcess *both[] = { start(&models[0], &rings[0], 0),
                          start(&models[1], &rings[1], MT_JOIN_MALLOC_IS_NOT_OURS) };
    MtMessage message = { .address = 0x10000 };
    for (unsigned round = 0; round < 200 && !tap_current_failed; round++) {
        models[0].events.are_wanted = models[1].events.are_wanted = true;
        for (unsigned i = 0; i < 300; i++) {
            message = draw_message(&seed, message.address);
            post(both[0], message);
            post(both[1], message);
        }
        for (unsigned i = 0; i < 2; i++)
            mt_apply_ring(both[i]);
        check_same_books(both[0], both[1]);
        for (unsigned i = 0; i < 2; i++)
            mt_events_clear(&models[i].events);
        mt_clock.epoch += round % 3 == 0;
        mt_clock.tick = mt_clock.now_ms += tap_random(&seed) % 400;
    }
    CHECK(!both[0]->lost_events && both[0]->moment_epoch && !both[1]->moment_epoch);
    mt_model_clear(&models[0]);
    mt_model_clear(&models[1]);
}

/* Within three standard errors of a sample that is not too thin to mean anything. */
static bool is_near(const MtProcess *process, uint64_t truth)
{
    int64_t error = (int64_t)(process->heap_bytes - truth);
    return process->sample_bytes <= 32 << 10 &&
           (uint64_t)(error * error) <= 9 * truth * process->sample_bytes;
}

static void test_gives_memory_back_from_the_largest(void)
{
    enum { MANY = 300000, FEW = 3000 };
    MtProcess *large = start(&models[0], &rings[0], 0);
    MtProcess *small = start(&models[0], &rings[1], 0);
    for (uint32_t i = 0; i < MANY; i++)
        post_block(i < FEW ? small : large, 0, i);
    mt_apply_ring(large);
    mt_apply_ring(small);
    CHECK(mt_budget_used() > 2 * MIB && !large->sample_bytes);
    mt_budget_set_spare(MIB / 2);
    mt_cap_make_room(&models[0]);
    mt_budget_set_spare(SIZE_MAX);
    CHECK(mt_budget_used() <= MIB / 2 && is_near(large, (MANY - FEW) * 40));
    CHECK(!small->sample_bytes && small->heap_bytes == FEW * 40);
    mt_model_clear(&models[0]);
}

/* It goes on announcing stacks, as a shim does until it sees that it should not. */
static void test_loses_no_event_at_the_limit(void)
{
    enum { STACKS = 30000, BLOCKS = 200000 };
    mt_budget_set_limit(MIB);
    MtProcess *greedy = start(&models[0], &rings[0], 0);
    MtProcess *modest = start(&models[0], &rings[1], 0);
    bool was_cut_first = false;
    for (uint32_t i = 0; i < BLOCKS; i++) {
        if (i >= NODES && i < STACKS)
            post_node(greedy, i);
        post_block(greedy, i % STACKS, i);
        was_cut_first |= rings[0].cut && !rings[1].cut && !greedy->sample_bytes;
        if (i % 1000 == 0)
            post_block(modest, 0, i);
    }
    mt_apply_ring(greedy);
    mt_apply_ring(modest);
    mt_budget_set_limit(SIZE_MAX);
    CHECK(was_cut_first && greedy->sample_bytes && greedy->flags & MT_PROCESS_FLAG_CUT_STACKS);
    CHECK(!greedy->lost_events && is_near(greedy, BLOCKS * 40));
    CHECK(!modest->lost_events && modest->heap_bytes == BLOCKS / 1000 * 40);
    mt_model_clear(&models[0]);
}

static void test_admits_a_thread_at_the_limit(void)
{
    enum { BLOCKS = 2000, NEW_THREAD = 20 };
    MtProcess *process = start(&models[0], &rings[0], 0);
    for (uint32_t i = 0; i < BLOCKS; i++)
        post_block(process, 0, i);
    mt_apply_ring(process);
    mt_budget_set_limit(mt_budget_used());
    post(process, (MtMessage){ .type = MT_MESSAGE_THREAD, .thread = NEW_THREAD, .extra = 99 });
    post(process, (MtMessage){ .type = MT_MESSAGE_ALLOCATE,
                               .thread = NEW_THREAD,
                               .node = MT_FIRST_NODE,
                               .address = 0x8000,
                               .size = 40 });
    mt_apply_ring(process);
    mt_budget_set_limit(SIZE_MAX);
    CHECK(!process->lost_events && process->threads.count == THREADS + 1);
    mt_model_clear(&models[0]);
}

static void test_spares_less_as_the_device_fills(void)
{
    CHECK(mt_own_room_spare_bytes(17 * MIB, 4 * MIB) == 10 * MIB);
    CHECK(mt_own_room_spare_bytes(21 * MIB, 0) == 10 * MIB);
    CHECK(mt_own_room_spare_bytes(MIB, 2 * MIB) == MIB);
    CHECK(mt_own_room_spare_bytes(0, MIB) == 192 << 10);
}

int main(void)
{
    RUN("plain/same-as-general", test_short_way_changes_nothing(1, 1));
    RUN("plain/past-49-days", test_short_way_changes_nothing(2, (1ULL << 32) - 20000));
    RUN("cap/gives-back", test_gives_memory_back_from_the_largest());
    RUN("cap/loses-nothing", test_loses_no_event_at_the_limit());
    RUN("cap/admits-a-thread", test_admits_a_thread_at_the_limit());
    RUN("room/spare", test_spares_less_as_the_device_fills());
    return tap_finish();
}
