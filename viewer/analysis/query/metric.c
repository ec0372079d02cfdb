#include "viewer/analysis/query/metric.h"

#include "viewer/base/text.h"

#include <glib/gi18n.h>

static const struct {
    const char *name;
    const char *title;
    gboolean is_count;
} metrics[MV_METRICS] = {
    [MV_METRIC_PEAK] = { "peak", N_("Peak"), FALSE },
    [MV_METRIC_LIVE] = { "live", N_("Not Freed"), FALSE },
    [MV_METRIC_ALLOCATED] = { "allocated", N_("Allocated"), FALSE },
    [MV_METRIC_ALLOCATIONS] = { "allocations", N_("Allocations"), TRUE },
    [MV_METRIC_TEMPORARY] = { "temporary", N_("Temporary"), TRUE },
    [MV_METRIC_MAPPED] = { "mapped", N_("Mapped"), FALSE },
    [MV_METRIC_LEAKED] = { "leaked", N_("Leaked"), FALSE },
    [MV_METRIC_GROWTH] = { "growth", N_("Growth"), FALSE },
    [MV_METRIC_RETAINED] = { "retained", N_("Retained"), FALSE },
    [MV_METRIC_POOL] = { "pool", N_("In Pools"), FALSE },
    [MV_METRIC_DESCRIPTORS] = { "descriptors", N_("Descriptors"), TRUE },
    [MV_METRIC_THREADS] = { "threads", N_("Threads"), TRUE },
    [MV_METRIC_CPU] = { "cpu", N_("CPU"), TRUE },
    [MV_METRIC_EVENT] = { "event", N_("Event"), TRUE },
};

const char *mv_metric_name(MvMetric metric)
{
    return metrics[metric].name;
}

const char *mv_metric_title(MvMetric metric)
{
    return _(metrics[metric].title);
}

MvMetric mv_metric_parse(const char *name)
{
    MvMetric metric = 0;
    while (metric < MV_METRIC_EVENT && !g_str_equal(name, metrics[metric].name))
        metric++;
    return metric;
}

char *mv_metric_format(MvMetric metric, guint64 value)
{
    g_autofree char *text =
        metrics[metric].is_count ? mv_format_count(value) : mv_format_bytes(value);
    return metric == MV_METRIC_GROWTH ? g_strdup_printf(_("%s/h"), text) : g_steal_pointer(&text);
}
