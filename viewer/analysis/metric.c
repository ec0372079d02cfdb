#include "viewer/analysis/metric.h"

#include "viewer/analysis/text.h"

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
};

const char *mv_metric_name(MvMetric metric)
{
    return metrics[metric].name;
}

const char *mv_metric_title(MvMetric metric)
{
    return _(metrics[metric].title);
}

gboolean mv_metric_parse(const char *name, MvMetric *out, GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    for (MvMetric metric = 0; metric < MV_METRICS; metric++) {
        if (g_str_equal(name, metrics[metric].name)) {
            *out = metric;
            return TRUE;
        }
        g_string_append_printf(known, "%s%s", metric ? ", " : "", metrics[metric].name);
    }
    g_set_error(error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                _("Unknown metric “%s”; the metrics are %s"), name, known->str);
    return FALSE;
}

char *mv_metric_format(MvMetric metric, guint64 value)
{
    g_autofree char *text =
        metrics[metric].is_count ? mv_format_count(value) : mv_format_bytes(value);
    return metric == MV_METRIC_GROWTH ? g_strdup_printf(_("%s/h"), text) : g_steal_pointer(&text);
}
