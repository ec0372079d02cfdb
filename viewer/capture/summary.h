/* The packed lists that make up a slice's summary. The readers are inline because queries spend
 * most of their time in them. */
#pragma once

#include "viewer/capture/events.h"

typedef struct {
    guint32 process;
    guint32 site;
    guint64 counters[MV_COUNTERS];
} MvSiteChange;

/* What blocks born at one tick added to a site's live counters: negative for frees. */
typedef struct {
    guint32 process;
    guint32 site;
    guint64 birth_tick;
    guint64 bytes;
    guint64 blocks;
} MvOldBlocks;

/* A packed change starts with a 16-bit head: two flags, and then a two-bit length for each field.
 * With the lengths known in advance, a reader can load all fields at once. With varints, each would
 * have to wait for the one before. */
enum {
    MV_CHANGE_IS_FRACTIONAL = 1,
    MV_CHANGE_IS_PROCESS = 2,
    MV_CHANGE_FLAG_BITS = 2,
    MV_CHANGE_PADDING_BYTES = 8
};

typedef struct {
    const guint8 *next;
    const guint8 *end;
} MvChanges;

/* Changes come in order of process and site. `last` is the previous one, or zeroed. */
void mv_site_change_write(GByteArray *out, const MvSiteChange *change, const MvSiteChange *last);
/* Takes `out`, and returns the list. */
GByteArray *mv_site_changes_end(GByteArray *out);
void mv_old_blocks_write(GByteArray *out, const MvOldBlocks *blocks);

/* The sum of `count` lists of changes. */
GByteArray *mv_site_changes_merge(GByteArray *const *lists, guint count);

static inline guint64 mv_summary_signed(MtCursor *input)
{
    guint64 zigzag = mv_event_varint(input);
    return (zigzag >> 1) ^ -(zigzag & 1);
}

static inline MvChanges mv_site_changes_open(const GByteArray *list)
{
    return (MvChanges){ list->data, list->data + list->len - MV_CHANGE_PADDING_BYTES };
}

static inline guint mv_change_field_bytes(guint code)
{
    return 0x8210 >> 4 * code & 15;
}

__attribute__((always_inline)) static inline guint64 mv_change_field(MvChanges *input, guint head,
                                                                     guint field)
{
    static const guint64 masks[] = { 0, G_MAXUINT8, G_MAXUINT16, G_MAXUINT64 };
    guint code = head >> (MV_CHANGE_FLAG_BITS + 2 * field) & 3;
    guint64 word;
    memcpy(&word, input->next, sizeof word);
    input->next += mv_change_field_bytes(code);
    word = GUINT64_FROM_LE(word) & masks[code];
    return (word >> 1) ^ -(word & 1);
}

/* Each unpacks the next entry, or returns FALSE at the end. The first's `out` starts zeroed. */
__attribute__((always_inline)) static inline gboolean mv_site_change_read(MvChanges *input,
                                                                          MvSiteChange *out)
{
    guint head;
    for (;;) {
        if (input->next == input->end)
            return FALSE;
        head = input->next[0] | input->next[1] << 8;
        input->next += 2;
        if (G_LIKELY(!(head & MV_CHANGE_IS_PROCESS)))
            break;
        out->process = mv_change_field(input, head, 0);
    }
    out->site += mv_change_field(input, head, 0);
    guint64 unit = head & MV_CHANGE_IS_FRACTIONAL ? 1 : MV_COUNT_ONE;
    out->counters[MV_COUNTER_LIVE_BYTES] = mv_change_field(input, head, 1);
    out->counters[MV_COUNTER_LIVE_BLOCKS] = mv_change_field(input, head, 2) * unit;
    out->counters[MV_COUNTER_ALLOCATIONS] = mv_change_field(input, head, 3) * unit;
    out->counters[MV_COUNTER_ALLOCATED_BYTES] = mv_change_field(input, head, 4);
    out->counters[MV_COUNTER_FREES] = mv_change_field(input, head, 5) * unit;
    out->counters[MV_COUNTER_TEMPORARY] = mv_change_field(input, head, 6) * unit;
    return TRUE;
}

static inline gboolean mv_old_blocks_read(MtCursor *input, MvOldBlocks *out)
{
    out->process = mv_event_varint(input);
    out->site = mv_event_varint(input);
    out->birth_tick = mv_summary_signed(input);
    out->bytes = mv_summary_signed(input);
    out->blocks = mv_summary_signed(input);
    return !input->failed;
}
