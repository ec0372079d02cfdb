#include "viewer/analysis/query/run.h"

#include "viewer/analysis/query/estimate.h"
#include "viewer/analysis/query/forecast.h"
#include "viewer/analysis/query/handover.h"
#include "viewer/analysis/query/site-filter.h"
#include "viewer/analysis/query/tally.h"

/* An edge inside a gap stays if the history covers it. Otherwise it moves outwards, to where the
 * counters are known. */
static void choose_range(MvResult *self, const MvCapture *capture)
{
    guint64 to = MIN(self->query.to_tick, capture->last_tick + 1);
    guint64 from = MIN(self->query.from_tick, to);
    self->from_tick = from;
    self->to_tick = to;
    const MvGap *gaps = (const MvGap *)capture->gaps->data;
    for (guint i = capture->gaps->len; i--;) {
        if (gaps[i].first_tick < self->from_tick && self->from_tick <= gaps[i].last_tick)
            self->from_tick = gaps[i].first_tick;
    }
    for (guint i = 0; i < capture->gaps->len; i++) {
        if (gaps[i].first_tick < self->to_tick && self->to_tick <= gaps[i].last_tick)
            self->to_tick = gaps[i].last_tick + 1;
        self->has_gap |= gaps[i].first_tick < self->to_tick && gaps[i].last_tick >= self->from_tick;
    }
    self->is_approximate = mv_estimate_is_better(&self->query, capture, (MvRange){ from, to },
                                                 (MvRange){ self->from_tick, self->to_tick });
    if (self->is_approximate) {
        self->from_tick = from;
        self->to_tick = to;
    }
    self->is_widened = self->from_tick != from || self->to_tick != to;
}

static gboolean is_wanted(const MvResult *self, const MvProcess *process, MvRange range)
{
    const MvQuery *query = &self->query;
    const MvProcessInfo *info = &process->info;
    /* Totals can come long after a process's end. */
    guint64 last_tick = self->is_approximate ? info->end_tick : mv_process_last_tick(process);
    return mv_query_selects(query, process) && info->start_tick < range.to &&
           mv_site_filter_takes_any_thread(query, process) &&
           (info->end == MT_END_RUNNING || (!query->only_running && last_tick >= range.from));
}

/* The scan of a parent that has handed over says nothing of its daemon. */
static gboolean has_scan(const MvResult *self)
{
    for (guint i = 0; i < self->processes->len; i++) {
        const MvProcessResult *process = &g_array_index(self->processes, MvProcessResult, i);
        if (process->leaks.scan &&
            (!process->has_handed_over || process->figures.metrics[MV_METRIC_LEAKED]))
            return TRUE;
    }
    return FALSE;
}

MvResult *mv_query_run(const MvQuery *query, MvCapture *capture, GCancellable *cancellable,
                       GError **error)
{
    g_autoptr(MvResult) self = mv_result_new(query, capture);
    choose_range(self, capture);
    MvRange range = { self->from_tick, self->to_tick };

    GPtrArray *processes = capture->processes;
    g_autoptr(GPtrArray) replays = g_ptr_array_new_with_free_func((GDestroyNotify)mv_replay_free);
    gboolean needs_replay = FALSE;
    for (guint i = 0; i < processes->len; i++) {
        const MvProcess *process = processes->pdata[i];
        gboolean is_partial =
            is_wanted(self, process, range) &&
            (process->info.start_tick < range.from || process->last_change_tick >= range.to ||
             mv_query_filters_blocks(query));
        g_ptr_array_add(replays, is_partial ? mv_replay_new(process, query, range) : NULL);
        if (is_partial && self->is_approximate)
            mv_estimate_replay(replays->pdata[i], capture->nodes, range);
        else
            needs_replay |= is_partial;
    }
    if (needs_replay && !mv_replay_run(capture, query, range, replays, cancellable, error))
        return NULL;
    for (guint i = 0; i < processes->len; i++) {
        if (is_wanted(self, processes->pdata[i], range))
            mv_tally_process(processes->pdata[i], replays->pdata[i], self);
    }
    mv_tally_growth(self);
    mv_handover_apply(self);
    self->has_scan = has_scan(self);
    for (guint i = 0; i < self->processes->len; i++) {
        const MvScan *scan = g_array_index(self->processes, MvProcessResult, i).leaks.scan;
        self->has_lower_bound |= scan && scan->is_lower_bound;
    }
    mv_device_growth_init(&self->device_growth, capture, query->from_tick, query->to_tick);
    mv_forecast_make(self);
    if (!mv_tally_samples(self, cancellable, error) ||
        (query->wants_histograms && !mv_tally_histograms(self, cancellable, error)))
        return NULL;
    return g_steal_pointer(&self);
}
