/* The events that have not been sent yet, already encoded. Adding one never sends anything: the
 * event loop flushes the stream when mt_events_are_urgent() says so. */
#pragma once

#include "collector/base/clock.h"
#include "collector/base/hot.h"
#include "common/format.h"
#include "common/writer.h"

enum { MT_EVENTS_BYTES = 256 << 10 };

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

/* Makes room for `bytes`, and brings the stream's time and process up to date. False if there is no
 * room. */
bool mt_events_switch(MtEvents *events, uint32_t process, size_t bytes);

/* Returns where up to `bytes` of a process's events go, or NULL if they are not wanted. */
static inline uint8_t *mt_events_begin(MtEvents *events, uint32_t process, size_t bytes)
{
    bool is_ready = events->process == process && events->tick == mt_clock.tick &&
                    events->size + bytes <= MT_EVENTS_BYTES;
    return events->are_wanted && (is_ready || mt_events_switch(events, process, bytes))
               ? &events->bytes[events->size]
               : NULL;
}

static inline void mt_events_end(MtEvents *events, const uint8_t *end)
{
    events->size = (size_t)(end - events->bytes);
}

/* For a value below 2^14. It takes one byte or two at random, which a branch would often get wrong.
 * Like the next two, it may write past the end that it returns. */
MT_HOT uint8_t *mt_events_put_short(uint8_t *out, uint32_t value)
{
    /* On a small device, a wrong branch costs less than the instructions that avoid it. */
    if (sizeof(void *) == 4 && value < 0x80) {
        *out = (uint8_t)value;
        return out + 1;
    }
    unsigned is_long = value >= 0x80;
    out[0] = (uint8_t)(value | is_long << 7);
    out[1] = (uint8_t)(value >> 7);
    return out + 1 + is_long;
}

MT_HOT uint8_t *mt_events_put(uint8_t *out, uint64_t value)
{
    return (sizeof(void *) == 4 && value < 0x80) || __builtin_expect(value < 1 << 14, 1)
               ? mt_events_put_short(out, (uint32_t)value)
               : mt_varint_put(out, value);
}

/* How each event of a site starts, encoded in advance but for its type. */
typedef struct __attribute__((aligned(4))) {
    uint8_t bytes[3];
    uint8_t size; /* 0 until it has been worked out. */
} MtSiteCode;

/* `site` is below 2^18. */
MtSiteCode mt_events_code_site(uint32_t site);

MT_HOT uint8_t *mt_events_put_site(uint8_t *out, const MtSiteCode *code, unsigned type)
{
    uint32_t word;
    memcpy(&word, code, sizeof word);
    uint8_t *end = out + code->size;
    word |= __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? type << 24 : type;
    memcpy(out, &word, sizeof word);
    return end;
}

/* `second` is left out for the types that have one number, and `weight` if it is 0. */
void mt_events_add(MtEvents *events, uint32_t process, MtEventType type, uint32_t site,
                   uint64_t first, uint64_t second, uint64_t weight);
