/* Decodes the chunks that are tables: nodes, sites and totals. */
#include "viewer/capture/decode.h"
#include "viewer/capture/events.h"

#include <glib/gi18n.h>

gboolean mv_decode_row(MtCursor *input, guint64 columns, guint64 *out, gsize known)
{
    for (gsize column = 0; column < known; column++)
        out[column] = mt_cursor_varint(input);
    for (guint64 column = known; column < columns && !input->failed; column++)
        mt_cursor_varint(input);
    return !input->failed;
}

gboolean mv_decode_nodes(MvCapture *self, MtCursor *input)
{
    guint64 id = mt_cursor_varint(input);
    if (id == 0 || id > self->nodes->count)
        return FALSE;
    for (; mt_cursor_left(input); id++) {
        guint64 distance = mt_cursor_varint(input);
        guint64 origin = mt_cursor_varint(input);
        guint64 address = mt_cursor_varint(input);
        guint64 module = origin >> MT_HOW_BITS;
        if (input->failed || distance == 0 || distance > id || module >= self->modules->len)
            return FALSE;
        if (id < self->nodes->count)
            continue; /* A later segment repeats it. */
        if (!mv_capture_spend(self, sizeof(MvNode)))
            return FALSE;
        MtHow how = origin & ((1 << MT_HOW_BITS) - 1);
        if (!mv_nodes_add(self->nodes, id - distance, module, how, address))
            return mv_capture_refuse(self, _("a stack is malformed or deeper than 4,096 frames"));
    }
    return TRUE;
}

static gboolean define_site(MvCapture *self, MvProcess *process, guint64 site, guint64 node,
                            guint64 thread, guint64 kind)
{
    if (site >= MT_MAX_SITES || thread >= MT_MAX_THREADS || node >= self->nodes->count)
        return FALSE;
    guint32 count = process->ledger.site_count;
    if (site >= count) {
        if (!mv_capture_spend(self, (site + 1 - count) * (sizeof(MvSite) + sizeof(MvAccount))))
            return FALSE;
        mv_process_grow_sites(process, site + 1);
    }
    process->sites[site] = (MvSite){ node, thread };
    process->ledger.accounts[site].kind = MIN(kind, MT_SITE_KINDS);
    return TRUE;
}

gboolean mv_decode_sites(MvCapture *self, MtCursor *input)
{
    while (mt_cursor_left(input)) {
        MvProcess *process = mv_capture_get_process(self, mt_cursor_varint(input));
        guint64 site = mt_cursor_varint(input);
        guint64 count = mt_cursor_varint(input);
        if (!process || input->failed)
            return FALSE;
        for (guint64 node = 0; count; count--, site++) {
            node += (guint64)mt_cursor_signed(input);
            guint64 thread = mt_cursor_varint(input);
            guint64 kind = mt_cursor_varint(input);
            if (input->failed)
                return FALSE;
            if (!process->is_ignored && !define_site(self, process, site, node, thread, kind))
                return FALSE;
        }
    }
    return TRUE;
}

static void apply_row(MvCapture *self, MvProcess *process, guint64 tick, const guint64 *row)
{
    MvLedger *ledger = &process->ledger;
    MvAccount *account = &ledger->accounts[row[MT_TOTAL_SITE]];
    guint64 change[MV_COUNTERS] = {
        [MV_COUNTER_LIVE_BYTES] = row[MT_TOTAL_LIVE_BYTES],
        [MV_COUNTER_LIVE_BLOCKS] = row[MT_TOTAL_LIVE_BLOCKS] * MV_COUNT_ONE,
        [MV_COUNTER_ALLOCATIONS] = row[MT_TOTAL_ALLOCATIONS] * MV_COUNT_ONE,
        [MV_COUNTER_ALLOCATED_BYTES] = row[MT_TOTAL_ALLOCATED_BYTES],
        [MV_COUNTER_FREES] = row[MT_TOTAL_FREES] * MV_COUNT_ONE,
        [MV_COUNTER_TEMPORARY] = row[MT_TOTAL_TEMPORARY] * MV_COUNT_ONE,
    };
    guint64 differs = 0;
    for (int counter = 0; counter < MV_COUNTERS; counter++) {
        change[counter] -= account->counters[counter];
        differs |= change[counter];
    }
    if (differs) {
        mv_slices_open(self->slices, tick);
        mv_slices_touch(self->slices, process, row[MT_TOTAL_SITE]);
        mv_ledger_add(ledger, account, change);
    }
    account->saved_peak_bytes = row[MT_TOTAL_BYTES_AT_PEAK];
    account->peak_stamp = ledger->peak_stamp;
}

static gboolean read_rows(MvCapture *self, MvProcess *process, guint64 tick, guint64 columns,
                          MtCursor *input)
{
    while (mt_cursor_left(input)) {
        guint64 row[MT_TOTAL_COLUMNS];
        if (!mv_decode_row(input, columns, row, MT_TOTAL_COLUMNS) ||
            !define_site(self, process, row[MT_TOTAL_SITE], row[MT_TOTAL_NODE],
                         row[MT_TOTAL_THREAD], row[MT_TOTAL_KIND]))
            return FALSE;
        apply_row(self, process, tick, row);
    }
    return TRUE;
}

gboolean mv_decode_totals(MvCapture *self, MtCursor *input)
{
    MvProcess *process = mv_capture_get_process(self, mt_cursor_varint(input));
    guint64 tick = mt_cursor_varint(input);
    guint64 columns = mt_cursor_varint(input);
    if (!process || input->failed || tick > MV_MAX_TICK || columns < MT_TOTAL_COLUMNS)
        return FALSE;
    if (process->is_ignored)
        return TRUE;

    self->last_tick = MAX(self->last_tick, tick);
    mv_slices_close(self->slices, self->processes);
    gboolean is_sound = read_rows(self, process, tick, columns, input);
    if (self->slices->is_open)
        mv_capture_note_totals(self, process, self->slices->tick);
    mv_slices_close(self->slices, self->processes);
    return is_sound;
}
