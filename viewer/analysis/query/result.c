#include "viewer/analysis/query/result.h"

static void clear_process_result(gpointer data)
{
    MvProcessResult *process = data;
    g_array_unref(process->threads);
    g_array_unref(process->breaks);
    mv_leaks_clear(&process->leaks);
    mv_holders_clear(&process->holders);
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
    mv_frame_filter_free(self->frame_filter);
    mv_suppressor_clear(&self->suppressor);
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

MvResult *mv_result_new(const MvQuery *query, MvCapture *capture)
{
    MvResult *self = g_atomic_rc_box_new0(MvResult);
    self->capture = mv_capture_ref(capture);
    self->query = *query;
    self->is_cut = !mv_capture_is_complete(capture);
    self->missed_processes = capture->missed_processes;
    self->is_complete = !self->is_cut && !self->missed_processes;
    self->frame_filter = mv_query_new_frame_filter(query, capture);
    if (self->frame_filter)
        mv_frame_filter_find_wrappers(self->frame_filter, capture);
    self->events = g_array_new(FALSE, FALSE, sizeof(MvEventResult));
    g_array_set_clear_func(self->events, clear_event_result);
    self->device = capture->device;
    self->marks = mv_list_marks(capture);
    self->lost_marks = capture->set_marks - MIN(capture->set_marks, self->marks->len);
    mv_suppressor_init(&self->suppressor, query->suppressions, query->resolver);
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

gboolean mv_result_is_inspection(const MvResult *self)
{
    for (guint i = 0; i < self->processes->len; i++) {
        if (!g_array_index(self->processes, MvProcessResult, i).info.is_inspected)
            return FALSE;
    }
    return self->processes->len > 0;
}

gboolean mv_result_has_heap(const MvResult *self)
{
    for (guint i = 0; i < self->processes->len; i++) {
        if (!g_array_index(self->processes, MvProcessResult, i).info.lacks_shim)
            return TRUE;
    }
    return FALSE;
}
