/* Decodes a chunk of records. */
#include "common/record.h"
#include "viewer/capture/decode.h"
#include "viewer/capture/events.h"

#include <glib/gi18n.h>

enum { MAX_NOTICES = 1000 };

static const char *keep_raw(MvCapture *self, const MtCursor *bytes)
{
    gsize size = mt_cursor_left(bytes);
    g_autofree char *text = g_strndup(size ? (const char *)bytes->next : "", size);
    return g_string_chunk_insert_const(self->strings, text);
}

const char *mv_capture_keep_text(MvCapture *self, const MtCursor *bytes)
{
    g_autofree char *text = g_utf8_make_valid(keep_raw(self, bytes), -1);
    return g_string_chunk_insert_const(self->strings, text);
}

gboolean mv_decode_text(MvCapture *self, MtCursor *input, const char **out)
{
    MtCursor bytes = mt_cursor_take(input, mt_cursor_varint(input));
    if (input->failed || mt_cursor_left(&bytes) > MT_MAX_STRING_BYTES)
        return FALSE;
    *out = mv_capture_keep_text(self, &bytes);
    return TRUE;
}

static gboolean read_segment(MvCapture *self, const MtRecord *record)
{
    guint64 collector = record->number[MT_SEGMENT_COLLECTOR];
    if (self->segment_count && collector != self->collector)
        return mv_capture_refuse(self, _("the rest comes from another collector"));
    self->collector = collector;
    self->device = (MvDevice){
        .host = mv_capture_keep_text(self, &record->bytes[MT_SEGMENT_HOST]),
        .kernel = mv_capture_keep_text(self, &record->bytes[MT_SEGMENT_KERNEL]),
        .os = mv_capture_keep_text(self, &record->bytes[MT_SEGMENT_OS]),
        .snapshot_reason = record->number[MT_SEGMENT_REASON],
        .segment_tick = record->number[MT_SEGMENT_TICK],
        .segment_wall_ms = record->number[MT_SEGMENT_WALL_MS],
        .ram_bytes = record->number[MT_SEGMENT_RAM_BYTES],
    };
    /* Records can be ahead of events, so the gap starts at the last event. */
    mv_capture_begin_gap(self, 0);
    self->in_opening_gap = TRUE;
    self->segment_count++;
    return TRUE;
}

static gpointer own(MvCapture *self, gsize size)
{
    gpointer block = g_malloc0(size + 1);
    g_ptr_array_add(self->owned, block);
    return block;
}

static gboolean read_module_segments(MvCapture *self, MtCursor input, MvModuleInfo *module)
{
    gsize size = (mt_cursor_left(&input) / 4 + 1) * sizeof(MvModuleSegment);
    if (!mv_capture_spend(self, size))
        return FALSE;
    MvModuleSegment *segment = own(self, size);
    for (module->segments = segment; mt_cursor_left(&input); segment++, module->segment_count++) {
        segment->address = mt_cursor_varint(&input);
        segment->offset = mt_cursor_varint(&input);
        segment->file_bytes = mt_cursor_varint(&input);
        segment->flags = mt_cursor_varint(&input);
    }
    return !input.failed;
}

static gboolean read_module(MvCapture *self, const MtRecord *record)
{
    guint64 id = record->number[MT_MODULE_ID];
    const MtCursor *build_id = &record->bytes[MT_MODULE_BUILD_ID];
    gsize build_id_bytes = mt_cursor_left(build_id);
    if (id == 0 || id > self->modules->len || id >= MV_MAX_MODULES ||
        build_id_bytes > MT_MAX_BUILD_ID_BYTES || !mv_capture_spend(self, 2 * sizeof(MvModuleInfo)))
        return FALSE;
    MvModuleInfo *module = own(self, sizeof *module);
    module->path = keep_raw(self, &record->bytes[MT_MODULE_PATH]);
    module->arch = mv_capture_keep_text(self, &record->bytes[MT_MODULE_ARCH]);
    module->build_id_bytes = build_id_bytes;
    if (build_id_bytes)
        module->build_id = memcpy(own(self, build_id_bytes), build_id->next, build_id_bytes);
    module->has_fingerprint = mt_record_has(record, MT_MODULE_FINGERPRINT);
    module->fingerprint = record->number[MT_MODULE_FINGERPRINT];
    if (!read_module_segments(self, record->bytes[MT_MODULE_SEGMENTS], module))
        return FALSE;

    g_mutex_lock(&self->modules_lock);
    if (id == self->modules->len)
        g_ptr_array_add(self->modules, module);
    else
        self->modules->pdata[id] = module;
    g_mutex_unlock(&self->modules_lock);
    return TRUE;
}

static gboolean read_gap(MvCapture *self, const MtRecord *record)
{
    mv_capture_begin_gap(self, record->number[MT_GAP_TICK]);
    return TRUE;
}

static gboolean read_sync(MvCapture *self, const MtRecord *record)
{
    mv_capture_end_gap(self, record->number[MT_SYNC_TICK]);
    return TRUE;
}

/* Each segment repeats the notes of the one before. */
static gboolean add_note(MvCapture *self, GArray *notes, guint64 tick, const MtCursor *text,
                         guint64 process)
{
    MvNote note = { tick, mv_capture_keep_text(self, text), process };
    char *key = g_strdup_printf("%p %p %" G_GUINT64_FORMAT, (void *)notes, note.text, tick);
    if (g_hash_table_add(self->seen_notes, key))
        g_array_append_val(notes, note);
    return mv_capture_spend(self, 8 * sizeof note);
}

static gboolean read_notice(MvCapture *self, const MtRecord *record)
{
    return self->notices->len == MAX_NOTICES ||
           add_note(self, self->notices, record->number[MT_NOTICE_TICK],
                    &record->bytes[MT_NOTICE_TEXT], 0);
}

static gboolean read_mark(MvCapture *self, const MtRecord *record)
{
    MvProcess *process = mv_capture_get_process(self, record->number[MT_MARK_PROCESS]);
    guint64 *known = process ? &process->set_marks : &self->set_common_marks;
    guint64 total = MAX(record->number[MT_MARK_TOTAL], *known);
    self->set_marks += total - *known;
    *known = total;
    return add_note(self, self->marks, record->number[MT_MARK_TICK], &record->bytes[MT_MARK_LABEL],
                    record->number[MT_MARK_PROCESS]);
}

typedef struct {
    unsigned tick_field;
    gboolean (*read)(MvCapture *self, const MtRecord *record);
    /* For a record whose first field names a process. */
    gboolean (*read_for)(MvCapture *self, MvProcess *process, const MtRecord *record);
} RecordType;

static const RecordType record_types[] = {
    [MT_RECORD_SEGMENT] = { MT_SEGMENT_TICK, .read = read_segment },
    [MT_RECORD_MODULE] = { .read = read_module },
    [MT_RECORD_PROCESS] = { MT_PROCESS_START_TICK, .read = mv_decode_process },
    [MT_RECORD_STATE] = { MT_STATE_TICK, .read_for = mv_decode_state },
    [MT_RECORD_THREAD] = { .read_for = mv_decode_thread },
    [MT_RECORD_SAMPLE] = { MT_SAMPLE_TICK, .read_for = mv_decode_sample },
    [MT_RECORD_GAP] = { MT_GAP_TICK, .read = read_gap },
    [MT_RECORD_SYNC] = { MT_SYNC_TICK, .read = read_sync },
    [MT_RECORD_CLOCK] = { .tick_field = MT_CLOCK_TICK },
    [MT_RECORD_NOTICE] = { MT_NOTICE_TICK, .read = read_notice },
    [MT_RECORD_MARK] = { MT_MARK_TICK, .read = read_mark },
    [MT_RECORD_ALLOCATOR] = { .read_for = mv_decode_allocator },
    [MT_RECORD_SCAN] = { MT_SCAN_TICK, .read_for = mv_decode_scan },
    [MT_RECORD_RESIDENCY] = { MT_RESIDENCY_TICK, .read_for = mv_decode_residency },
    [MT_RECORD_LIMIT] = { MT_LIMIT_FIELD_TICK, .read_for = mv_decode_limit },
    [MT_RECORD_PERF_EVENT] = { MT_PERF_EVENT_START_TICK, .read = mv_decode_perf_event },
    [MT_RECORD_PERF_COUNTER] = { MT_PERF_COUNTER_TICK, .read = mv_decode_perf_counter },
    [MT_RECORD_PERF_KEY] = { .read = mv_decode_perf_key },
    [MT_RECORD_PERF_KERNEL] = { .read = mv_decode_perf_kernel },
};

static gboolean read_record(MvCapture *self, const RecordType *type, const MtRecord *record)
{
    for (guint32 fields = record->present; fields; fields &= fields - 1) {
        if (mt_cursor_left(&record->bytes[__builtin_ctz(fields)]) > MT_MAX_STRING_BYTES)
            return mv_capture_refuse(self, _("a string is longer than 4,096 bytes"));
    }
    guint64 tick = type->tick_field ? record->number[type->tick_field] : 0;
    if (tick > MV_MAX_TICK)
        return mv_capture_refuse(self, _("a time is out of range"));
    if (type->read_for) {
        MvProcess *process = mv_capture_get_process(self, record->number[1]);
        if (!process || (!process->is_ignored && !type->read_for(self, process, record)))
            return FALSE;
    } else if (type->read && !type->read(self, record)) {
        return FALSE;
    }
    self->last_tick = MAX(self->last_tick, tick);
    return TRUE;
}

gboolean mv_decode_records(MvCapture *self, MtCursor *input)
{
    enum { RECORD_WORK_BYTES = 16 };
    while (mt_cursor_left(input)) {
        MtRecord record;
        if (mt_record_read(input, &record) < 0 || !mv_capture_spend(self, RECORD_WORK_BYTES))
            return FALSE;
        if (record.type < G_N_ELEMENTS(record_types) &&
            !read_record(self, &record_types[record.type], &record))
            return FALSE;
    }
    return TRUE;
}
