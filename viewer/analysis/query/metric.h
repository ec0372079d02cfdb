/* What can be measured over a range of time. docs/memview.md defines each. */
#pragma once

#include "common/site-kinds.h"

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
    MV_METRIC_RETAINED,
    MV_METRIC_POOL,
    MV_METRIC_DESCRIPTORS,
    MV_METRIC_THREADS,
    MV_METRIC_CPU,
    MV_METRIC_EVENT, /* The perf event that a query names. */
    MV_METRICS,
} MvMetric;

static inline gboolean mv_metric_is_sampled(MvMetric metric)
{
    return metric == MV_METRIC_CPU || metric == MV_METRIC_EVENT;
}

/* Whether it counts things that are held, but are not memory. */
static inline gboolean mv_metric_counts_handles(MvMetric metric)
{
    return metric == MV_METRIC_DESCRIPTORS || metric == MV_METRIC_THREADS;
}

/* Whether its stacks come with a count of blocks, or of samples. */
static inline gboolean mv_metric_has_blocks(MvMetric metric)
{
    return metric == MV_METRIC_LIVE || metric == MV_METRIC_ALLOCATED ||
           metric == MV_METRIC_LEAKED || metric == MV_METRIC_POOL || mv_metric_is_sampled(metric);
}

/* The metric that shows what sites of this kind hold now, or MV_METRICS if none does. */
static inline MvMetric mv_metric_for_site_kind(MtSiteKind kind)
{
    if (mt_site_kind(kind)->adds_to_heap)
        return MV_METRIC_LIVE;
    if (mt_site_kind(kind)->is_mapped)
        return MV_METRIC_MAPPED;
    if (mt_site_kind(kind)->unit == MT_UNIT_DESCRIPTORS)
        return MV_METRIC_DESCRIPTORS;
    if (mt_site_kind(kind)->unit == MT_UNIT_THREADS)
        return MV_METRIC_THREADS;
    return kind == MT_SITE_POOL ? MV_METRIC_POOL : MV_METRICS;
}

const char *mv_metric_name(MvMetric metric);  /* As typed. */
const char *mv_metric_title(MvMetric metric); /* Translated. */
/* Any name that is not built in is taken for an event's. */
MvMetric mv_metric_parse(const char *name);

/* "3.2 MiB", "3.2 MiB/h" or "1,024", as suits the metric. */
char *mv_metric_format(MvMetric metric, guint64 value);
