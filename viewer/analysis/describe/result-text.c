#include "viewer/analysis/describe/result-text.h"

char *mv_result_format(const MvResult *self, MvMetric metric, guint64 value)
{
    g_autofree char *text = mv_metric_format(metric, value);
    gboolean is_estimate = self->is_sampled && value && metric != MV_METRIC_MAPPED &&
                           !mv_metric_counts_handles(metric) && !mv_metric_is_sampled(metric);
    return g_strconcat(is_estimate ? "≈" : "", text, NULL);
}

char *mv_format_change(MvMetric metric, guint64 before, guint64 after)
{
    g_autofree char *size = mv_metric_format(metric, MAX(before, after) - MIN(before, after));
    return before == after ? g_strdup("±0") : g_strconcat(after > before ? "+" : "−", size, NULL);
}
