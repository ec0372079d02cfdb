/* Reads a ring in an order that respects every dependency between its messages. The program can
 * overwrite the ring, so the reader keeps its own copy of everything that it relies on. */
#pragma once

#include "common/ring.h"

enum { MT_MAX_HOLES = 256, MT_BATCH_MESSAGES = 256 };

typedef struct {
    MtRing *ring;
    uint32_t tail;
    uint32_t head; /* As of mt_ring_reader_look(). */
    uint32_t wake_at;
    uint32_t first_ticket; /* Since it has had this size. */
    uint8_t halvings;
    bool is_closed;
    uint32_t lost; /* Holes given up on, and damage. The owner takes it and resets it. */
    uint32_t hole_count;
    uint32_t held_count;
    uint32_t holes[MT_MAX_HOLES]; /* Tickets, oldest first. */
    uint32_t held[MT_RING_SLOTS / 32];
} MtRingReader;

/* Messages at [first, end). They may lie in the ring, where the program can change them at any
 * time, so each field must be read only once. */
typedef struct {
    const MtMessage *first;
    const MtMessage *end;
} MtRun;

/* What was read: first copies of the messages that have closed holes, then the rest. */
typedef struct {
    MtRun runs[2];
    MtMessage copies[MT_MAX_HOLES];
} MtBatch;

static inline uint32_t mt_ring_reader_slots(const MtRingReader *reader)
{
    return MT_RING_SLOTS >> reader->halvings;
}

/* `ring` is zeroed, and has no writer yet. */
void mt_ring_reader_init(MtRingReader *reader, MtRing *ring, unsigned halvings);

/* Notes how far the writers have come. Reading stops there, so it ends. */
void mt_ring_reader_look(MtRingReader *reader);

/* Gives the last batch's slots back to the writers. Returns false once there is nothing more. */
bool mt_ring_reader_read(MtRingReader *reader, MtBatch *out);

/* Stops waiting for a ticket whose writer says that it will never commit. */
void mt_ring_reader_abandon(MtRingReader *reader, uint32_t ticket);

/* Call after reading. Returns whether a writer sleeps on `wakings` and must be woken. */
bool mt_ring_reader_finish(MtRingReader *reader);

/* Asks for the doorbell at the next message, or else when the ring is half full. Returns false if
 * that has already happened. */
bool mt_ring_reader_arm(MtRingReader *reader, bool at_next_message);

/* To resize the ring: close it, read it and reopen it, and then finish. Writers find a closed ring
 * full. Closing can fail, when it is not worth trying now. Reopening returns false and keeps the
 * size if a message has not been committed. Slots that it gains must be zero. */
bool mt_ring_reader_close(MtRingReader *reader);
bool mt_ring_reader_reopen(MtRingReader *reader, unsigned halvings);
