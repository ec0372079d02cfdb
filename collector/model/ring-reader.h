/* Reads a ring in an order that respects every dependency between its messages. The program can
 * overwrite the ring, so the reader keeps its own copy of everything that it relies on. */
#pragma once

#include "common/ring.h"

enum { MT_MAX_HOLES = 256, MT_BATCH_MESSAGES = 256 };

typedef struct {
    MtRing *ring;
    uint32_t tail;
    uint32_t head; /* As of mt_ring_reader_look(). */
    uint32_t lost; /* Holes given up on, and damage. The owner takes it and resets it. */
    uint32_t hole_count;
    uint32_t held_count;
    uint32_t holes[MT_MAX_HOLES]; /* Tickets, oldest first. */
    uint32_t held[MT_RING_SLOTS / 32];
} MtRingReader;

/* Copies of messages, at [first, end). */
typedef struct {
    const MtMessage *first;
    const MtMessage *end;
    MtMessage storage[MT_MAX_HOLES + MT_BATCH_MESSAGES];
} MtBatch;

/* `ring` is zeroed, and has no writer yet. */
void mt_ring_reader_init(MtRingReader *reader, MtRing *ring);

/* Notes how far the writers have come. Reading stops there, so it ends. */
void mt_ring_reader_look(MtRingReader *reader);

/* Returns false once there is nothing more. */
bool mt_ring_reader_read(MtRingReader *reader, MtBatch *out);

/* Stops waiting for a ticket whose writer says that it will never commit. */
void mt_ring_reader_abandon(MtRingReader *reader, uint32_t ticket);

/* Call after reading. Returns whether a writer sleeps on the ring's tail and must be woken. */
bool mt_ring_reader_finish(MtRingReader *reader);

/* Asks for the doorbell at the next message, or else when the ring is half full. Returns false if
 * that has already happened. */
bool mt_ring_reader_arm(MtRingReader *reader, bool at_next_message);
