#include "viewer/analysis/timeline.h"

/* What one sample changes in the sum of all processes. */
typedef struct {
    guint64 tick;
    guint64 change[MV_TRACKS];
    guint64 spike_bytes; /* How far above its new value the heap has been. */
} Step;

static void add_steps(GArray *steps, const MvProcess *process)
{
    MvSample last = { 0 };
    for (guint i = 0; i < process->samples->len; i++) {
        const MvSample *now = &g_array_index(process->samples, MvSample, i);
        guint64 rss_bytes = now->rss_bytes ? now->rss_bytes : last.rss_bytes;
        Step step = {
            .tick = now->tick,
            .change = { now->heap_bytes - last.heap_bytes, now->mapped_bytes - last.mapped_bytes,
                        rss_bytes - last.rss_bytes },
            .spike_bytes = now->heap_max_bytes - now->heap_bytes,
        };
        g_array_append_val(steps, step);
        last = *now;
        last.rss_bytes = rss_bytes;
    }
    if (process->info.end != MT_END_RUNNING) {
        Step end = { .tick = MAX(process->info.end_tick, last.tick) + 1,
                     .change = { -last.heap_bytes, -last.mapped_bytes, -last.rss_bytes } };
        g_array_append_val(steps, end);
    }
}

static int compare_steps(gconstpointer a, gconstpointer b)
{
    const Step *left = a, *right = b;
    return (left->tick > right->tick) - (left->tick < right->tick);
}

static guint find_column(const MvTimeline *self, guint64 tick)
{
    guint64 offset = CLAMP(tick, self->from_tick, self->to_tick) - self->from_tick;
    return offset * MV_TIMELINE_COLUMNS / (self->to_tick - self->from_tick);
}

static void raise_column(MvTimeline *self, MvTrack track, guint column, guint64 bytes)
{
    self->bytes[track][column] = MAX(self->bytes[track][column], bytes);
    self->highest[track] = MAX(self->highest[track], bytes);
}

static void fill_columns(MvTimeline *self, const GArray *steps)
{
    guint64 sum[MV_TRACKS] = { 0 };
    for (guint i = 0; i < steps->len; i++) {
        const Step *step = &g_array_index(steps, Step, i);
        guint first = find_column(self, step->tick);
        guint end = i + 1 < steps->len ? find_column(self, step[1].tick) : MV_TIMELINE_COLUMNS;
        if (first == MV_TIMELINE_COLUMNS)
            return;
        for (MvTrack track = 0; track < MV_TRACKS; track++) {
            sum[track] += step->change[track];
            for (guint column = first; column < MAX(end, first + 1); column++)
                raise_column(self, track, column, sum[track]);
        }
        raise_column(self, MV_TRACK_HEAP, first, sum[MV_TRACK_HEAP] + step->spike_bytes);
    }
}

static void mark_gaps(MvTimeline *self, const GArray *gaps)
{
    guint column = 0;
    for (guint i = 0; i < gaps->len; i++) {
        const MvGap *gap = &g_array_index(gaps, MvGap, i);
        guint end = find_column(self, gap->last_tick + 1);
        for (column = MAX(column, find_column(self, gap->first_tick)); column < end; column++)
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
        self->marks[find_column(self, mark->tick)] = (MvTimelineMark){ i + 1, mark->text };
        self->mark_count++;
    }
}

MvTimeline *mv_timeline_new(const MvQuery *query, const MvCapture *capture)
{
    MvTimeline *self = g_new0(MvTimeline, 1);
    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(Step));
    guint64 first_tick = capture->last_tick, last_tick = 0;
    for (guint i = 0; i < capture->processes->len; i++) {
        const MvProcess *process = capture->processes->pdata[i];
        if (!mv_query_selects(query, process))
            continue;
        add_steps(steps, process);
        guint64 end_tick = MAX(process->info.end_tick, process->last_change_tick);
        first_tick = MIN(first_tick, process->info.start_tick);
        last_tick = MAX(last_tick, process->info.end ? end_tick : capture->last_tick);
    }
    /* A collector that was started for these processes is a moment older: begin at zero. */
    self->from_tick = first_tick < last_tick / 20 ? 0 : first_tick;
    self->to_tick = MAX(last_tick, first_tick) + 1;
    g_array_sort(steps, compare_steps);
    fill_columns(self, steps);
    mark_gaps(self, capture->gaps);
    place_marks(self, query, capture);
    return self;
}
