/* Writes the Trace Event JSON of Chrome and Perfetto: counters, each process's life, and marks. */
#include "viewer/analysis/describe/describe.h"
#include "viewer/analysis/timeline/timeline.h"
#include "viewer/export/common.h"
#include "viewer/report/json.h"

#include <math.h>

enum {
    US_PER_TICK = 1000,
    DEVICE_PID = 1 << 23, /* Above any that Linux gives. */
    FIRST_SUM_PID,        /* For processes with no pid. */
};

typedef struct {
    MvJsonStream events;
    MvRange range;
} Writer;

static guint64 choose_pid(const MvProcessInfo *info)
{
    return info->pid ? info->pid : FIRST_SUM_PID + info->serial;
}

static JsonObject *new_event(const char *phase, const char *name, guint64 pid, guint64 tick)
{
    JsonObject *event = json_object_new();
    json_object_set_string_member(event, "ph", phase);
    json_object_set_string_member(event, "cat", "memtrace");
    mv_json_set_number(event, "pid", pid);
    mv_json_set_number(event, "tid", pid);
    mv_json_set_number(event, "ts", tick * US_PER_TICK);
    mv_json_set_printable(event, "name", name);
    return event;
}

static void name_process(Writer *self, guint64 pid, const char *name)
{
    g_autoptr(JsonObject) event = new_event("M", "process_name", pid, 0);
    mv_json_set_printable(mv_json_set_object(event, "args"), "name", name);
    mv_json_stream_add_object(&self->events, event);
}

typedef struct {
    const char *name;
    const char *unit;
    guint64 pid;
    double value;
} Counter;

static void set_counter(Writer *self, Counter *counter, guint64 tick, double value)
{
    if (value == counter->value || !isfinite(value))
        return;
    counter->value = value;
    /* Rounding to 15 digits hides the error that summing leaves in a rate. */
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    double rounded = g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.15g", value), NULL);
    g_autoptr(JsonObject) event = new_event("C", counter->name, counter->pid, tick);
    json_object_set_double_member(mv_json_set_object(event, "args"), counter->unit, rounded);
    mv_json_stream_add_object(&self->events, event);
}

static void write_samples(Writer *self, const MvProcess *process, guint64 end_tick)
{
    guint64 pid = choose_pid(&process->info), previous_tick = process->info.start_tick;
    Counter heap = { "heap", "bytes", pid, 0 }, mapped = { "mapped", "bytes", pid, 0 };
    Counter rss = { "rss", "bytes", pid, 0 };
    const MvMemorySample *samples = (const MvMemorySample *)process->samples->data;
    for (guint i = 0; i < process->samples->len && samples[i].tick < self->range.to; i++) {
        const MvMemorySample *sample = &samples[i];
        guint64 tick = MAX(sample->tick, self->range.from);
        gboolean is_superseded =
            i + 1 < process->samples->len && sample[1].tick <= self->range.from;
        /* A spike lies somewhere since the previous sample. */
        guint64 spike_tick = previous_tick + (sample->tick - MIN(previous_tick, sample->tick)) / 2;
        previous_tick = sample->tick;
        if (is_superseded)
            continue;
        if (sample->heap_max_bytes > sample->heap_bytes && spike_tick >= self->range.from &&
            (double)sample->heap_max_bytes > heap.value)
            set_counter(self, &heap, spike_tick, (double)sample->heap_max_bytes);
        set_counter(self, &heap, tick, (double)sample->heap_bytes);
        set_counter(self, &mapped, tick, (double)sample->mapped_bytes);
        if (sample->rss_bytes)
            set_counter(self, &rss, tick, (double)sample->rss_bytes);
    }
    if (process->info.end != MT_END_RUNNING && end_tick < self->range.to) {
        end_tick = MAX(end_tick, previous_tick) + 1;
        set_counter(self, &heap, end_tick, 0);
        set_counter(self, &mapped, end_tick, 0);
        set_counter(self, &rss, end_tick, 0);
    }
}

static void write_process(Writer *self, const MvProcess *process)
{
    const MvProcessInfo *info = &process->info;
    guint64 from = MAX(info->start_tick, self->range.from);
    guint64 to = info->end == MT_END_RUNNING ? self->range.to : MIN(info->end_tick, self->range.to);
    g_autofree char *end = mv_describe_end(info);
    name_process(self, choose_pid(info), info->name);
    g_autoptr(JsonObject) event = new_event("X", info->name, choose_pid(info), from);
    mv_json_set_number(event, "dur", (MAX(to, from) - from) * US_PER_TICK);
    mv_json_set_printable(mv_json_set_object(event, "args"), "end", end);
    mv_json_stream_add_object(&self->events, event);
    write_samples(self, process, to);
}

static void write_device(Writer *self, const MvTimeline *timeline)
{
    Counter device[MV_DEVICE_TRACKS] = { { "available", "bytes", DEVICE_PID, 0 },
                                         { "page cache", "bytes", DEVICE_PID, 0 } };
    Counter share = { "selected heap", "bytes", DEVICE_PID, 0 }, events[MV_TIMELINE_MAX_EVENTS];
    for (guint i = 0; i < timeline->event_count; i++) {
        const MvEventTrack *track = &timeline->events[i];
        events[i] = (Counter){ track->name, track->is_cpu ? "cores" : "per second", DEVICE_PID, 0 };
    }
    guint64 width = (timeline->to_tick - timeline->from_tick) / MV_TIMELINE_COLUMNS;
    for (guint column = 0; timeline->from_tick + column * width < self->range.to; column++) {
        guint64 tick = timeline->from_tick + column * width;
        for (MvDeviceTrack track = 0; track < MV_DEVICE_TRACKS; track++) {
            if (timeline->device[track][column])
                set_counter(self, &device[track], tick, (double)timeline->device[track][column]);
        }
        if (timeline->has_share)
            set_counter(self, &share, tick, (double)timeline->share[column]);
        for (guint i = 0; i < timeline->event_count; i++)
            set_counter(self, &events[i], tick, timeline->events[i].rate[column]);
    }
}

static void write_marks(Writer *self, const MvResult *result)
{
    for (guint i = 0; i < result->marks->len; i++) {
        const MvNote *mark = &g_array_index(result->marks, MvNote, i);
        const MvProcess *process = mv_capture_get_process(result->capture, mark->process);
        if (!mv_range_has(self->range, mark->tick) ||
            (process && !mv_query_selects(&result->query, process)))
            continue;
        g_autofree char *number = g_strdup_printf("mark %u", i + 1);
        g_autoptr(JsonObject) event =
            new_event("i", *mark->text ? mark->text : number,
                      process ? choose_pid(&process->info) : DEVICE_PID, mark->tick);
        json_object_set_string_member(event, "s", process ? "p" : "g");
        mv_json_set_number(mv_json_set_object(event, "args"), "mark", i + 1);
        mv_json_stream_add_object(&self->events, event);
    }
}

gboolean mv_write_chrome_trace(const MvWriteOptions *what, FILE *out, GError **error)
{
    const MvResult *result = what->result;
    const MvQuery *query = &result->query;
    Writer self = { .range = mv_asked_range(result) };
    guint64 width = MAX((self.range.to - self.range.from - 1) / MV_TIMELINE_COLUMNS + 1, 10);
    g_autofree MvTimeline *timeline = mv_timeline_new_for_span(
        query, result->capture, self.range.from, self.range.from + width * MV_TIMELINE_COLUMNS);
    if ((query->focus || query->thread) &&
        !mv_timeline_add_share(timeline, query, result->capture, NULL, error))
        return FALSE;
    const char *host = result->device.host;
    g_autoptr(JsonObject) head = json_object_new();
    json_object_set_string_member(head, "displayTimeUnit", "ms");
    self.events = mv_json_stream_begin(head, "traceEvents", MV_JSON_COMPACT, out);
    name_process(&self, DEVICE_PID, host && *host ? host : "device");
    write_device(&self, timeline);
    for (guint i = 0; i < result->processes->len; i++) {
        guint64 serial = g_array_index(result->processes, MvProcessResult, i).info.serial;
        write_process(&self, mv_capture_get_process(result->capture, serial));
    }
    write_marks(&self, result);
    mv_json_stream_end(&self.events, NULL);
    return TRUE;
}
