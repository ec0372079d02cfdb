/* Decodes the records and tables that describe perf events. */
#include "viewer/capture/decode.h"
#include "viewer/capture/events.h"

#include <math.h>

enum { MAX_POINTS = 1 << 16, EVENT_OVERHEAD_BYTES = 256, ENTRY_OVERHEAD_BYTES = 64 };

static gboolean decode_fields(MvCapture *self, MtCursor input, GArray *out)
{
    g_array_set_size(out, 0);
    while (mt_cursor_left(&input) && out->len < MT_PERF_MAX_FIELDS) {
        MvField field = { .form = mt_cursor_varint(&input) };
        if (!mv_decode_text(self, &input, &field.name) || !mv_capture_spend(self, sizeof field))
            return FALSE;
        g_array_append_val(out, field);
    }
    return TRUE;
}

gboolean mv_decode_perf_event(MvCapture *self, const MtRecord *record)
{
    const guint64 *number = record->number;
    guint64 id = number[MT_PERF_EVENT_ID];
    MvPerfEvent *event = mv_perf_get_event(self->perf, id);
    if (!id || id >= MT_PERF_MAX_EVENTS || number[MT_PERF_EVENT_END_TICK] > MV_MAX_TICK ||
        !mv_capture_spend(self, sizeof *event + EVENT_OVERHEAD_BYTES))
        return FALSE;
    event = event ? event : mv_perf_add_event(self->perf, id);
    MvPerfInfo *info = &event->info;
    info->name = mv_capture_keep_text(self, &record->bytes[MT_PERF_EVENT_NAME]);
    info->source = mv_capture_keep_text(self, &record->bytes[MT_PERF_EVENT_SOURCE]);
    info->unit = mv_capture_keep_text(self, &record->bytes[MT_PERF_EVENT_UNIT]);
    info->field = mv_capture_keep_text(self, &record->bytes[MT_PERF_EVENT_FIELD]);
    info->remark = mv_capture_keep_text(self, &record->bytes[MT_PERF_EVENT_REMARK]);
    info->target = number[MT_PERF_EVENT_TARGET];
    info->pid = number[MT_PERF_EVENT_PID];
    info->flags = number[MT_PERF_EVENT_FLAGS];
    info->hz = number[MT_PERF_EVENT_HZ];
    info->period = number[MT_PERF_EVENT_PERIOD];
    info->key_form = number[MT_PERF_EVENT_KEY_FORM];
    info->start_tick = number[MT_PERF_EVENT_START_TICK];
    info->end_tick = number[MT_PERF_EVENT_END_TICK];
    double scale =
        g_ascii_strtod(mv_capture_keep_text(self, &record->bytes[MT_PERF_EVENT_SCALE]), NULL);
    info->scale = isfinite(scale) && scale > 0 ? MIN(scale, 0x1p64) : 1;
    return decode_fields(self, record->bytes[MT_PERF_EVENT_FIELDS], event->fields);
}

gboolean mv_decode_perf_counter(MvCapture *self, const MtRecord *record)
{
    const guint64 *number = record->number;
    MvPerfEvent *event = mv_perf_get_event(self->perf, number[MT_PERF_COUNTER_EVENT]);
    if (!event)
        return FALSE;
    event->info.count = number[MT_PERF_COUNTER_COUNT];
    event->info.enabled_ns = number[MT_PERF_COUNTER_ENABLED_NS];
    event->info.running_ns = number[MT_PERF_COUNTER_RUNNING_NS];
    event->info.lost_samples = number[MT_PERF_COUNTER_LOST];
    event->info.throttles = number[MT_PERF_COUNTER_THROTTLES];
    event->info.last_number = number[MT_PERF_COUNTER_LAST_NUMBER];
    return TRUE;
}

gboolean mv_decode_perf_key(MvCapture *self, const MtRecord *record)
{
    GArray *keys = self->perf->keys;
    guint64 id = record->number[MT_PERF_KEY_ID];
    if (!id || id > keys->len || id > MT_PERF_MAX_KEYS ||
        !mv_capture_spend(self, ENTRY_OVERHEAD_BYTES))
        return FALSE;
    g_array_set_size(keys, MAX(keys->len, id + 1));
    g_array_index(keys, MvKey, id) = (MvKey){
        record->number[MT_PERF_KEY_NUMBER],
        mv_capture_keep_text(self, &record->bytes[MT_PERF_KEY_TEXT]),
    };
    return TRUE;
}

gboolean mv_decode_perf_kernel(MvCapture *self, const MtRecord *record)
{
    guint64 module = record->number[MT_PERF_KERNEL_MODULE];
    if (module >= self->modules->len)
        return FALSE;
    self->perf->kernel_module = module;
    self->perf->lacks_kernel_base =
        (record->number[MT_PERF_KERNEL_FLAGS] & MT_KERNEL_FLAG_NO_BASE) != 0;
    return TRUE;
}

static void add_point(GArray *points, MvPoint point)
{
    MvPoint *all = (MvPoint *)points->data;
    if (points->len && point.tick <= all[points->len - 1].tick)
        return;
    if (points->len)
        point.value = MAX(point.value, all[points->len - 1].value);
    if (points->len == MAX_POINTS) {
        /* Leaves at most half, evenly spread over time. */
        guint64 step = (point.tick - all[0].tick) / (MAX_POINTS / 2) + 1;
        guint kept = 1;
        for (guint i = 1; i < MAX_POINTS; i++) {
            if (all[i].tick / step != all[kept - 1].tick / step)
                all[kept++] = all[i];
        }
        g_array_set_size(points, kept);
    }
    g_array_append_val(points, point);
}

gboolean mv_decode_counts(MvCapture *self, MtCursor *input)
{
    while (mt_cursor_left(input)) {
        MvPerfEvent *event = mv_perf_get_event(self->perf, mt_cursor_varint(input));
        guint64 serial = mt_cursor_varint(input), count = mt_cursor_varint(input);
        MvProcess *process = mv_capture_get_process(self, serial);
        if (input->failed || !event || (serial && !process) || count > MT_MAX_CHUNK_BYTES ||
            !mv_capture_spend(self, ENTRY_OVERHEAD_BYTES + count * sizeof(MvPoint)))
            return FALSE;
        GArray *points = g_hash_table_lookup(event->histories, process);
        if (!points) {
            points = g_array_new(FALSE, FALSE, sizeof(MvPoint));
            g_hash_table_insert(event->histories, process, points);
        }
        for (MvPoint point = { 0 }; count; count--) {
            point.tick += mt_cursor_varint(input);
            point.value += mt_cursor_varint(input);
            if (input->failed || point.tick > MV_MAX_TICK)
                return FALSE;
            if (!process || !process->is_ignored)
                add_point(points, point);
            self->last_tick = MAX(self->last_tick, point.tick);
        }
    }
    return TRUE;
}

gboolean mv_decode_symbols(MvCapture *self, MtCursor *input)
{
    guint64 module = mt_cursor_varint(input);
    if (input->failed || module >= self->modules->len)
        return FALSE;
    while (mt_cursor_left(input)) {
        MvSentSymbol symbol = { .module = module };
        symbol.address = mt_cursor_varint(input);
        symbol.size = mt_cursor_varint(input);
        if (!mv_decode_text(self, input, &symbol.name) ||
            !mv_decode_text(self, input, &symbol.owner) ||
            !mv_capture_spend(self, sizeof symbol + ENTRY_OVERHEAD_BYTES))
            return FALSE;
        mv_perf_add_symbol(self->perf, &symbol);
    }
    return TRUE;
}
