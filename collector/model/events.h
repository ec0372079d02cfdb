/* The events that have not been sent yet, already encoded. Adding one never sends anything: the
 * event loop flushes the stream when mt_events_are_urgent() says so. */
#pragma once

#include "collector/base/clock.h"
#include "collector/base/hot.h"
#include "common/format.h"
#include "common/writer.h"

enum { MT_EVENTS_BYTES = 256 << 10, MT_EVENTS_FULL_AT = MT_EVENTS_BYTES - 6 * MT_MAX_VARINT_BYTES };

/* A buffer that filled up before the loop came round. */
typedef struct MtEventChunk {
    struct MtEventChunk *next;
    size_t size;
    uint8_t bytes[];
} MtEventChunk;

/* Appends a copy of `bytes`. It is outside the budget, like a sink's queue: the size of the buffers
 * that one turn of the loop reads bounds it. */
bool mt_event_chunks_add(MtEventChunk **list, const uint8_t *bytes, size_t size);
void mt_event_chunks_clear(MtEventChunk **list);

/* All zeros is empty. */
typedef struct {
    size_t size;
    uint64_t tick; /* Where the encoded events have left the time and the process. */
    uint32_t process;
    bool are_wanted; /* Someone is there to get them. */
    bool have_gap;   /* Totals have changed without events, so receivers need new totals. */
    MtEventChunk *full_chunks; /* Oldest first. */
    uint8_t bytes[MT_EVENTS_BYTES];
} MtEvents;

static inline bool mt_events_are_urgent(const MtEvents *events)
{
    return events->have_gap || events->full_chunks || events->size > MT_EVENTS_BYTES / 4 * 3;
}

/* Keeps no more events until the next flush, which will send totals in their place. */
void mt_events_start_gap(MtEvents *events);

/* Forgets the events, once they have been sent. */
void mt_events_clear(MtEvents *events);

/* Makes room, and brings the stream's time and process up to date. False if there is no room. */
bool mt_events_switch(MtEvents *events, uint32_t process);

/* Sizes and sites take one byte or two at random, which a branch would often get wrong. */
MT_HOT uint8_t *mt_events_put(uint8_t *out, uint64_t value)
{
    if (__builtin_expect(value >= 1 << 14, 0))
        return mt_varint_put(out, value);
    unsigned is_long = value >= 0x80;
    out[0] = (uint8_t)(value | is_long << 7);
    out[1] = (uint8_t)(value >> 7);
    return out + 1 + is_long;
}

/* `second` is left out for the types that have one number, and `weight` if it is 0. */
MT_HOT void mt_events_add(MtEvents *events, uint32_t process, MtEventType type, uint32_t site,
                          uint64_t first, uint64_t second, uint64_t weight)
{
    if (!events->are_wanted)
        return;
    if ((events->process != process || events->tick != mt_clock.tick ||
         events->size > MT_EVENTS_FULL_AT) &&
        !mt_events_switch(events, process))
        return;
    uint8_t *next = &events->bytes[events->size];
    if (weight)
        next = mt_varint_put(next, weight << MT_EVENT_BITS | MT_EVENT_WEIGHT);
    next = mt_events_put(next, site << MT_EVENT_BITS | type);
    next = mt_events_put(next, first);
    if (type != MT_EVENT_ALLOCATE && type != MT_EVENT_FREE_INHERITED)
        next = mt_events_put(next, second);
    events->size = (size_t)(next - events->bytes);
}
