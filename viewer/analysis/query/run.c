#include "viewer/analysis/query/site-filter.h"
#include "viewer/analysis/query/tally.h"

static void clear_process_result(gpointer data)
{
    MvProcessResult *process = data;
    g_array_unref(process->threads);
    g_array_unref(process->breaks);
    mv_leaks_clear(&process->leaks);
    mv_growth_clear(&process->growth);
    mv_generations_clear(&process->generations);
}

static void clear_event_result(gpointer data)
{
    MvEventResult *event = data;
    g_free((char *)event->name);
    g_clear_pointer(&event->keys, g_array_unref);
}

static void clear_result(gpointer data)
{
    MvResult *self = data;
    for (MvMetric metric = 0; metric < MV_METRICS; metric++)
        g_clear_pointer(&self->stacks[metric], g_array_unref);
    g_array_unref(self->processes);
    g_ptr_array_unref(self->notices);
    g_array_unref(self->marks);
    g_array_unref(self->events);
    mv_device_growth_clear(&self->device_growth);
    mv_lens_free(self->lens);
    mv_hiding_clear(&self->hiding);
    mv_capture_unref(self->capture);
}

MvResult *mv_result_ref(MvResult *self)
{
    return g_atomic_rc_box_acquire(self);
}

void mv_result_unref(MvResult *self)
{
    g_atomic_rc_box_release_full(self, clear_result);
}

MvLens *mv_query_new_lens(const MvQuery *query, const MvCapture *capture)
{
    const guint sampled = 1U << MV_METRIC_CPU | 1U << MV_METRIC_EVENT;
    gboolean is_about_memory = !query->stack_metrics || (query->stack_metrics & ~sampled);
    MvLensRules rules = { query->focus, query->hidden, query->wrappers,
                          query->folds_wrappers && is_about_memory };
    return query->resolver ? mv_lens_new(&rules, capture->nodes, query->resolver) : NULL;
}

static MvResult *result_new(const MvQuery *query, MvCapture *capture)
{
    MvResult *self = g_atomic_rc_box_new0(MvResult);
    self->capture = mv_capture_ref(capture);
    self->query = *query;
    self->is_cut = !mv_capture_is_complete(capture);
    self->missed_processes = capture->missed_processes;
    self->is_complete = !self->is_cut && !self->missed_processes;
    self->lens = mv_query_new_lens(query, capture);
    self->events = g_array_new(FALSE, FALSE, sizeof(MvEventResult));
    g_array_set_clear_func(self->events, clear_event_result);
    self->device = capture->device;
    self->marks = mv_list_marks(capture);
    mv_hiding_init(&self->hiding, query->suppressions, query->resolver);
    self->notices = g_ptr_array_new();
    if (capture->damage)
        g_ptr_array_add(self->notices, capture->damage);
    for (guint i = 0; i < capture->notices->len; i++)
        g_ptr_array_add(self->notices, (char *)g_array_index(capture->notices, MvNote, i).text);
    self->processes = g_array_new(FALSE, FALSE, sizeof(MvProcessResult));
    g_array_set_clear_func(self->processes, clear_process_result);
    for (MvMetric metric = 0; metric < MV_METRICS; metric++) {
        if (query->stack_metrics & (1U << metric))
            self->stacks[metric] = g_array_new(FALSE, FALSE, sizeof(MvStackValue));
    }
    return self;
}

/* An edge inside a gap moves outwards, to where the counters are known. */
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
    self->is_widened = self->from_tick != from || self->to_tick != to;
}

gboolean mv_query_selects(const MvQuery *query, const MvProcess *process)
{
    const MvProcessInfo *info = &process->info;
    return info->name && (!query->serial || query->serial == info->serial) &&
           (!query->pid || query->pid == info->pid);
}

static gboolean is_wanted(const MvQuery *query, const MvProcess *process, MvRange range)
{
    const MvProcessInfo *info = &process->info;
    return mv_query_selects(query, process) && info->start_tick < range.to &&
           mv_sieve_takes_any_thread(query, process) &&
           (info->end == MT_END_RUNNING ||
            (!query->only_running && mv_process_last_tick(process) >= range.from));
}

MvResult *mv_query_run(const MvQuery *query, MvCapture *capture, GCancellable *cancellable,
                       GError **error)
{
    g_autoptr(MvResult) self = result_new(query, capture);
    choose_range(self, capture);
    MvRange range = { self->from_tick, self->to_tick };

    GPtrArray *processes = capture->processes;
    g_autoptr(GPtrArray) replays = g_ptr_array_new_with_free_func((GDestroyNotify)mv_replay_free);
    gboolean needs_replay = FALSE;
    for (guint i = 0; i < processes->len; i++) {
        const MvProcess *process = processes->pdata[i];
        gboolean is_partial =
            is_wanted(query, process, range) &&
            (process->info.start_tick < range.from || process->last_change_tick >= range.to ||
             mv_query_sifts_blocks(query));
        g_ptr_array_add(replays, is_partial ? mv_replay_new(process, query, range) : NULL);
        needs_replay |= is_partial;
    }
    if (needs_replay && !mv_replay_run(capture, query, range, replays, cancellable, error))
        return NULL;
    for (guint i = 0; i < processes->len; i++) {
        if (is_wanted(query, processes->pdata[i], range))
            mv_tally_process(processes->pdata[i], replays->pdata[i], self);
    }
    mv_device_growth_init(&self->device_growth, capture, query->from_tick, query->to_tick);
    mv_tally_available_memory(self);
    if (!mv_tally_samples(self, cancellable, error) ||
        (query->wants_histograms && !mv_tally_histograms(self, cancellable, error)))
        return NULL;
    return g_steal_pointer(&self);
}

double mv_figures_complete_share(const MvFigures *figures)
{
    guint64 all = figures->metrics[MV_METRIC_ALLOCATIONS] - figures->paused_allocations;
    return all ? (double)figures->complete_allocations / (double)all : 1;
}

double mv_figures_guessed_share(const MvFigures *figures)
{
    guint64 all = figures->metrics[MV_METRIC_ALLOCATIONS] - figures->paused_allocations;
    return all ? (double)figures->guessed_allocations / (double)all : 0;
}
