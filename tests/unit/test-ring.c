/* The ring, with real writers. CI also runs this under ThreadSanitizer. */
#include "collector/model/ring-reader.h"
#include "tests/unit/tap.h"

#include <pthread.h>
#include <sched.h>
#include <string.h>

enum { WRITERS = 4, MESSAGES_EACH = 60000 };

static MtRing ring;
static MtRingReader reader;
static MtBatch batch;

#define FOR_EACH_MESSAGE(message)                                    \
    for (const MtRun *run = batch.runs; run < &batch.runs[2]; run++) \
        for (const MtMessage *(message) = run->first; (message) < run->end; (message)++)

static void reset(void)
{
    memset(&ring, 0, sizeof ring);
    mt_ring_reader_init(&reader, &ring, 0);
}

static uint32_t claim(void)
{
    uint32_t ticket;
    if (mt_ring_claim_plainly(&ring, false, &ticket))
        return ticket;
    for (MtClaim result; (result = mt_ring_claim(&ring, &ticket)) != MT_CLAIM_TAKEN;) {
        if (result == MT_CLAIM_FULL)
            sched_yield();
    }
    return ticket;
}

static void commit(uint32_t ticket, uint16_t thread, uint64_t number, uint64_t after)
{
    MtMessage *message = mt_ring_slot(&ring, ticket);
    message->thread = thread;
    message->address = number;
    message->size = after;
    mt_ring_commit(&ring, ticket);
}

/* Appends the numbers of what can be read, as digits. */
static uint64_t read_digits(void)
{
    uint64_t digits = 0;
    mt_ring_reader_look(&reader);
    while (mt_ring_reader_read(&reader, &batch)) {
        FOR_EACH_MESSAGE (message)
            digits = message->address ? digits * 10 + message->address : digits;
    }
    mt_ring_reader_finish(&reader);
    return digits;
}

static void write_laps(unsigned laps)
{
    for (unsigned i = 0; i < laps * MT_RING_SLOTS; i++) {
        commit(claim(), 0, 0, 0);
        if (i % 1000 == 0)
            read_digits();
    }
    read_digits();
}

static void test_hole_survives_laps_and_comes_first(void)
{
    reset();
    commit(claim(), 0, 1, 0);
    uint32_t slow = claim();
    mt_ring_slot(&ring, slow)->address = 3;
    commit(claim(), 0, 2, 0);
    CHECK(read_digits() == 12);
    write_laps(3);
    mt_ring_commit(&ring, slow);
    commit(claim(), 0, 4, 0);
    CHECK(read_digits() == 34);
    write_laps(1);
    CHECK(reader.held_count == 0 && reader.lost == 0);
}

static void test_abandoned_slot_is_used_again(void)
{
    reset();
    uint32_t abandoned = claim();
    commit(claim(), 0, 1, 0);
    CHECK(read_digits() == 1 && reader.held_count == 1);
    mt_ring_reader_abandon(&reader, abandoned);
    write_laps(1);
    CHECK(reader.held_count == 0);
}

static void test_dead_writers_cannot_wedge_it(void)
{
    reset();
    for (unsigned i = 0; i < 2 * MT_RING_SLOTS; i++) {
        claim();
        commit(claim(), 0, 7, 0);
        CHECK(read_digits() == 7);
    }
    CHECK(reader.lost == 2 * MT_RING_SLOTS - MT_MAX_HOLES);
}

static void test_overwritten_head_counts_as_loss(void)
{
    reset();
    atomic_store(&ring.head, 0x12345678);
    CHECK(read_digits() == 0 && reader.lost == 1);
    commit(claim(), 0, 5, 0);
    CHECK(read_digits() == 5);
}

static void test_size_stays_while_a_ticket_is_open(void)
{
    reset();
    uint32_t slow = claim();
    CHECK(mt_ring_reader_close(&reader) && mt_ring_claim(&ring, &(uint32_t){ 0 }) == MT_CLAIM_FULL);
    CHECK(read_digits() == 0 && !mt_ring_reader_reopen(&reader, 1));
    commit(slow, 0, 1, 0);
    commit(claim(), 0, 2, 0);
    CHECK(mt_ring_reader_close(&reader) && read_digits() == 12 &&
          mt_ring_reader_reopen(&reader, 1));
    commit(claim(), 0, 3, 0);
    CHECK(read_digits() == 3 && mt_ring_reader_slots(&reader) == MT_RING_SLOTS / 2);
}

static _Atomic uint64_t committed[WRITERS];

/* Each message names one of the next writer's that was committed before its own ticket was taken.
 */
static void *write_many(void *argument)
{
    uint16_t self = (uint16_t)(uintptr_t)argument;
    uint64_t seed = self;
    for (uint64_t number = 1; number <= MESSAGES_EACH; number++) {
        uint64_t after = atomic_load(&committed[(self + 1) % WRITERS]);
        uint32_t ticket = claim();
        if (tap_random(&seed) % 500 == 0)
            sched_yield();
        commit(ticket, self, number, after);
        atomic_store(&committed[self], number);
    }
    return NULL;
}

/* With `resizings`, it resizes the ring as often as it can, and counts that there. */
static void check_order_of_concurrent_writers(unsigned *resizings)
{
    reset();
    for (size_t i = 0; i < WRITERS; i++)
        committed[i] = 0;
    pthread_t threads[WRITERS];
    for (uintptr_t i = 0; i < WRITERS; i++)
        CHECK(pthread_create(&threads[i], NULL, write_many, (void *)i) == 0);
    uint64_t seen[WRITERS] = { 0 };
    unsigned disorders = 0;
    for (unsigned total = 0, turn = 0; total < WRITERS * MESSAGES_EACH; sched_yield()) {
        bool is_closed = resizings && mt_ring_reader_close(&reader);
        mt_ring_reader_look(&reader);
        while (mt_ring_reader_read(&reader, &batch)) {
            FOR_EACH_MESSAGE (message) {
                disorders += message->address != ++seen[message->thread] ||
                             message->size > seen[(message->thread + 1) % WRITERS];
                total++;
            }
        }
        if (is_closed)
            *resizings += mt_ring_reader_reopen(&reader, ++turn % (MT_RING_MAX_HALVINGS + 1));
        mt_ring_reader_finish(&reader);
    }
    for (size_t i = 0; i < WRITERS; i++)
        pthread_join(threads[i], NULL);
    CHECK(disorders == 0 && reader.lost == 0);
}

/* On a busy machine, some slot can be held at every try of a whole round. */
static void test_resizing_keeps_the_order(void)
{
    unsigned resizings = 0;
    for (unsigned round = 0; round < 50 && !resizings; round++)
        check_order_of_concurrent_writers(&resizings);
    CHECK(resizings > 0);
}

int main(void)
{
    RUN("ring/hole", test_hole_survives_laps_and_comes_first());
    RUN("ring/abandoned", test_abandoned_slot_is_used_again());
    RUN("ring/dead-writers", test_dead_writers_cannot_wedge_it());
    RUN("ring/overwritten", test_overwritten_head_counts_as_loss());
    RUN("ring/concurrent", check_order_of_concurrent_writers(NULL));
    RUN("ring/resized-meanwhile", test_resizing_keeps_the_order());
    RUN("ring/open-ticket", test_size_stays_while_a_ticket_is_open());
    return tap_finish();
}
