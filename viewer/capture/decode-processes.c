/* Decodes the records that describe a process. */
#include "viewer/capture/decode.h"
#include "viewer/capture/events.h"

enum { PROCESS_OVERHEAD_BYTES = 384 };

static void keep_command(MvCapture *self, const MtCursor *bytes, MvProcessInfo *info)
{
    g_autoptr(GString) command = g_string_new(NULL);
    for (MtCursor rest = *bytes; mt_cursor_left(&rest);) {
        gsize length = strnlen((const char *)rest.next, mt_cursor_left(&rest));
        g_autofree char *argument = g_utf8_make_valid((const char *)rest.next, (gssize)length);
        g_string_append_len(command, argument, (gssize)strlen(argument) + 1);
        mt_cursor_take(&rest, length + 1);
    }
    info->command = g_string_chunk_insert_len(self->strings, command->str, (gssize)command->len);
    info->command_bytes = command->len;
}

static MvProcess *add_process(MvCapture *self, const MtRecord *record)
{
    MvProcess *process = mv_process_new(record->number[MT_PROCESS_SERIAL]);
    process->info.start_tick = record->number[MT_PROCESS_START_TICK];
    process->index = self->processes->len;
    g_ptr_array_add(self->processes, process);
    g_hash_table_insert(self->processes_by_serial, &process->info.serial, process);
    return process;
}

gboolean mv_decode_process(MvCapture *self, const MtRecord *record)
{
    const guint64 *number = record->number;
    if (!number[MT_PROCESS_SERIAL] ||
        !mv_capture_spend(self, sizeof(MvProcess) + PROCESS_OVERHEAD_BYTES))
        return FALSE;
    MvProcess *process = mv_capture_get_process(self, number[MT_PROCESS_SERIAL]);
    if (!process)
        process = add_process(self, record);
    process->segment = self->segment_count;
    process->latest_folded = number[MT_PROCESS_FOLDED];
    process->is_ignored = number[MT_PROCESS_FOLDED] && self->segment_count > 1;
    if (process->is_ignored)
        return TRUE;

    MvProcessInfo *info = &process->info;
    info->pid = number[MT_PROCESS_PID];
    info->parent = number[MT_PROCESS_PARENT];
    info->origin = number[MT_PROCESS_ORIGIN] <= MT_ORIGIN_EXEC ? number[MT_PROCESS_ORIGIN] : 0;
    info->name = mv_capture_keep_text(self, &record->bytes[MT_PROCESS_NAME]);
    info->executable = mv_capture_keep_text(self, &record->bytes[MT_PROCESS_EXECUTABLE]);
    keep_command(self, &record->bytes[MT_PROCESS_COMMAND], info);
    info->arch = mv_capture_keep_text(self, &record->bytes[MT_PROCESS_ARCH]);
    info->pointer_bytes = number[MT_PROCESS_POINTER_BYTES] == 4 ? 4 : 8;
    info->hidden_allocator = (number[MT_PROCESS_FLAGS] & MT_PROCESS_FLAG_HIDDEN_ALLOCATOR) != 0;
    info->has_unseen_blocks = (number[MT_PROCESS_FLAGS] & MT_PROCESS_FLAG_UNSEEN_BLOCKS) != 0;
    info->has_glibc_malloc = (number[MT_PROCESS_FLAGS] & MT_PROCESS_FLAG_GLIBC_MALLOC) != 0;
    info->has_cut_stacks = (number[MT_PROCESS_FLAGS] & MT_PROCESS_FLAG_CUT_STACKS) != 0;
    info->began_late = (number[MT_PROCESS_FLAGS] & MT_PROCESS_FLAG_LATE) != 0;
    info->is_inspected = (number[MT_PROCESS_FLAGS] & MT_PROCESS_FLAG_INSPECTED) != 0;
    info->was_attached = (number[MT_PROCESS_FLAGS] & MT_PROCESS_FLAG_ATTACHED) != 0;
    info->lacks_old_blocks = (number[MT_PROCESS_FLAGS] & MT_PROCESS_FLAG_NO_GROUPS) != 0;
    info->lacks_shim = (number[MT_PROCESS_FLAGS] & MT_PROCESS_FLAG_NO_SHIM) != 0;
    info->capped_tick = MIN(number[MT_PROCESS_CAPPED_TICK], MV_MAX_TICK);
    info->sample_bytes = number[MT_PROCESS_SAMPLE_BYTES];
    info->folded = number[MT_PROCESS_FOLDED];
    /* The first release dropped the scans of the processes that it merged. */
    info->unscanned = mt_record_has(record, MT_PROCESS_UNSCANNED)
                          ? MIN(number[MT_PROCESS_UNSCANNED], info->folded)
                          : info->folded;
    return TRUE;
}

/* Compares a new state with the last. */
static void note_troubles(MvProcess *process, const guint64 *state)
{
    MvProcessInfo *info = &process->info;
    guint64 tick = process->trouble_tick = MAX(state[MT_STATE_TICK], process->trouble_tick);
    if (state[MT_STATE_LOST_EVENTS] > info->lost_events)
        g_array_append_vals(process->troubles, &(MvTrouble){ MV_TROUBLE_LOSS, tick, tick }, 1);
    gboolean is_paused = (state[MT_STATE_FLAGS] & MT_STATE_FLAG_PAUSED) != 0;
    if (is_paused && !info->is_paused) {
        process->pause = process->troubles->len;
        g_array_append_vals(process->troubles, &(MvTrouble){ MV_TROUBLE_PAUSE, tick, G_MAXUINT64 },
                            1);
    } else if (info->is_paused && !is_paused) {
        g_array_index(process->troubles, MvTrouble, process->pause).last_tick = tick;
    }
    info->is_paused = is_paused;
}

gboolean mv_decode_state(MvCapture *self, MvProcess *process, const MtRecord *record)
{
    const guint64 *number = record->number;
    MvProcessInfo *info = &process->info;
    note_troubles(process, number);
    info->ran_out_of_memory = (number[MT_STATE_FLAGS] & MT_STATE_FLAG_OUT_OF_MEMORY) != 0;
    info->lost_events = number[MT_STATE_LOST_EVENTS];
    info->unmatched_frees = number[MT_STATE_UNMATCHED_FREES];
    info->failed_calls = number[MT_STATE_FAILED_CALLS];
    info->untraced_children = number[MT_STATE_UNTRACED_CHILDREN];
    info->end = number[MT_STATE_END] <= MT_END_DETACHED ? number[MT_STATE_END] : MT_END_VANISHED;
    info->end_tick = number[MT_STATE_TICK];
    info->has_end_code = mt_record_has(record, MT_STATE_END_CODE);
    info->end_code = number[MT_STATE_END_CODE];
    /* Outside a gap, events carry the same information, and they may not have arrived yet. */
    if (self->in_gap && number[MT_STATE_PEAK_BYTES] > process->ledger.peak_bytes) {
        mv_ledger_set_peak(&process->ledger, number[MT_STATE_PEAK_BYTES],
                           number[MT_STATE_PEAK_TICK]);
    }
    return TRUE;
}

gboolean mv_decode_thread(MvCapture *self, MvProcess *process, const MtRecord *record)
{
    guint64 id = record->number[MT_THREAD_ID];
    GArray *threads = process->threads;
    if (id >= MT_MAX_THREADS)
        return FALSE;
    if (id >= threads->len) {
        if (!mv_capture_spend(self, (id + 1 - threads->len) * sizeof(MvThread)))
            return FALSE;
        g_array_set_size(threads, id + 1);
    }
    g_array_index(threads, MvThread, id) = (MvThread){
        .tid = record->number[MT_THREAD_TID],
        .name = mv_capture_keep_text(self, &record->bytes[MT_THREAD_NAME]),
        .count = MAX(record->number[MT_THREAD_COUNT], 1),
    };
    return TRUE;
}

/* 0 if the field is left out. */
static guint64 plus_one(const MtRecord *record, unsigned field, guint64 most)
{
    return record->present & 1U << field ? MIN(record->number[field], most - 1) + 1 : 0;
}

gboolean mv_decode_sample(MvCapture *self, MvProcess *process, const MtRecord *record)
{
    const guint64 *number = record->number;
    MvMemorySample sample = {
        .tick = number[MT_SAMPLE_TICK],
        .heap_bytes = number[MT_SAMPLE_HEAP_BYTES],
        .heap_max_bytes = MAX(number[MT_SAMPLE_HEAP_MAX_BYTES], number[MT_SAMPLE_HEAP_BYTES]),
        .mapped_bytes = number[MT_SAMPLE_MAPPED_BYTES],
        .rss_bytes = number[MT_SAMPLE_RSS_BYTES],
        .available_bytes = number[MT_SAMPLE_AVAILABLE_BYTES],
        .profiler_bytes = number[MT_SAMPLE_PROFILER_BYTES],
        .charged_bytes = plus_one(record, MT_SAMPLE_CHARGED_BYTES, G_MAXINT64),
        .descriptors = (guint32)plus_one(record, MT_SAMPLE_DESCRIPTORS, G_MAXUINT32),
        .threads = (guint32)plus_one(record, MT_SAMPLE_THREADS, G_MAXUINT32),
    };
    mv_process_add_sample(process, &sample);
    return mv_capture_spend(self, sizeof sample);
}

gboolean mv_decode_limit(MvCapture *self, MvProcess *process, const MtRecord *record)
{
    const guint64 *number = record->number;
    if (number[MT_LIMIT_FIELD_KIND] == MT_LIMIT_RAM ||
        number[MT_LIMIT_FIELD_KIND] >= MT_LIMIT_KINDS)
        return TRUE;
    MvLimit limit = {
        .tick = number[MT_LIMIT_FIELD_TICK],
        .kind = (MtLimitKind)number[MT_LIMIT_FIELD_KIND],
        .group = number[MT_LIMIT_FIELD_GROUP],
        .most = number[MT_LIMIT_FIELD_MOST],
        .room = number[MT_LIMIT_FIELD_ROOM],
        .profiler_bytes = number[MT_LIMIT_FIELD_PROFILER_BYTES],
    };
    mv_limits_add(process->limits, &limit);
    return mv_capture_spend(self, sizeof limit);
}
