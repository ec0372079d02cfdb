/* Decodes the chunks that are histories of lowest values: a process's floors, and the system's. */
#include "viewer/capture/decode.h"
#include "viewer/capture/events.h"

enum { ROW_OVERHEAD_BYTES = 192 };

/* The intervals that a chunk covers. */
typedef struct {
    guint64 start_tick;
    guint64 width;
    guint64 end_tick;
} Span;

static gboolean read_span(MvCapture *self, MtCursor *input, Span *out)
{
    out->start_tick = mt_cursor_varint(input);
    out->width = mt_cursor_varint(input);
    guint64 count = mt_cursor_varint(input);
    out->end_tick = out->start_tick + count * out->width;
    return !input->failed && out->start_tick <= MV_MAX_TICK && out->width &&
           count <= MT_MAX_CHUNK_BYTES && count <= (MV_MAX_TICK - out->start_tick) / out->width &&
           mv_capture_spend(self, count);
}

/* Neighbouring floors of equal height are merged. */
static gboolean add_floor(MvCapture *self, GArray *floors, MvFloor floor)
{
    MvFloor *last = floors->len ? &g_array_index(floors, MvFloor, floors->len - 1) : NULL;
    if (last && floor.end_tick <= last->end_tick)
        return TRUE;
    if (last && floor.start_tick <= last->end_tick && floor.bytes == last->bytes) {
        last->end_tick = floor.end_tick;
        return TRUE;
    }
    if (last)
        floor.start_tick = MAX(floor.start_tick, last->end_tick);
    g_array_append_val(floors, floor);
    return mv_capture_spend(self, sizeof floor);
}

/* Each element of `intervals` starts with an MvFloor. */
static gboolean add_intervals(MvCapture *self, GArray *intervals, Span span)
{
    guint size = g_array_get_element_size(intervals);
    guint64 known_tick =
        intervals->len
            ? ((const MvFloor *)&intervals->data[(gsize)(intervals->len - 1) * size])->end_tick
            : 0;
    for (guint64 tick = span.start_tick; tick < span.end_tick; tick += span.width) {
        if (tick + span.width <= known_tick)
            continue;
        g_array_append_vals(intervals, &(MvInterval){ .floor = { tick, tick + span.width, 0 } }, 1);
        if (!mv_capture_spend(self, size))
            return FALSE;
    }
    return TRUE;
}

/* With no `floors`, it skips the row. */
static gboolean read_steps(MvCapture *self, MtCursor *input, Span span, guint64 unit_bytes,
                           GArray *floors)
{
    for (guint64 tick = span.start_tick, value = 0; tick < span.end_tick; tick += span.width) {
        value += (guint64)mt_cursor_signed(input);
        MvFloor floor = { tick, tick + span.width, value * unit_bytes };
        if (input->failed || value > G_MAXINT64 / unit_bytes ||
            (floors && !add_floor(self, floors, floor)))
            return FALSE;
    }
    return TRUE;
}

static GArray *get_floors(MvCapture *self, MvProcess *process, guint32 site)
{
    MvHistory *history = &process->findings->history;
    MvSiteSeries *series = g_hash_table_lookup(history->series_by_id, GUINT_TO_POINTER(site));
    if (!series && mv_capture_spend(self, ROW_OVERHEAD_BYTES)) {
        MvSiteSeries key = { process->sites[site].node, process->sites[site].thread,
                             process->ledger.accounts[site].kind, .depth = MT_WHOLE_STACK };
        series = mv_history_add_series(history, site, &key);
    }
    return series ? series->floors : NULL;
}

gboolean mv_decode_floors(MvCapture *self, MtCursor *input)
{
    MvProcess *process = mv_decode_owner(self, input);
    Span span;
    if (!process || !read_span(self, input, &span))
        return FALSE;
    if (process->is_ignored)
        return TRUE;
    MvHistory *history = &process->findings->history;
    if (history->adds_up || !add_intervals(self, history->intervals, span))
        return FALSE;
    for (guint64 site = 0; mt_cursor_left(input);) {
        site += (guint64)mt_cursor_signed(input);
        GArray *floors = site < process->ledger.site_count ? get_floors(self, process, site) : NULL;
        if (!floors || !read_steps(self, input, span, 1, floors))
            return FALSE;
    }
    return !input->failed;
}

static gboolean read_series(MvCapture *self, MtCursor *input, Span span)
{
    guint64 kind = mt_cursor_varint(input);
    MvSeries key = { .kind = MIN(kind, MT_SERIES_COUNT) };
    key.pid = mt_cursor_varint(input);
    key.started = mt_cursor_varint(input);
    if (!mv_decode_text(self, input, &key.name))
        return FALSE;
    if (kind >= MT_SERIES_COUNT)
        return read_steps(self, input, span, 1, NULL);
    MvSeries *series = mv_system_find(self->system, &key);
    if (!series && !mv_capture_spend(self, ROW_OVERHEAD_BYTES))
        return FALSE;
    series = series ? series : mv_system_add(self->system, &key);
    series->name = key.name; /* An exec changes the name. */
    return read_steps(self, input, span, 1024, series->floors);
}

gboolean mv_decode_system(MvCapture *self, MtCursor *input)
{
    Span span;
    if (!read_span(self, input, &span) || !add_intervals(self, self->system->intervals, span))
        return FALSE;
    self->last_tick = MAX(self->last_tick, span.end_tick - MIN(span.end_tick, span.width));
    while (mt_cursor_left(input)) {
        if (!read_series(self, input, span))
            return FALSE;
    }
    return TRUE;
}
