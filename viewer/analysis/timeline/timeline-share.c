/* The part of the heap curve that some sites hold. */
#include "viewer/analysis/growth/coverage.h"
#include "viewer/analysis/query/site-filter.h"
#include "viewer/analysis/timeline/timeline.h"

enum { MAX_REPLAYED_EVENTS = 8 * 1000 * 1000, COLUMNS = MV_TIMELINE_COLUMNS };

typedef struct {
    const MvTimeline *timeline;
    GPtrArray *chosen; /* By process: its sites, or NULL for none. */
    guint64 *held;     /* By process. */
    guint64 before;    /* At the timeline's start. */
    guint64 change[COLUMNS + 1];
    gint64 rise[COLUMNS + 1]; /* The highest that the change has been. */
    guint64 floor_change[COLUMNS + 1];
} Curve;

static void add_to_column(Curve *self, guint column, guint64 bytes)
{
    self->change[column] += bytes;
    self->rise[column] = MAX(self->rise[column], (gint64)self->change[column]);
}

static void add_change(Curve *self, guint64 tick, guint64 bytes)
{
    if (tick < self->timeline->from_tick)
        self->before += bytes;
    else
        add_to_column(self, mv_timeline_column(self->timeline, tick), bytes);
}

static void add_event(const MvProcess *process, const MvEvent *event, guint64 tick, gpointer data)
{
    Curve *self = data;
    const guint8 *chosen = self->chosen->pdata[process->index];
    if (!chosen || !chosen[event->operand])
        return;
    guint64 bytes = mv_event_adds(event) ? event->bytes : -event->bytes;
    self->held[process->index] += bytes;
    add_change(self, tick, bytes);
}

/* Spreads the slice's net change evenly over its time. */
static void add_summary(Curve *self, const MvSlice *slice)
{
    guint64 sum = 0;
    MvChanges input = mv_site_changes_open(slice->changes);
    for (MvSiteChange change = { 0 }; mv_site_change_read(&input, &change);) {
        const guint8 *chosen = self->chosen->pdata[change.process];
        guint64 bytes = chosen && chosen[change.site] ? change.counters[MV_COUNTER_LIVE_BYTES] : 0;
        self->held[change.process] += bytes;
        sum += bytes;
    }
    guint steps = 1 + mv_timeline_column(self->timeline, slice->last_tick) -
                  mv_timeline_column(self->timeline, slice->first_tick);
    for (guint left = steps; left; left--) {
        guint64 part = (guint64)((gint64)sum / left);
        add_change(self,
                   slice->last_tick - (slice->last_tick - slice->first_tick) * (left - 1) / steps,
                   part);
        sum -= part;
    }
}

static guint measure_width(const MvTimeline *timeline, const MvSlice *slice)
{
    return mv_timeline_column(timeline, slice->last_tick) -
           mv_timeline_column(timeline, slice->first_tick);
}

/* Slices of at least this many columns are replayed, the widest first while the budget lasts. */
static guint choose_least_width(const MvTimeline *timeline, const MvSlices *slices)
{
    g_autofree guint64 *events = g_new0(guint64, COLUMNS + 1);
    for (guint i = 0; i < slices->list->len; i++) {
        const MvSlice *slice = &g_array_index(slices->list, MvSlice, i);
        for (guint chunk = 0; chunk < slice->chunk_count; chunk++) {
            events[measure_width(timeline, slice)] +=
                g_array_index(slices->chunks, MvEventChunk, slice->first_chunk + chunk).event_count;
        }
    }
    guint width = COLUMNS + 1;
    for (guint64 sum = 0; width > 1 && (sum += events[width - 1]) <= MAX_REPLAYED_EVENTS;)
        width--;
    return width;
}

static void add_floors(Curve *self, const MvProcess *process, const MvNodes *nodes,
                       const guint8 *chosen)
{
    const MvHistory *history = &process->findings->history;
    g_autoptr(GArray) levels = mv_estimate_chosen_bytes(process, nodes, chosen);
    guint64 end_tick = process->info.end ? process->info.end_tick + 1 : MV_TICK_END;
    for (guint i = 0; i < levels->len; i++) {
        MvFloor floor = g_array_index(history->intervals, MvInterval, i).floor;
        floor.bytes = g_array_index(levels, guint64, i);
        if (i + 1 == levels->len)
            floor.end_tick = MAX(floor.end_tick, end_tick);
        else
            floor.end_tick =
                MIN(floor.end_tick,
                    g_array_index(history->intervals, MvInterval, i + 1).floor.start_tick);
        self->floor_change[mv_timeline_column(self->timeline, floor.start_tick)] += floor.bytes;
        self->floor_change[mv_timeline_column(self->timeline, floor.end_tick)] -= floor.bytes;
    }
}

static guint8 *choose_heap_sites(const MvQuery *query, MvFrameFilter *frame_filter,
                                 const MvProcess *process)
{
    guint8 *chosen = mv_site_filter_choose_sites(query, frame_filter, process);
    guint32 count = process->ledger.site_count;
    if (!chosen)
        chosen = memset(g_malloc(count + 1), TRUE, count);
    for (guint32 site = 0; site < count; site++)
        chosen[site] &= mv_account_is_heap(&process->ledger.accounts[site]);
    return chosen;
}

static void fill_share(MvTimeline *timeline, const Curve *curve)
{
    guint64 level = curve->before, floor = 0;
    for (guint column = 0; column < COLUMNS; column++) {
        floor += curve->floor_change[column];
        guint64 bytes = timeline->in_gap[column] ? floor : level + (guint64)curve->rise[column];
        timeline->share[column] =
            (gint64)bytes < 0 ? 0 : MIN(bytes, timeline->bytes[MV_TRACK_HEAP][column]);
        level += curve->change[column];
    }
    timeline->has_share = TRUE;
}

gboolean mv_timeline_add_share(MvTimeline *self, const MvQuery *query, MvCapture *capture,
                               GCancellable *cancellable, GError **error)
{
    GPtrArray *processes = capture->processes;
    g_autoptr(GPtrArray) chosen = g_ptr_array_new_with_free_func(g_free);
    MvFrameFilter *frame_filter = mv_query_new_frame_filter(query, capture);
    for (guint i = 0; i < processes->len; i++) {
        const MvProcess *process = processes->pdata[i];
        g_ptr_array_add(chosen, mv_query_selects(query, process)
                                    ? choose_heap_sites(query, frame_filter, process)
                                    : NULL);
    }
    mv_frame_filter_free(frame_filter);
    g_autofree guint64 *held = g_new0(guint64, processes->len + 1);
    g_autofree Curve *curve = g_new(Curve, 1);
    *curve = (Curve){ self, chosen, .held = held };

    guint least_width = choose_least_width(self, capture->slices);
    for (guint i = 0; i < capture->slices->list->len; i++) {
        const MvSlice *slice = &g_array_index(capture->slices->list, MvSlice, i);
        if (slice->first_tick >= self->to_tick)
            break;
        if (slice->changes && measure_width(self, slice) < least_width)
            add_summary(curve, slice);
        else if (!mv_visit_slice(capture, slice, (MvRange){ 0, self->to_tick }, add_event, curve,
                                 cancellable, error))
            return FALSE;
    }
    for (guint i = 0; i < processes->len; i++) {
        const MvProcess *process = processes->pdata[i];
        if (process->info.end != MT_END_RUNNING)
            add_change(curve, MAX(process->info.end_tick, process->last_change_tick) + 1, -held[i]);
        if (chosen->pdata[i] && process->findings && capture->gaps->len)
            add_floors(curve, process, capture->nodes, chosen->pdata[i]);
    }
    fill_share(self, curve);
    return TRUE;
}
