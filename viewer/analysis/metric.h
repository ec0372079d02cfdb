/* What can be measured over a range of time. docs/memview.md defines each. */
#pragma once

#include <gio/gio.h>

typedef enum {
    MV_METRIC_PEAK,
    MV_METRIC_LIVE,
    MV_METRIC_ALLOCATED,
    MV_METRIC_ALLOCATIONS,
    MV_METRIC_TEMPORARY,
    MV_METRIC_MAPPED,
    MV_METRIC_LEAKED,
    MV_METRIC_GROWTH,
    MV_METRICS,
} MvMetric;

const char *mv_metric_name(MvMetric metric);  /* As typed. */
const char *mv_metric_title(MvMetric metric); /* Translated. */
gboolean mv_metric_parse(const char *name, MvMetric *out, GError **error);

/* "3.2 MiB", "3.2 MiB/h" or "1,024", as suits the metric. */
char *mv_metric_format(MvMetric metric, guint64 value);
