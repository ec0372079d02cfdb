#include "collector/model/events.h"

#include <stdlib.h>

bool mt_event_chunks_add(MtEventChunk **list, const uint8_t *bytes, size_t size)
{
    MtEventChunk *chunk = malloc(sizeof *chunk + size);
    if (!chunk)
        return false;
    *chunk = (MtEventChunk){ .size = size };
    memcpy(chunk->bytes, bytes, size);
    while (*list)
        list = &(*list)->next;
    *list = chunk;
    return true;
}

void mt_event_chunks_clear(MtEventChunk **list)
{
    for (MtEventChunk *chunk; (chunk = *list); free(chunk))
        *list = chunk->next;
}

static void empty_buffer(MtEvents *events)
{
    events->size = 0;
    events->process = 0;
    events->tick = 0;
}

void mt_events_start_gap(MtEvents *events)
{
    events->have_gap |= events->are_wanted;
    events->are_wanted = false;
}

void mt_events_clear(MtEvents *events)
{
    mt_event_chunks_clear(&events->full_chunks);
    events->have_gap = false;
    empty_buffer(events);
}

bool mt_events_switch(MtEvents *events, uint32_t process, size_t bytes)
{
    if (events->size + bytes + 2 * MT_MAX_VARINT_BYTES > MT_EVENTS_BYTES) {
        if (!mt_event_chunks_add(&events->full_chunks, events->bytes, events->size)) {
            mt_events_start_gap(events);
            return false;
        }
        empty_buffer(events);
    }
    uint8_t *next = &events->bytes[events->size];
    if (mt_clock.tick != events->tick)
        next = mt_varint_put(next, (mt_clock.tick - events->tick) << MT_EVENT_BITS | MT_EVENT_TICK);
    if (process != events->process)
        next = mt_varint_put(next, (uint64_t)process << MT_EVENT_BITS | MT_EVENT_PROCESS);
    events->tick = mt_clock.tick;
    events->process = process;
    events->size = (size_t)(next - events->bytes);
    return true;
}

MtSiteCode mt_events_code_site(uint32_t site)
{
    uint8_t bytes[MT_MAX_VARINT_BYTES] = { 0 };
    MtSiteCode code = { .size = (uint8_t)(mt_varint_put(bytes, site << MT_EVENT_BITS) - bytes) };
    memcpy(code.bytes, bytes, sizeof code.bytes);
    return code;
}

void mt_events_add(MtEvents *events, uint32_t process, MtEventType type, uint32_t site,
                   uint64_t first, uint64_t second, uint64_t weight)
{
    uint8_t *next = mt_events_begin(events, process, 4 * MT_MAX_VARINT_BYTES);
    if (!next)
        return;
    if (weight)
        next = mt_varint_put(next, weight << MT_EVENT_BITS | MT_EVENT_WEIGHT);
    next = mt_events_put(next, site << MT_EVENT_BITS | type);
    next = mt_events_put(next, first);
    if (type != MT_EVENT_ALLOCATE && type != MT_EVENT_FREE_INHERITED)
        next = mt_events_put(next, second);
    mt_events_end(events, next);
}
