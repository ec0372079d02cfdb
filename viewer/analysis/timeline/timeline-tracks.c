#include "viewer/analysis/timeline/timeline-tracks.h"
#include "viewer/analysis/query/perf-events.h"

guint mv_timeline_list_events(const MvPerf *perf, const char **names)
{
    guint count = 0;
    for (guint id = 0; id < perf->events->len && count < MV_TIMELINE_MAX_EVENTS; id++) {
        const MvPerfEvent *event = perf->events->pdata[id];
        guint known = 0;
        if (!event || !g_hash_table_size(event->histories))
            continue;
        while (known < count && names[known] != event->info.name)
            known++;
        names[known] = event->info.name;
        count += known == count;
    }
    return count;
}

/* Rates for whole columns are stored as changes from one column to the next, so a long constant
 * stretch takes no more work than a short one. */
typedef struct {
    double *rates;
    double steps[MV_TIMELINE_COLUMNS + 1];
    /* Keeps rounding errors out of columns that have no events. */
    int stretches[MV_TIMELINE_COLUMNS + 1];
} Rates;

/* From and to are in columns. */
static void add_stretch(Rates *out, double from, double to, double rate)
{
    from = MAX(from, 0);
    to = MIN(to, MV_TIMELINE_COLUMNS);
    if (from >= to || rate <= 0)
        return;
    guint first = (guint)from, last = (guint)to;
    out->rates[first] += rate * (MIN(to, first + 1) - from);
    if (first == last)
        return;
    if (last < MV_TIMELINE_COLUMNS)
        out->rates[last] += rate * (to - last);
    out->steps[first + 1] += rate;
    out->steps[last] -= rate;
    out->stretches[first + 1]++;
    out->stretches[last]--;
}

static void add_rates(const MvTimeline *self, const GArray *points, double scale, Rates *out)
{
    double span = (double)(self->to_tick - self->from_tick), start = (double)self->from_tick;
    for (guint i = 1; points && i < points->len; i++) {
        const MvPoint *after = &g_array_index(points, MvPoint, i), *before = after - 1;
        double seconds = (double)(after->tick - before->tick) / MT_TICKS_PER_SECOND;
        add_stretch(out, ((double)before->tick - start) * MV_TIMELINE_COLUMNS / span,
                    ((double)after->tick - start) * MV_TIMELINE_COLUMNS / span,
                    (double)(after->value - before->value) * scale / seconds);
    }
}

/* A clock runs while a core is idle, too, so its count does not say how busy they are. */
static void add_event(const MvTimeline *self, const MvQuery *query, const MvPerfEvent *event,
                      MvEventTrack *track, Rates *out)
{
    track->is_cpu = mv_perf_is_clock(&event->info);
    double scale = track->is_cpu ? 1e-9 : event->info.scale;
    const GArray *count = g_hash_table_lookup(event->histories, NULL);
    gboolean has_samples = g_hash_table_size(event->histories) > (count != NULL);
    if (!has_samples || (count && !track->is_cpu && !query->serial && !query->pid)) {
        add_rates(self, count, scale, out);
        return;
    }
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, event->histories);
    for (gpointer key, points; g_hash_table_iter_next(&iterator, &key, &points);) {
        const MvProcess *process = key;
        if (process && mv_query_selects(query, process) &&
            !(track->is_cpu && mv_process_is_idle_task(&process->info)))
            add_rates(self, points, scale, out);
    }
}

void mv_timeline_fill_event(const MvTimeline *self, const MvQuery *query, const MvPerf *perf,
                            MvEventTrack *track)
{
    g_autofree Rates *out = g_new0(Rates, 1);
    out->rates = track->rate;
    const char *sampled = mv_find_event_name(perf, track->name);
    for (guint id = 0; id < perf->events->len; id++) {
        const MvPerfEvent *event = perf->events->pdata[id];
        /* An event that is only counted would duplicate a sampled event of the same name. */
        if (event && event->info.name == track->name &&
            (sampled != track->name || mv_perf_has_samples(&event->info)))
            add_event(self, query, event, track, out);
    }
    double level = 0;
    for (int column = 0, stretches = 0; column < MV_TIMELINE_COLUMNS; column++) {
        stretches += out->stretches[column];
        level = stretches ? level + out->steps[column] : 0;
        track->rate[column] += MAX(level, 0);
        track->highest = MAX(track->highest, track->rate[column]);
    }
}

static void lower_columns(MvTimeline *self, MvDeviceTrack track, MvFloor floor)
{
    if (!floor.bytes || floor.end_tick <= self->from_tick || floor.start_tick >= self->to_tick)
        return;
    guint first = mv_timeline_column(self, floor.start_tick);
    guint end = MAX(mv_timeline_column(self, floor.end_tick), first + 1);
    for (guint64 *bytes = self->device[track] + first; first < end; first++, bytes++)
        *bytes = *bytes ? MIN(*bytes, floor.bytes) : floor.bytes;
}

/* A collector that sends no history of the system still notes this in each sample. */
static void add_samples(MvTimeline *self, const MvProcess *process)
{
    const MvMemorySample *samples = (const MvMemorySample *)process->samples->data;
    for (guint i = 0; i < process->samples->len; i++) {
        guint64 end_tick =
            i + 1 < process->samples->len ? samples[i + 1].tick : samples[i].tick + 1;
        lower_columns(self, MV_DEVICE_AVAILABLE,
                      (MvFloor){ samples[i].tick, end_tick, samples[i].available_bytes });
    }
}

void mv_timeline_fill_device(MvTimeline *self, const MvQuery *query, const MvCapture *capture)
{
    static const MtSeriesKind kinds[MV_DEVICE_TRACKS] = { MT_SERIES_AVAILABLE,
                                                          MT_SERIES_PAGE_CACHE };
    for (guint i = 0; i < capture->processes->len; i++) {
        if (mv_query_selects(query, capture->processes->pdata[i]))
            add_samples(self, capture->processes->pdata[i]);
    }
    for (MvDeviceTrack track = 0; track < MV_DEVICE_TRACKS; track++) {
        const MvSeries *series =
            mv_system_find(capture->system, &(MvSeries){ .kind = kinds[track] });
        for (guint i = 0; series && i < series->floors->len; i++)
            lower_columns(self, track, g_array_index(series->floors, MvFloor, i));
        for (guint column = 0; column < MV_TIMELINE_COLUMNS; column++)
            self->device_highest[track] =
                MAX(self->device_highest[track], self->device[track][column]);
    }
}
