/* Decodes the samples of perf events, their sites and their totals. */
#include "viewer/capture/decode.h"
#include "viewer/capture/events.h"
#include "viewer/capture/samples.h"

/* `row` has the columns of sample totals, up to the key. */
static MvSampleSite *define_site(MvCapture *self, MvProcess *process, const guint64 *row)
{
    GArray *sites = process->sample_sites;
    guint64 id = row[MT_SAMPLE_TOTAL_SITE];
    if (id >= MT_MAX_SITES || row[MT_SAMPLE_TOTAL_NODE] >= self->nodes->count ||
        row[MT_SAMPLE_TOTAL_THREAD] >= MT_MAX_THREADS ||
        row[MT_SAMPLE_TOTAL_KEY] >= self->perf->keys->len ||
        !mv_perf_get_event(self->perf, row[MT_SAMPLE_TOTAL_EVENT]))
        return NULL;
    if (id >= sites->len) {
        if (!mv_capture_spend(self, (id + 1 - sites->len) * sizeof(MvSampleSite)))
            return NULL;
        g_array_set_size(sites, id + 1);
    }
    MvSampleSite *site = &g_array_index(sites, MvSampleSite, id);
    site->site = (MvSite){ row[MT_SAMPLE_TOTAL_NODE], row[MT_SAMPLE_TOTAL_THREAD] };
    site->event = row[MT_SAMPLE_TOTAL_EVENT];
    site->key = row[MT_SAMPLE_TOTAL_KEY];
    return site;
}

gboolean mv_decode_sample_sites(MvCapture *self, MtCursor *input)
{
    while (mt_cursor_left(input)) {
        MvProcess *process = mv_capture_get_process(self, mt_cursor_varint(input));
        guint64 row[MT_SAMPLE_TOTAL_KEY + 1];
        if (!mv_decode_row(input, G_N_ELEMENTS(row), row, G_N_ELEMENTS(row)) || !process ||
            (!process->is_ignored && !define_site(self, process, row)))
            return FALSE;
    }
    return TRUE;
}

gboolean mv_sample_read(MvSampleReader *self, MvSampleRow *out)
{
    MtCursor *input = &self->input;
    if (!mt_cursor_left(input))
        return FALSE;
    guint64 step = mv_event_varint(input), serial = mv_event_varint(input);
    guint64 site = mv_event_varint(input), count = mv_event_varint(input);
    guint64 weight = mv_event_varint(input);
    if (!self->process || self->process->info.serial != serial)
        self->process = mv_capture_get_process(self->capture, serial);
    if (input->failed || step > MV_MAX_TICK - self->tick || !self->process ||
        (!self->process->is_ignored && site >= self->process->sample_sites->len)) {
        mt_cursor_fail(input);
        return FALSE;
    }
    self->tick += step;
    *out = (MvSampleRow){ self->tick, self->process->index, site, count, weight };
    return TRUE;
}

static void add_row(MvCapture *self, MvProcess *process, const MvSampleRow *row)
{
    MvSampleSite *site = &g_array_index(process->sample_sites, MvSampleSite, row->site);
    site->count += row->count;
    site->weight += row->weight;
    process->first_sample_tick = MIN(process->first_sample_tick, row->tick);
    process->last_sample_tick = MAX(process->last_sample_tick, row->tick);
    self->perf->last_tick = MAX(self->perf->last_tick, row->tick);
    self->last_tick = MAX(self->last_tick, row->tick);
}

gboolean mv_decode_samples(MvCapture *self, MtCursor *input)
{
    MvSampleReader reader = { self, .input = *input };
    MvSampleChunk chunk = { .offset = self->offset };
    for (MvSampleRow row; mv_sample_read(&reader, &row); chunk.row_count++) {
        chunk.first_tick = chunk.row_count ? chunk.first_tick : row.tick;
        chunk.last_tick = row.tick;
        if (!reader.process->is_ignored)
            add_row(self, reader.process, &row);
    }
    g_array_append_val(self->perf->chunks, chunk);
    return !reader.input.failed;
}

gboolean mv_decode_sample_totals(MvCapture *self, MtCursor *input)
{
    MvProcess *process = mv_capture_get_process(self, mt_cursor_varint(input));
    guint64 tick = mt_cursor_varint(input);
    guint64 columns = mt_cursor_varint(input);
    if (!process || input->failed || tick > MV_MAX_TICK || columns < MT_SAMPLE_TOTAL_COLUMNS)
        return FALSE;
    GArray *changes = self->perf->changes;
    guint known = changes->len;
    while (!process->is_ignored && mt_cursor_left(input)) {
        guint64 row[MT_SAMPLE_TOTAL_COLUMNS];
        const MvSampleSite *site = mv_decode_row(input, columns, row, G_N_ELEMENTS(row))
                                       ? define_site(self, process, row)
                                       : NULL;
        if (!site || !mv_capture_spend(self, sizeof(MvSampleRow)))
            return FALSE;
        MvSampleRow change = { tick, process->index, row[MT_SAMPLE_TOTAL_SITE],
                               row[MT_SAMPLE_TOTAL_SAMPLES] - site->count,
                               row[MT_SAMPLE_TOTAL_WEIGHT] - site->weight };
        if (change.count || change.weight) {
            g_array_append_val(changes, change);
            add_row(self, process, &change);
        }
    }
    if (changes->len > known)
        mv_capture_list_gap(self, tick);
    return TRUE;
}
