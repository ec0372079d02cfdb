#include "collector/model/events.h"

static uint8_t buffer[MT_EVENTS_BYTES];

MtEvents mt_events = { .next = buffer, .limit = &buffer[sizeof buffer - 6 * MT_MAX_VARINT_BYTES] };

size_t mt_events_take(const uint8_t **out)
{
    size_t size = (size_t)(mt_events.next - buffer);
    *out = mt_events.next = buffer;
    mt_events.process = 0;
    mt_events.tick = 0;
    return size;
}

void mt_events_switch(uint32_t process)
{
    if (mt_events.next > mt_events.limit)
        mt_events.send();
    uint8_t *next = mt_events.next;
    if (mt_clock.tick != mt_events.tick)
        next =
            mt_varint_put(next, (mt_clock.tick - mt_events.tick) << MT_EVENT_BITS | MT_EVENT_TICK);
    if (process != mt_events.process)
        next = mt_varint_put(next, (uint64_t)process << MT_EVENT_BITS | MT_EVENT_PROCESS);
    mt_events.tick = mt_clock.tick;
    mt_events.process = process;
    mt_events.next = next;
}
