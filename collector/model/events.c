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

bool mt_events_switch(MtEvents *events, uint32_t process)
{
    if (events->size > MT_EVENTS_FULL_AT) {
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
