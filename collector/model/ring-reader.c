#include "collector/model/ring-reader.h"

#include <string.h>

/* Tickets wrap early in every run, so that a fault there cannot hide for days. */
#define FIRST_TICKET (0U - 2 * MT_RING_SLOTS)

void mt_ring_reader_init(MtRingReader *reader, MtRing *ring)
{
    *reader = (MtRingReader){ .ring = ring, .tail = FIRST_TICKET, .head = FIRST_TICKET };
    atomic_store(&ring->head, FIRST_TICKET);
    atomic_store(&ring->tail, FIRST_TICKET);
    atomic_store(&ring->wake_at, FIRST_TICKET);
}

static bool is_held(const MtRingReader *reader, uint32_t ticket)
{
    uint32_t index = ticket % MT_RING_SLOTS;
    return (reader->held[index / 32] >> index % 32) & 1;
}

/* Writers see this through the next release of the tail. */
static void toggle_held(MtRingReader *reader, uint32_t ticket)
{
    uint32_t index = ticket % MT_RING_SLOTS;
    reader->held_count += is_held(reader, ticket) ? -1 : 1;
    reader->held[index / 32] ^= 1U << index % 32;
    atomic_store_explicit(&reader->ring->held[index / 32], reader->held[index / 32],
                          memory_order_relaxed);
    atomic_store_explicit(&reader->ring->held_count, reader->held_count, memory_order_relaxed);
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
        if ((reader->holes[i] - ticket) % MT_RING_SLOTS == 0)
            return;
    }
    toggle_held(reader, ticket);
}

static inline bool copy_if_committed(MtRing *ring, uint32_t ticket, MtMessage *out)
{
    const MtMessage *slot = mt_ring_slot(ring, ticket);
    if (atomic_load_explicit(&slot->commit, memory_order_acquire) != ticket + 1)
        return false;
    memcpy(out, slot, sizeof *out);
    return true;
}

void mt_ring_reader_look(MtRingReader *reader)
{
    reader->head = atomic_load_explicit(&reader->ring->head, memory_order_acquire);
    if (reader->head - reader->tail > MT_RING_SLOTS) {
        reader->lost++;
        reader->tail = reader->head;
        reader->hole_count = reader->held_count = 0;
        memset(reader->held, 0, sizeof reader->held);
        atomic_store(&reader->ring->held_count, 0);
        for (size_t i = 0; i < MT_RING_SLOTS / 32; i++)
            atomic_store(&reader->ring->held[i], 0);
    }
}

bool mt_ring_reader_read(MtRingReader *reader, MtBatch *out)
{
    MtRing *ring = reader->ring;
    MtMessage *start = &out->storage[MT_MAX_HOLES];
    MtMessage *next = start;
    uint32_t ticket = reader->tail;
    for (; ticket != reader->head && next < start + MT_BATCH_MESSAGES; ticket++) {
        if (reader->held_count && is_held(reader, ticket))
            pass_held(reader, ticket);
        else if (copy_if_committed(ring, ticket, next))
            next++;
        else if (next == start && ticket + 1 != reader->head)
            open_hole(reader, ticket);
        else
            break; /* A closed hole goes before the batch, so none may open inside one. */
    }

    /* Whatever a message depends on was committed before it. So look at the holes after the batch,
     * and at older holes after newer ones. */
    for (uint32_t i = reader->hole_count; i-- > 0;) {
        if (copy_if_committed(ring, reader->holes[i], start - 1)) {
            start--;
            remove_hole(reader, i);
        }
    }
    if (ticket != reader->tail) {
        reader->tail = ticket;
        atomic_store_explicit(&ring->tail, ticket, memory_order_release);
    }
    out->first = start;
    out->end = next;
    return start != next;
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
    /* Pairs with a waiting writer's store of `waiting` and load of the tail. */
    atomic_store(&ring->tail, reader->tail);
    if (atomic_load(&ring->stalled))
        atomic_store(&ring->stalled, 0);
    return atomic_load(&ring->waiting) && atomic_exchange(&ring->waiting, 0);
}

bool mt_ring_reader_arm(MtRingReader *reader, bool at_next_message)
{
    uint32_t ticket = at_next_message ? reader->head : reader->tail + MT_RING_SLOTS / 2;
    atomic_store(&reader->ring->wake_at, ticket);
    return (int32_t)(atomic_load(&reader->ring->head) - ticket) <= 0;
}
