/* The events that have not been sent yet, already encoded. */
#pragma once

#include "collector/base/clock.h"
#include "collector/base/hot.h"
#include "common/format.h"
#include "common/writer.h"

enum { MT_EVENTS_BYTES = 256 << 10 };

typedef struct {
    uint8_t *next;
    uint8_t *limit; /* Past this, an event might not fit. */
    uint64_t tick;  /* Where the encoded events have left the time and the process. */
    uint32_t process;
    bool are_wanted;    /* Someone is there to get them. */
    void (*send)(void); /* Called when the buffer is full; it calls mt_events_take(). */
} MtEvents;

extern MtEvents mt_events;

/* Returns the size of a chunk of the events so far, which is good until the next event. */
size_t mt_events_take(const uint8_t **out);

/* Makes room, and brings the stream's time and process up to date. */
void mt_events_switch(uint32_t process);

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
MT_HOT void mt_events_add(uint32_t process, MtEventType type, uint32_t site, uint64_t first,
                          uint64_t second, uint64_t weight)
{
    if (!mt_events.are_wanted)
        return;
    if (mt_events.process != process || mt_events.tick != mt_clock.tick ||
        mt_events.next > mt_events.limit)
        mt_events_switch(process);
    uint8_t *next = mt_events.next;
    if (weight)
        next = mt_varint_put(next, weight << MT_EVENT_BITS | MT_EVENT_WEIGHT);
    next = mt_events_put(next, site << MT_EVENT_BITS | type);
    next = mt_events_put(next, first);
    if (type != MT_EVENT_ALLOCATE && type != MT_EVENT_FREE_INHERITED)
        next = mt_events_put(next, second);
    mt_events.next = next;
}
