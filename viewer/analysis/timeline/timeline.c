#include "viewer/analysis/holders/generations.h"
#include "viewer/analysis/timeline/timeline-tracks.h"

/* What one sample changes in the sum of all processes. */
typedef struct {
    guint64 tick;
    guint64 change[MV_TRACKS_AND_COUNTS];
    guint64 spike_bytes; /* How far above its new value the heap has been. */
} Step;

static guint64 known_or(guint64 plus_one, guint64 before)
{
    return plus_one ? plus_one - 1 : before;
}

static void add_step(GArray *steps, Step step, const guint64 *values, guint64 *last)
{
    for (MvTrack track = 0; track < MV_TRACKS_AND_COUNTS; track++) {
        step.change[track] = values[track] - last[track];
        last[track] = values[track];
    }
    g_array_append_val(steps, step);
}

static void add_steps(MvTimeline *self, GArray *steps, const MvProcess *process)
{
    enum { NOTABLE_COUNT = 4 };
    guint64 last[MV_TRACKS_AND_COUNTS] = { 0 }, first[MV_TRACKS_AND_COUNTS] = { 0 }, tick = 0;
    for (guint i = 0; i < process->samples->len; i++) {
        const MvMemorySample *now = &g_array_index(process->samples, MvMemorySample, i);
        const guint64 values[MV_TRACKS_AND_COUNTS] = {
            now->heap_bytes,
            now->mapped_bytes,
            now->rss_bytes ? now->rss_bytes : last[MV_TRACK_RSS],
            known_or(now->descriptors, last[MV_TRACK_DESCRIPTORS]),
            known_or(now->threads, last[MV_TRACK_THREADS]),
        };
        tick = now->tick;
        add_step(steps, (Step){ tick, .spike_bytes = now->heap_max_bytes - now->heap_bytes },
                 values, last);
        for (MvTrack track = MV_TRACKS; track < MV_TRACKS_AND_COUNTS; track++) {
            first[track] = first[track] ? first[track] : values[track];
            self->varies[track] |=
                MAX(first[track], values[track]) - MIN(first[track], values[track]) >=
                NOTABLE_COUNT;
        }
    }
    if (process->info.end != MT_END_RUNNING)
        add_step(steps, (Step){ .tick = MAX(process->info.end_tick, tick) + 1 },
                 (const guint64[MV_TRACKS_AND_COUNTS]){ 0 }, last);
}

static int compare_steps(gconstpointer a, gconstpointer b)
{
    const Step *left = a, *right = b;
    return (left->tick > right->tick) - (left->tick < right->tick);
}

static void raise_column(MvTimeline *self, MvTrack track, guint column, guint64 bytes)
{
    self->bytes[track][column] = MAX(self->bytes[track][column], bytes);
    self->highest[track] = MAX(self->highest[track], bytes);
}

static void fill_columns(MvTimeline *self, const GArray *steps)
{
    guint64 sum[MV_TRACKS_AND_COUNTS] = { 0 };
    for (guint i = 0; i < steps->len; i++) {
        const Step *step = &g_array_index(steps, Step, i);
        guint first = mv_timeline_column(self, step->tick);
        guint end =
            i + 1 < steps->len ? mv_timeline_column(self, step[1].tick) : MV_TIMELINE_COLUMNS;
        if (first == MV_TIMELINE_COLUMNS)
            return;
        for (MvTrack track = 0; track < MV_TRACKS_AND_COUNTS; track++)
            sum[track] += step->change[track];
        if (i + 1 < steps->len && step[1].tick <= self->from_tick && step->tick < self->from_tick)
            continue;
        guint64 top = sum[MV_TRACK_HEAP] + (step->tick < self->from_tick ? 0 : step->spike_bytes);
        if (top > self->highest[MV_TRACK_HEAP])
            self->peak_tick = MAX(step->tick, self->from_tick);
        raise_column(self, MV_TRACK_HEAP, first, top);
        for (MvTrack track = 0; track < MV_TRACKS_AND_COUNTS; track++) {
            for (guint column = first; column < MAX(end, first + 1); column++)
                raise_column(self, track, column, sum[track]);
        }
    }
}

static void mark_troubles(MvTimeline *self, const MvProcess *process)
{
    for (guint i = 0; i < process->troubles->len; i++) {
        MvTrouble trouble = g_array_index(process->troubles, MvTrouble, i);
        if (process->info.end != MT_END_RUNNING)
            trouble.last_tick = MIN(trouble.last_tick, process->info.end_tick);
        guint first = mv_timeline_column(self, trouble.first_tick);
        guint last = MIN(mv_timeline_column(self, trouble.last_tick), MV_TIMELINE_COLUMNS - 1);
        if (trouble.last_tick >= self->from_tick && first <= last)
            memset(&self->in_trouble[trouble.kind][first], TRUE, last - first + 1);
    }
}

static void mark_gaps(MvTimeline *self, const GArray *gaps)
{
    guint column = 0;
    for (guint i = 0; i < gaps->len; i++) {
        const MvGap *gap = &g_array_index(gaps, MvGap, i);
        guint end = mv_timeline_column(self, gap->last_tick + 1);
        for (column = MAX(column, mv_timeline_column(self, gap->first_tick)); column < end;
             column++)
            self->in_gap[column] = TRUE;
    }
}

static void place_marks(MvTimeline *self, const MvQuery *query, const MvCapture *capture)
{
    g_autoptr(GArray) marks = mv_list_marks(capture);
    for (guint i = 0; i < marks->len; i++) {
        const MvNote *mark = &g_array_index(marks, MvNote, i);
        const MvProcess *process = mv_capture_get_process(capture, mark->process);
        if (mark->tick < self->from_tick || mark->tick >= self->to_tick ||
            (process && !mv_query_selects(query, process)))
            continue;
        self->marks[mv_timeline_column(self, mark->tick)] = (MvTimelineMark){ i + 1, mark->text };
        self->mark_count++;
    }
}

MvTimeline *mv_timeline_new_for_span(const MvQuery *query, const MvCapture *capture,
                                     guint64 from_tick, guint64 to_tick)
{
    const char *names[MV_TIMELINE_MAX_EVENTS];
    guint event_count = mv_timeline_list_events(capture->perf, names);
    MvTimeline *self = g_malloc0(sizeof *self + event_count * sizeof(MvEventTrack));
    self->from_tick = self->peak_tick = MIN(from_tick, MV_MAX_TICK);
    self->to_tick = CLAMP(to_tick, self->from_tick + 1, MV_MAX_TICK + 1);

    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(Step));
    for (guint i = 0; i < capture->processes->len; i++) {
        if (mv_query_selects(query, capture->processes->pdata[i])) {
            add_steps(self, steps, capture->processes->pdata[i]);
            mark_troubles(self, capture->processes->pdata[i]);
        }
    }
    g_array_sort(steps, compare_steps);
    fill_columns(self, steps);
    mark_gaps(self, capture->gaps);
    place_marks(self, query, capture);
    mv_timeline_fill_device(self, query, capture);
    for (; self->event_count < event_count; self->event_count++) {
        self->events[self->event_count].name = names[self->event_count];
        mv_timeline_fill_event(self, query, capture->perf, &self->events[self->event_count]);
    }
    return self;
}

MvTimeline *mv_timeline_new(const MvQuery *query, const MvCapture *capture)
{
    guint64 first_tick = capture->last_tick, last_tick = 0;
    for (guint i = 0; i < capture->processes->len; i++) {
        const MvProcess *process = capture->processes->pdata[i];
        if (!mv_query_selects(query, process))
            continue;
        first_tick = MIN(first_tick, process->info.start_tick);
        last_tick =
            MAX(last_tick, process->info.end ? mv_process_last_tick(process) : capture->last_tick);
    }
    if (!capture->processes->len) {
        first_tick = 0;
        last_tick = capture->last_tick;
    }
    /* A collector that was started for these processes is only slightly older than they are. In
     * that case the timeline begins at zero. */
    return mv_timeline_new_for_span(query, capture, first_tick < last_tick / 20 ? 0 : first_tick,
                                    MAX(last_tick, first_tick) + 1);
}

guint64 mv_timeline_last_living_tick(const MvTimeline *self)
{
    guint end = MV_TIMELINE_COLUMNS;
    while (end && !self->bytes[MV_TRACK_RSS][end - 1] && !self->bytes[MV_TRACK_HEAP][end - 1])
        end--;
    if (!end || end == MV_TIMELINE_COLUMNS)
        return self->to_tick;
    double span = (double)(self->to_tick - self->from_tick);
    return self->from_tick + (guint64)(span * (end - 1) / MV_TIMELINE_COLUMNS);
}
