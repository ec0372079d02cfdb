#include "viewer/analysis/describe/limits.h"

#include "viewer/analysis/describe/describe.h"

#include <glib/gi18n.h>

guint64 mv_limits_value(const MvResult *result, MvMetric metric)
{
    if (metric != MV_METRIC_PEAK)
        return result->figures.metrics[metric];
    guint64 highest = 0;
    for (guint i = 0; i < result->processes->len; i++) {
        const MvProcessResult *process = &g_array_index(result->processes, MvProcessResult, i);
        highest = MAX(highest, process->figures.metrics[metric]);
    }
    return highest;
}

static char *doubt_scan(const MvResult *result, const MvProcessResult *process, const char *name)
{
    const MvProcessInfo *info = &process->info;
    const MvScan *scan = process->leaks.scan;
    if (process->leaks.refused)
        return mv_describe_refusal(process);
    /* An exec discards the heap, and a process that holds nothing has leaked nothing. */
    gboolean holds_nothing = !process->figures.live_blocks && !result->query.from_tick;
    if (info->end == MT_END_EXEC || holds_nothing)
        return NULL;
    if (!scan)
        return g_strdup_printf(_("no leak scan of %s has run"), name);
    if (scan->cause != MT_CAUSE_EXIT && info->end != MT_END_RUNNING &&
        info->end_tick < result->query.to_tick)
        return g_strdup_printf(_("%s ran on after its last leak scan, and had none at its end"),
                               name);
    return NULL;
}

static char *doubt_process(const MvResult *result, const MvProcessResult *process, MvMetric metric)
{
    const MvProcessInfo *info = &process->info;
    g_autofree char *name = mv_describe_process(info);
    if (info->hidden_allocator)
        return g_strdup_printf(_("%s has an allocator that memtrace cannot see"), name);
    if (info->lost_events)
        return g_strdup_printf(_("events of %s were lost"), name);
    if (info->untraced_children)
        return g_strdup_printf(_("a child of %s could not be traced"), name);
    return metric == MV_METRIC_LEAKED ? doubt_scan(result, process, name) : NULL;
}

static const char *doubt_capture(const MvResult *result, MvMetric metric)
{
    if (result->missed_processes)
        return _("some processes ran only while the link was down");
    if (!result->is_complete)
        return result->capture->damage ? result->capture->damage : _("the capture was cut off");
    if (!result->processes->len)
        return _("no process was traced");
    if (metric == MV_METRIC_GROWTH && !result->knows_growth)
        return _("growth takes 10 seconds of history, in 16 intervals");
    if (metric == MV_METRIC_PEAK && result->has_gap && mv_query_has_range(&result->query))
        return _("only totals exist for a part of this range, so its peak is unknown");
    return NULL;
}

void mv_limits_list_doubts(const MvResult *result, MvMetric metric, GPtrArray *doubts)
{
    guint before = doubts->len;
    const char *general = doubt_capture(result, metric);
    if (general)
        g_ptr_array_add(doubts, g_strdup(general));
    for (guint i = 0; i < result->processes->len; i++) {
        char *doubt =
            doubt_process(result, &g_array_index(result->processes, MvProcessResult, i), metric);
        if (doubt)
            g_ptr_array_add(doubts, doubt);
    }
    if (metric == MV_METRIC_LEAKED && !result->has_scan && doubts->len == before)
        g_ptr_array_add(doubts, g_strdup(_("no leak scan has run")));
}
