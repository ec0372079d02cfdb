#include "viewer/report/script.h"

#include "viewer/base/text.h"
#include "viewer/report/script-line.h"

#include <glib/gi18n.h>

/* A slow device takes seconds to read its kernel's symbols. */
enum { NAMES_WAIT_US = 10 * G_USEC_PER_SEC, US_PER_TICK = G_USEC_PER_SEC / MT_TICKS_PER_SECOND };

struct MvScript {
    MvCapture *capture;
    const MvQuery *query;
    gboolean has_whole_stacks;
    FILE *out;

    guint next_chunk;
    guint awaited_chunks; /* Those that had come when the latest wait for names began. */
    gint64 wait_began_us;
    GArray *numbers; /* By event, the latest sample that is accounted for, as guint64. */
    gboolean has_origin;
    guint64 origin_us; /* What the kernel's clock showed when the collector started. */
    gboolean has_told_of_values;
    const MvProcess *process; /* The latest that was looked up. */
};

MvScript *mv_script_new(MvCapture *capture, const MvQuery *query, gboolean has_whole_stacks,
                        FILE *out)
{
    MvScript *self = g_new(MvScript, 1);
    *self = (MvScript){ capture, query, has_whole_stacks, out,
                        .numbers = g_array_new(FALSE, TRUE, sizeof(guint64)) };
    return self;
}

void mv_script_free(MvScript *self)
{
    g_array_unref(self->numbers);
    g_free(self);
}

static gboolean covers_event(const MvScript *self, const MvPerfEvent *event)
{
    const GArray *ids = self->query->event_ids;
    for (guint i = 0; ids && i < ids->len; i++) {
        if (g_array_index(ids, guint32, i) == event->info.id)
            return TRUE;
    }
    return !ids;
}

static guint64 *number_of(MvScript *self, const MvPerfEvent *event)
{
    g_array_set_size(self->numbers, MAX(self->numbers->len, event->info.id + 1));
    return &g_array_index(self->numbers, guint64, event->info.id);
}

static void tell(MvScript *self, const MvPerfEvent *event, const char *reason, guint64 count)
{
    if (!count)
        return;
    g_autofree char *name = event ? mv_make_printable(event->info.name) : NULL;
    g_autofree char *figure = mv_format_count(count);
    fprintf(self->out, "# %s%s%s: %s\n", name ? name : "", name ? ": " : "", reason, figure);
}

static void account_up_to(MvScript *self, const MvPerfEvent *event, guint64 number)
{
    guint64 *known = number_of(self, event);
    if (number <= *known)
        return;
    tell(self, event,
         *known ? _("samples missing here, since the link or the file could not take them")
                : _("earlier samples, of which there are only totals"),
         number - *known);
    *known = number;
}

/* A pid can have had several programs. */
static const MvProcess *find_process(MvScript *self, const MvLogRow *row, guint64 tick)
{
    const MvProcess *best = self->process;
    if (best && best->info.pid == row->pid && (!best->info.end || tick < best->info.end_tick))
        return best;
    best = NULL;
    for (guint i = 0; i < self->capture->processes->len; i++) {
        const MvProcess *process = self->capture->processes->pdata[i];
        if (process->info.pid == row->pid && (!best || process->info.start_tick <= tick))
            best = process;
    }
    return self->process = best;
}

static void write_sample(MvScript *self, const MvLogReader *reader)
{
    const MvLogRow *row = &reader->row;
    const MvQuery *query = self->query;
    guint64 time_us = MAX((gint64)(row->time_us - self->origin_us), 0);
    guint64 tick = time_us / US_PER_TICK;
    if (tick < query->from_tick || tick >= query->to_tick || (query->pid && query->pid != row->pid))
        return;
    if (!reader->has_values && row->event->fields->len && !self->has_told_of_values) {
        self->has_told_of_values = TRUE;
        fprintf(self->out, "# %s\n",
                _("The device withheld the events’ fields: connect through ssh://, or start its "
                  "collector with --allow-events all"));
    }
    /* Samples can come a moment before their process does. */
    const MvProcess *process = find_process(self, row, tick);
    if (!process && self->capture->processes->len)
        process = self->capture->processes->pdata[0];
    const MvScriptLine line = { self->capture, query->resolver, process ? process->info.arch : "",
                                time_us, self->has_whole_stacks };
    mv_write_script_line(&line, row, self->out);
}

static void write_row(MvScript *self, const MvLogReader *reader)
{
    const MvLogRow *row = &reader->row;
    if (row->kind == MT_LOG_SAMPLE && !self->has_origin) {
        self->has_origin = TRUE;
        self->origin_us = row->time_us - reader->tick * US_PER_TICK;
    }
    if (row->kind == MT_LOG_LOST) {
        tell(self, NULL, _("records lost here, since the kernel’s buffer was full"), row->count);
    } else if (!covers_event(self, row->event)) {
        return;
    } else if (row->kind == MT_LOG_SAMPLE) {
        ++*number_of(self, row->event);
        write_sample(self, reader);
    } else {
        account_up_to(self, row->event, row->number - row->count);
        tell(self, row->event, _("samples left out here, since they came too fast"), row->count);
        *number_of(self, row->event) = row->number;
    }
}

static gboolean lacks_names(const MvScript *self, MvLogReader reader)
{
    while (mv_log_read(&reader)) {
        if (reader.row.kind == MT_LOG_SAMPLE && covers_event(self, reader.row.event) &&
            mv_script_line_lacks_name(self->capture, &reader.row))
            return TRUE;
    }
    return FALSE;
}

static gboolean should_wait(MvScript *self, MvLogReader reader, gint64 now_us)
{
    if (!lacks_names(self, reader))
        return FALSE;
    if (self->next_chunk >= self->awaited_chunks) {
        self->awaited_chunks = self->capture->perf->logs->len;
        self->wait_began_us = now_us;
    }
    return now_us - self->wait_began_us < NAMES_WAIT_US;
}

static gboolean write_chunks(MvScript *self, gboolean may_wait, gint64 now_us, GError **error)
{
    const GArray *offsets = self->capture->perf->logs;
    for (; self->next_chunk < offsets->len && !ferror(self->out); self->next_chunk++) {
        MtCursor chunk;
        if (!mv_reread_chunk(self->capture, g_array_index(offsets, guint64, self->next_chunk),
                             &chunk, NULL, error))
            return FALSE;
        MvLogReader reader = mv_log_reader(self->capture, chunk);
        if (may_wait && should_wait(self, reader, now_us))
            break;
        while (mv_log_read(&reader))
            write_row(self, &reader);
        if (reader.rows.failed)
            fprintf(self->out, "# %s\n", _("Samples are missing here, since a chunk is malformed"));
    }
    return TRUE;
}

gboolean mv_script_continue(MvScript *self, gint64 now_us, GError **error)
{
    return write_chunks(self, TRUE, now_us, error);
}

gboolean mv_script_finish(MvScript *self, GError **error)
{
    if (!write_chunks(self, FALSE, 0, error))
        return FALSE;
    for (guint id = 0; id < self->capture->perf->events->len; id++) {
        const MvPerfEvent *event = mv_perf_get_event(self->capture->perf, id);
        if (!event || !covers_event(self, event))
            continue;
        account_up_to(self, event, event->info.last_number);
        tell(self, event, _("samples lost on the device, in all"), event->info.lost_samples);
    }
    return TRUE;
}
