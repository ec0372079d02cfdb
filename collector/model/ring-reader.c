#include "collector/model/ring-reader.h"

#include <string.h>

static uint32_t index_of(const MtRingReader *reader, uint32_t ticket)
{
    return ticket & (mt_ring_reader_slots(reader) - 1);
}

static void grant_room(const MtRingReader *reader)
{
    uint32_t end = reader->tail + mt_ring_reader_slots(reader);
    uint32_t plain_end =
        reader->wake_at - reader->head < end - reader->head ? reader->wake_at : end;
    atomic_store_explicit(&reader->ring->room, mt_grant(end, reader->halvings),
                          memory_order_release);
    atomic_store_explicit(&reader->ring->plain_room,
                          mt_grant(reader->held_count ? reader->tail : plain_end, reader->halvings),
                          memory_order_release);
}

static void start_at(MtRingReader *reader, uint32_t ticket, unsigned halvings)
{
    reader->tail = reader->head = reader->wake_at = reader->first_ticket = ticket;
    reader->halvings = (uint8_t)halvings;
    atomic_store(&reader->ring->head, ticket);
    atomic_store(&reader->ring->wake_at, ticket);
    grant_room(reader);
}

void mt_ring_reader_init(MtRingReader *reader, MtRing *ring, unsigned halvings)
{
    *reader = (MtRingReader){ .ring = ring };
    start_at(reader, MT_RING_FIRST_TICKET, halvings);
}

static bool is_held(const MtRingReader *reader, uint32_t ticket)
{
    uint32_t index = index_of(reader, ticket);
    return (reader->held[index / 32] >> index % 32) & 1;
}

/* Writers see this through the next grant. */
static void toggle_held(MtRingReader *reader, uint32_t ticket)
{
    uint32_t index = index_of(reader, ticket);
    reader->held_count += is_held(reader, ticket) ? -1 : 1;
    reader->held[index / 32] ^= 1U << index % 32;
    atomic_store_explicit(&reader->ring->held[index / 32], reader->held[index / 32],
                          memory_order_relaxed);
}

static void remove_hole(MtRingReader *reader, uint32_t position)
{
    reader->hole_count--;
    memmove(&reader->holes[position], &reader->holes[position + 1],
            (reader->hole_count - position) * sizeof *reader->holes);
}

static void open_hole(MtRingReader *reader, uint32_t ticket)
{
    if (reader->hole_count == MT_MAX_HOLES) {
        remove_hole(reader, 0);
        reader->lost++;
    }
    reader->holes[reader->hole_count++] = ticket;
    toggle_held(reader, ticket);
}

/* The writer skipped this ticket. The slot is free from the next lap on if its hole is closed. */
static void pass_held(MtRingReader *reader, uint32_t ticket)
{
    for (uint32_t i = 0; i < reader->hole_count; i++) {
        if (index_of(reader, reader->holes[i]) == index_of(reader, ticket))
            return;
    }
    toggle_held(reader, ticket);
}

static inline bool is_committed(const MtMessage *slot, uint32_t ticket)
{
    return atomic_load_explicit(&slot->commit, memory_order_acquire) == ticket + 1;
}

void mt_ring_reader_look(MtRingReader *reader)
{
    if (reader->is_closed)
        return;
    reader->head = atomic_load_explicit(&reader->ring->head, memory_order_acquire);
    if (reader->head - reader->tail > mt_ring_reader_slots(reader)) {
        reader->lost++;
        reader->tail = reader->head;
        reader->hole_count = reader->held_count = 0;
        memset(reader->held, 0, sizeof reader->held);
        for (size_t i = 0; i < MT_RING_SLOTS / 32; i++)
            atomic_store(&reader->ring->held[i], 0);
    }
}

/* Moves the tail to the next committed message, or to one that it is too early to give up on. */
static void pass_holes(MtRingReader *reader)
{
    for (; reader->tail != reader->head; reader->tail++) {
        uint32_t ticket = reader->tail;
        if (reader->held_count && is_held(reader, ticket))
            pass_held(reader, ticket);
        else if (ticket + 1 != reader->head &&
                 !is_committed(&reader->ring->slots[index_of(reader, ticket)], ticket))
            open_hole(reader, ticket);
        else
            break;
    }
}

/* It ends at anything unusual: a closed hole goes before a run, so none may open inside one. The
 * slot of a skipped ticket has an earlier ticket's commit. */
static MtRun read_run(MtRingReader *reader)
{
    uint32_t ticket = reader->tail;
    uint32_t index = index_of(reader, ticket);
    uint32_t count = reader->head - ticket;
    count = count < MT_BATCH_MESSAGES ? count : MT_BATCH_MESSAGES;
    uint32_t to_end = mt_ring_reader_slots(reader) - index;
    const MtMessage *first = &reader->ring->slots[index];
    const MtMessage *next = first;
    for (const MtMessage *end = first + (count < to_end ? count : to_end);
         next < end && is_committed(next, ticket); next++)
        ticket++;
    reader->tail = ticket;
    return (MtRun){ .first = first, .end = next };
}

bool mt_ring_reader_read(MtRingReader *reader, MtBatch *out)
{
    pass_holes(reader);
    grant_room(reader);
    out->runs[1] = read_run(reader);

    /* Whatever a message depends on was committed before it. So look at the holes after the run,
     * and at older holes after newer ones. */
    MtMessage *end = &out->copies[MT_MAX_HOLES];
    MtMessage *first = end;
    for (uint32_t i = reader->hole_count; i-- > 0;) {
        const MtMessage *slot = &reader->ring->slots[index_of(reader, reader->holes[i])];
        if (is_committed(slot, reader->holes[i])) {
            memcpy(--first, slot, sizeof *slot);
            remove_hole(reader, i);
        }
    }
    out->runs[0] = (MtRun){ .first = first, .end = end };
    return first != end || out->runs[1].first != out->runs[1].end;
}

void mt_ring_reader_abandon(MtRingReader *reader, uint32_t ticket)
{
    for (uint32_t i = 0; i < reader->hole_count; i++) {
        if (reader->holes[i] == ticket) {
            remove_hole(reader, i);
            return;
        }
    }
}

bool mt_ring_reader_finish(MtRingReader *reader)
{
    MtRing *ring = reader->ring;
    if (reader->is_closed)
        return false;
    /* Pairs with a waiting writer's store of `waiting` and load of the room. */
    atomic_store(&ring->room,
                 mt_grant(reader->tail + mt_ring_reader_slots(reader), reader->halvings));
    if (atomic_load(&ring->stalled))
        atomic_store(&ring->stalled, 0);
    bool wakes = atomic_load(&ring->waiting) && atomic_exchange(&ring->waiting, 0);
    if (wakes)
        atomic_fetch_add(&ring->wakings, 1);
    return wakes;
}

bool mt_ring_reader_arm(MtRingReader *reader, bool at_next_message)
{
    reader->wake_at =
        at_next_message ? reader->head : reader->tail + mt_ring_reader_slots(reader) / 2;
    atomic_store(&reader->ring->wake_at, reader->wake_at);
    grant_room(reader);
    return (int32_t)(atomic_load(&reader->ring->head) - reader->wake_at) <= 0;
}

/* It is beyond every grant, and has the first slot at any size. A zeroed slot looks committed for
 * the last ticket before the wrap, so the first lap must not have that one. */
static uint32_t find_fresh_ticket(uint32_t head)
{
    uint32_t ticket = (head + 3 * MT_RING_SLOTS) & (0U - MT_RING_SLOTS);
    return ticket + MT_RING_SLOTS ? ticket : 0;
}

bool mt_ring_reader_close(MtRingReader *reader)
{
    enum { TRIES = 4 };
    for (unsigned i = 0; i < TRIES && !reader->held_count && !reader->is_closed; i++) {
        mt_ring_reader_look(reader);
        uint32_t head = reader->head;
        reader->is_closed =
            atomic_compare_exchange_strong(&reader->ring->head, &head, find_fresh_ticket(head));
    }
    return reader->is_closed;
}

bool mt_ring_reader_reopen(MtRingReader *reader, unsigned halvings)
{
    bool is_empty = reader->tail == reader->head && !reader->held_count;
    reader->is_closed = false;
    if (is_empty)
        start_at(reader, find_fresh_ticket(reader->head), halvings);
    else
        atomic_store(&reader->ring->head, reader->head);
    return is_empty;
}
