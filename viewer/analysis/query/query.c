#include "viewer/analysis/query/query.h"

#include "viewer/analysis/frames/frame-names.h"

gboolean mv_program_matches(const char *pattern, const MvProcessInfo *info)
{
    const char *slash = strrchr(info->executable, '/');
    return mv_name_matches(pattern, info->name) || (slash && mv_name_matches(pattern, slash + 1)) ||
           (strchr(pattern, '/') && mv_name_matches(pattern, info->executable));
}

static gboolean is_listed(char **patterns, const MvProcessInfo *info)
{
    while (patterns && *patterns && !mv_program_matches(*patterns, info))
        patterns++;
    return patterns && *patterns;
}

gboolean mv_query_selects(const MvQuery *query, const MvProcess *process)
{
    const MvProcessInfo *info = &process->info;
    return info->name && (!query->serial || query->serial == info->serial) &&
           (!query->pid || query->pid == info->pid) &&
           (!query->only_programs || is_listed(query->only_programs, info)) &&
           !is_listed(query->except_programs, info);
}

MvFrameFilter *mv_query_new_frame_filter(const MvQuery *query, const MvCapture *capture)
{
    const guint sampled = 1U << MV_METRIC_CPU | 1U << MV_METRIC_EVENT;
    gboolean is_about_memory = !query->stack_metrics || (query->stack_metrics & ~sampled);
    MvFrameFilterRules rules = { query->focus, query->hidden, query->wrappers,
                                 query->folds_wrappers && is_about_memory };
    return query->resolver ? mv_frame_filter_new(&rules, capture->nodes, query->resolver) : NULL;
}
