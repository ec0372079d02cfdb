#include "viewer/capture/summary.h"

#include "common/writer.h"

enum { MAX_ENTRY_BYTES = 96 };

static gboolean counts_blocks(MvCounter counter)
{
    return counter != MV_COUNTER_LIVE_BYTES && counter != MV_COUNTER_ALLOCATED_BYTES;
}

static void write_fields(GByteArray *out, guint head, const gint64 *fields, guint count)
{
    guint8 bytes[MAX_ENTRY_BYTES];
    guint size = 2;
    for (guint i = 0; i < count; i++) {
        guint64 zigzag = (guint64)fields[i] << 1 ^ -(guint64)(fields[i] < 0);
        guint code = (zigzag > 0) + (zigzag > G_MAXUINT8) + (zigzag > G_MAXUINT16);
        head |= code << (MV_CHANGE_FLAG_BITS + 2 * i);
        zigzag = GUINT64_TO_LE(zigzag);
        memcpy(bytes + size, &zigzag, sizeof zigzag);
        size += mv_change_field_bytes(code);
    }
    bytes[0] = head & G_MAXUINT8;
    bytes[1] = head >> 8;
    g_byte_array_append(out, bytes, size);
}

void mv_site_change_write(GByteArray *out, const MvSiteChange *change, const MvSiteChange *last)
{
    if (change->process != last->process)
        write_fields(out, MV_CHANGE_IS_PROCESS, &(gint64){ change->process }, 1);
    gboolean is_fractional = FALSE;
    for (MvCounter counter = 0; counter < MV_COUNTERS; counter++)
        is_fractional |= counts_blocks(counter) && change->counters[counter] % MV_COUNT_ONE;
    gint64 fields[1 + MV_COUNTERS] = { (gint64)change->site - last->site };
    for (MvCounter counter = 0; counter < MV_COUNTERS; counter++) {
        gint64 value = (gint64)change->counters[counter];
        fields[1 + counter] =
            counts_blocks(counter) && !is_fractional ? value / MV_COUNT_ONE : value;
    }
    write_fields(out, is_fractional ? MV_CHANGE_IS_FRACTIONAL : 0, fields, G_N_ELEMENTS(fields));
}

GByteArray *mv_site_changes_end(GByteArray *out)
{
    /* Trims the array. It rounds its capacity up, and these arrays take most of the index's
     * memory. */
    gsize size = out->len + MV_CHANGE_PADDING_BYTES;
    guint8 *bytes = g_malloc0(size);
    if (out->len)
        memcpy(bytes, out->data, out->len);
    g_byte_array_unref(out);
    return g_byte_array_new_take(bytes, size);
}

void mv_old_blocks_write(GByteArray *out, const MvOldBlocks *blocks)
{
    guint8 bytes[MAX_ENTRY_BYTES];
    MtWriter writer = mt_writer(bytes, sizeof bytes);
    mt_writer_varint(&writer, blocks->process);
    mt_writer_varint(&writer, blocks->site);
    mt_writer_signed(&writer, (gint64)blocks->birth_tick);
    mt_writer_signed(&writer, (gint64)blocks->bytes);
    mt_writer_signed(&writer, (gint64)blocks->blocks);
    g_byte_array_append(out, bytes, writer.size);
}

typedef struct {
    MvChanges input;
    MvSiteChange change;
    guint64 key; /* G_MAXUINT64 at the end. */
} Head;

static void advance(Head *head)
{
    head->key = mv_site_change_read(&head->input, &head->change)
                    ? (guint64)head->change.process << 32 | head->change.site
                    : G_MAXUINT64;
}

GByteArray *mv_site_changes_merge(GByteArray *const *lists, guint count)
{
    GByteArray *out = g_byte_array_new();
    g_autofree Head *heads = g_new0(Head, count);
    for (guint i = 0; i < count; i++) {
        heads[i].input = mv_site_changes_open(lists[i]);
        advance(&heads[i]);
    }
    for (MvSiteChange last = { 0 };;) {
        guint64 key = G_MAXUINT64;
        for (guint i = 0; i < count; i++)
            key = MIN(key, heads[i].key);
        if (key == G_MAXUINT64)
            return mv_site_changes_end(out);
        MvSiteChange sum = { key >> 32, .site = (guint32)key };
        for (Head *head = heads; head < heads + count; head++) {
            if (head->key != key)
                continue;
            for (MvCounter counter = 0; counter < MV_COUNTERS; counter++)
                sum.counters[counter] += head->change.counters[counter];
            advance(head);
        }
        mv_site_change_write(out, &sum, &last);
        last = sum;
    }
}
