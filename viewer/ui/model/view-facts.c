/* What the widgets read off a view. */
#include "viewer/base/text.h"
#include "viewer/ui/model/process-tree.h"
#include "viewer/ui/model/view.h"

#include <glib/gi18n.h>
#include <math.h>

MvMetric mv_view_metric(const MvView *self)
{
    return mv_request_page_metric(&self->request);
}

gboolean mv_metric_counts_blocks(MvMetric metric)
{
    return mv_metric_has_blocks(metric) && !mv_metric_is_sampled(metric);
}

gboolean mv_view_is_paused(const MvView *self)
{
    const GArray *processes = self->process_tree;
    guint64 serial = self->request.query.serial;
    for (guint i = 0; i < processes->len; i++) {
        const MvProcessInfo *info = &g_array_index(processes, MvProcessRow, i).info;
        if (info->is_paused && !info->end && (!serial || info->serial == serial))
            return TRUE;
    }
    return FALSE;
}

gboolean mv_view_is_sampling(const MvView *self)
{
    const GArray *events = self->result->events;
    for (guint i = 0; i < events->len; i++) {
        const MvPerfInfo *info = &g_array_index(events, MvEventResult, i).info;
        if (!info->end_tick && mv_perf_has_samples(info))
            return TRUE;
    }
    return FALSE;
}

guint64 mv_view_allocation_rate(const MvView *self)
{
    const MvResult *result = self->result;
    guint64 from = MAX(result->from_tick, self->whole.from_tick);
    guint64 to = MAX(MIN(result->to_tick, self->whole.to_tick), from + 1);
    double count = (double)result->figures.metrics[MV_METRIC_ALLOCATIONS];
    return (guint64)MIN(round(count * MT_TICKS_PER_SECOND / (double)(to - from)), 0x1p62);
}

static void add_part(GString *text, const char *format, char *value)
{
    g_string_append(text, " · ");
    g_string_append_printf(text, format, value);
    g_free(value);
}

char *mv_view_describe_cost(const MvView *self, const MvCost *cost)
{
    MvMetric metric = self->request.metric;
    const guint64 *all = self->profile->total;
    guint64 total = cost->total[MV_COLUMN_VALUE], own = cost->self[MV_COLUMN_VALUE];
    guint64 blocks = cost->total[MV_COLUMN_BLOCKS];
    g_autofree char *value = mv_result_format(self->result, metric, total);
    g_autofree char *share = mv_format_share((double)total / (double)MAX(all[MV_COLUMN_VALUE], 1));
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s (%s)", value, share);
    if (blocks && mv_metric_counts_blocks(metric))
        add_part(text, ngettext("%s block", "%s blocks", blocks), mv_format_count(blocks));
    if (own && own != total)
        add_part(text, _("%s itself"), mv_result_format(self->result, metric, own));
    if (cost->total[MV_COLUMN_CPU] && metric != MV_METRIC_CPU) {
        add_part(text, _("%s of the CPU"),
                 mv_format_share((double)cost->total[MV_COLUMN_CPU] / (double)all[MV_COLUMN_CPU]));
    }
    if (self->baseline) {
        add_part(text, _("%s against the baseline"),
                 mv_format_change(metric, cost->total[MV_COLUMN_BASELINE], total));
    }
    return g_string_free(text, FALSE);
}
