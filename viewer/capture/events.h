/* Decodes a chunk of events. It is inline because indexing and replay spend their time here. */
#pragma once

#include "common/cursor.h"
#include "viewer/capture/ledger.h"

/* About 35 years. */
#define MV_MAX_TICK (G_GUINT64_CONSTANT(1) << 40)

typedef struct {
    MtCursor input;
    guint64 tick;
} MvEventReader;

typedef struct {
    MtEventType type; /* Never MT_EVENT_WEIGHT. */
    guint64 operand;  /* The site, or the serial. */
    guint64 size;
    guint64 bytes;  /* Weighted. */
    guint64 blocks; /* Weighted, in 256ths. */
    guint64 age;
} MvEvent;

/* Up to four bytes take no branch on their length, which the processor could not predict. */
__attribute__((always_inline)) static inline guint64 mv_event_varint(MtCursor *input)
{
    guint32 word = G_MAXUINT32;
    if (G_LIKELY(mt_cursor_left(input) >= sizeof word))
        memcpy(&word, input->next, sizeof word);
    word = GUINT32_FROM_LE(word);
    guint32 ends = ~word & 0x80808080;
    if (G_UNLIKELY(!ends)) {
        MtCursor copy = *input; /* Lets the caller's cursor stay in registers. */
        guint64 value = mt_cursor_varint(&copy);
        *input = copy;
        return value;
    }
    input->next += __builtin_ctz(ends) / 8 + 1;
    word &= (ends ^ (ends - 1)) & 0x7f7f7f7f;
    word = (word & 0x007f007f) | (word & 0x7f007f00) >> 1;
    return (word & 0x3fff) | (word & 0x3fff0000) >> 2;
}

/* Returns FALSE at the end, or on damage, which sets `input.failed`. */
__attribute__((always_inline)) static inline gboolean mv_event_read(MvEventReader *self,
                                                                    MvEvent *out)
{
    const guint64 type_mask = (1 << MT_EVENT_BITS) - 1;
    MtCursor *input = &self->input;
    guint64 weight = MV_COUNT_ONE;
    guint64 head;
    for (;; weight = head >> MT_EVENT_BITS) {
        if (input->next == input->end)
            return FALSE;
        head = mv_event_varint(input);
        if (G_LIKELY((head & type_mask) != MT_EVENT_WEIGHT))
            break;
    }
    *out =
        (MvEvent){ .type = head & type_mask, .operand = head >> MT_EVENT_BITS, .blocks = weight };

    if (out->type == MT_EVENT_TICK) {
        self->tick += out->operand;
        if (self->tick > MV_MAX_TICK)
            mt_cursor_fail(input);
    } else if (out->type != MT_EVENT_PROCESS) {
        out->bytes = out->size = mv_event_varint(input);
        if (G_UNLIKELY(weight != MV_COUNT_ONE))
            out->bytes = (out->bytes * weight + MV_COUNT_ONE / 2) / MV_COUNT_ONE;
        if (out->type == MT_EVENT_FREE || out->type == MT_EVENT_FREE_TEMPORARY)
            out->age = mv_event_varint(input);
        else if (out->type == MT_EVENT_INHERIT)
            out->blocks *= mv_event_varint(input);
    }
    return !input->failed;
}

/* With many sites, most of an event's time goes on waiting for its account. So events are decoded
 * in batches, and accounts are fetched ahead. */
enum { MV_BATCH_EVENTS = 256, MV_EVENTS_AHEAD = 16 };

typedef struct {
    MvEvent events[MV_BATCH_EVENTS + MV_EVENTS_AHEAD];
} MvBatch;

static inline guint64 mv_low_bits(guint64 word, guint count)
{
    return word & ((G_GUINT64_CONSTANT(1) << count) - 1);
}

/* Most allocations and frees fit in eight bytes, and then all their varints are read at once.
 * Returns FALSE, having read nothing, for any other event. */
__attribute__((always_inline)) static inline gboolean mv_event_read_short(MtCursor *input,
                                                                          MvEvent *out)
{
    guint64 word;
    if (G_UNLIKELY(mt_cursor_left(input) < sizeof word))
        return FALSE;
    memcpy(&word, input->next, sizeof word);
    word = GUINT64_FROM_LE(word);
    MtEventType type = mv_low_bits(word, MT_EVENT_BITS);
    guint64 head_end = ~word & 0x8080808080808080, size_end = head_end & (head_end - 1);
    guint64 end = size_end & (size_end - (type != MT_EVENT_ALLOCATE));
    if (G_UNLIKELY(type > MT_EVENT_FREE_TEMPORARY || !end))
        return FALSE;
    guint bytes = __builtin_ctzll(end) / 8 + 1;
    guint size_shift = 7 * (__builtin_ctzll(head_end) / 8 + 1);
    guint age_shift = 7 * (__builtin_ctzll(size_end) / 8 + 1);
    input->next += bytes;

    word = (word & 0x007f007f007f007f) | (word & 0x7f007f007f007f00) >> 1;
    word = (word & 0x00003fff00003fff) | (word & 0x3fff00003fff0000) >> 2;
    word = (word & 0x000000000fffffff) | (word & 0x0fffffff00000000) >> 4;
    out->type = type;
    out->operand = mv_low_bits(word, size_shift) >> MT_EVENT_BITS;
    out->bytes = out->size = mv_low_bits(word, age_shift) >> size_shift;
    out->blocks = MV_COUNT_ONE;
    out->age = mv_low_bits(word, 7 * bytes) >> age_shift;
    return TRUE;
}

/* Returns how many it has read. The operand of a tick becomes the chunk's time. */
static inline guint mv_batch_read(MvBatch *self, MvEventReader *shared, guint most)
{
    MvEventReader reader = *shared;
    guint count = 0;
    for (most = MIN(most, MV_BATCH_EVENTS); count < most; count++) {
        MvEvent *event = &self->events[count];
        if (mv_event_read_short(&reader.input, event))
            continue;
        if (!mv_event_read(&reader, event))
            break;
        if (event->type == MT_EVENT_TICK)
            event->operand = reader.tick;
    }
    *shared = reader;
    return count;
}

/* The later event's operand may be no site at all, which does no harm. */
static inline void mv_batch_fetch_ahead(const MvEvent *event, const void *by_site, gsize size)
{
    guintptr address = (guintptr)by_site + event[MV_EVENTS_AHEAD].operand * size;
    __builtin_prefetch((const void *)address, 1);
    __builtin_prefetch((const void *)(address + size - 1), 1);
}

/* When the block was allocated. Inherited ones date from the start of their process. */
static inline guint64 mv_event_birth(const MvEvent *event, guint64 tick, guint64 start_tick)
{
    if (event->type == MT_EVENT_INHERIT || event->type == MT_EVENT_FREE_INHERITED)
        return start_tick;
    return tick - MIN(event->age, tick);
}

static inline gboolean mv_event_adds(const MvEvent *event)
{
    return event->type == MT_EVENT_ALLOCATE || event->type == MT_EVENT_INHERIT;
}

static inline gboolean mv_event_has_age(const MvEvent *event)
{
    return event->type == MT_EVENT_FREE || event->type == MT_EVENT_FREE_TEMPORARY;
}

static inline void mv_event_apply(const MvEvent *event, guint64 tick, MvLedger *ledger,
                                  MvAccount *account)
{
    if (mv_event_adds(event)) {
        mv_ledger_add_live(ledger, account, event->bytes, event->blocks);
        mv_ledger_check_peak(ledger, tick);
        if (event->type == MT_EVENT_ALLOCATE) {
            account->counters[MV_COUNTER_ALLOCATIONS] += event->blocks;
            account->counters[MV_COUNTER_ALLOCATED_BYTES] += event->bytes;
        }
    } else {
        mv_ledger_add_live(ledger, account, -event->bytes, -event->blocks);
        account->counters[MV_COUNTER_FREES] += event->blocks;
        if (event->type == MT_EVENT_FREE_TEMPORARY)
            account->counters[MV_COUNTER_TEMPORARY] += event->blocks;
    }
}
