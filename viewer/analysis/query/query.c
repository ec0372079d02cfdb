#include "viewer/analysis/query/query.h"

gboolean mv_query_selects(const MvQuery *query, const MvProcess *process)
{
    const MvProcessInfo *info = &process->info;
    return info->name && (!query->serial || query->serial == info->serial) &&
           (!query->pid || query->pid == info->pid);
}

MvFrameFilter *mv_query_new_frame_filter(const MvQuery *query, const MvCapture *capture)
{
    const guint sampled = 1U << MV_METRIC_CPU | 1U << MV_METRIC_EVENT;
    gboolean is_about_memory = !query->stack_metrics || (query->stack_metrics & ~sampled);
    MvFrameFilterRules rules = { query->focus, query->hidden, query->wrappers,
                                 query->folds_wrappers && is_about_memory };
    return query->resolver ? mv_frame_filter_new(&rules, capture->nodes, query->resolver) : NULL;
}
