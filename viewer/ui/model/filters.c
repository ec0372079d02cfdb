#include "viewer/ui/model/filters.h"

#include "viewer/analysis/describe/describe.h"
#include "viewer/analysis/frames/frame-display.h"
#include "viewer/base/text.h"
#include "viewer/draw/histogram.h"
#include "viewer/ui/model/process-tree.h"

#include "viewer/analysis/query/scale.h"
#include <glib/gi18n.h>

/* Takes `part`. */
static char *fill_in(const char *format, char *part)
{
    g_autofree char *owned = part;
    return owned ? g_strdup_printf(format, owned) : NULL;
}

static char *list_names(const char *lines)
{
    if (!lines)
        return NULL;
    g_auto(GStrv) names = g_strsplit(lines, "\n", -1);
    for (char **name = names; *name; name++) {
        g_autofree char *old = *name;
        g_autofree char *printable = mv_make_printable(old + (*old == '^'));
        if (g_str_has_suffix(printable, "$"))
            printable[strlen(printable) - 1] = '\0';
        *name = mv_brief_function(printable);
    }
    return g_strjoinv(", ", names);
}

static char *name_process(const MvView *view)
{
    const MvQuery *query = &view->request.query;
    for (guint i = 0; query->serial && i < view->process_tree->len; i++) {
        const MvProcessInfo *info = &g_array_index(view->process_tree, MvProcessRow, i).info;
        if (info->serial == query->serial)
            return mv_describe_process(info);
    }
    return query->pid ? g_strdup_printf(_("pid %lu"), (gulong)query->pid) : NULL;
}

static char *name_baseline(const MvView *view)
{
    if (view->request.comparison == MV_COMPARE_RANGE) {
        g_autofree char *range = mv_describe_range(view->baseline);
        return mv_result_is_scaled(view->baseline, mv_view_metric(view))
                   ? g_strdup_printf(_("%s, by rate"), range)
                   : g_steal_pointer(&range);
    }
    g_autofree char *name = g_filename_display_basename(view->baseline->capture->path);
    return mv_make_printable(name);
}

static char *name_bounds(MvBounds bounds, gboolean is_lifetime)
{
    return mv_bounds_are_set(bounds) ? mv_describe_bucket(bounds, is_lifetime) : NULL;
}

char *mv_filter_describe(MvFilter filter, const MvView *view)
{
    const MvRequest *request = &view->request;
    const MvQuery *query = &request->query;
    switch (filter) {
    case MV_FILTER_RANGE:
        if (query->is_instant)
            return fill_in(_("At %s"),
                           mv_format_time(query->to_tick - 1, query->to_tick % 100 == 1 ? 100 : 1));
        return mv_query_has_range(query) ? mv_describe_range(view->result) : NULL;
    case MV_FILTER_PROCESS:
        return name_process(view);
    case MV_FILTER_THREAD:
        return fill_in(_("Thread: %s"), list_names(query->thread));
    case MV_FILTER_GENERATION:
        return fill_in(_("Generation %s"), list_names(query->generation));
    case MV_FILTER_FOCUS:
        return fill_in(_("Through: %s"), list_names(query->focus));
    case MV_FILTER_HIDDEN:
        return fill_in(_("Hidden: %s"), list_names(query->hidden));
    case MV_FILTER_WRAPPERS:
        return fill_in(_("Wrappers: %s"), list_names(query->wrappers));
    case MV_FILTER_SIZES:
        return fill_in(_("Size: %s"), name_bounds(query->sizes, FALSE));
    case MV_FILTER_LIFETIMES:
        return fill_in(_("Lifetime: %s"), name_bounds(query->lifetimes, TRUE));
    case MV_FILTER_SUPPRESSED:
        return fill_in(_("Suppressed: %s"), list_names(request->suppressed));
    case MV_FILTER_BASELINE:
        return view->baseline ? fill_in(_("Baseline: %s"), name_baseline(view)) : NULL;
    default:
        return request->zoom.to_tick ? g_strdup(_("Zoomed")) : NULL;
    }
}

void mv_filter_remove(MvFilter filter, MvRequest *request)
{
    MvQuery *query = &request->query;
    const char **const texts[MV_FILTERS] = {
        [MV_FILTER_THREAD] = &query->thread,     [MV_FILTER_GENERATION] = &query->generation,
        [MV_FILTER_FOCUS] = &query->focus,       [MV_FILTER_HIDDEN] = &query->hidden,
        [MV_FILTER_WRAPPERS] = &query->wrappers, [MV_FILTER_SUPPRESSED] = &request->suppressed,
    };
    if (texts[filter])
        *texts[filter] = NULL;
    else if (filter == MV_FILTER_RANGE)
        mv_request_set_range(request, 0, MV_TICK_END);
    else if (filter == MV_FILTER_PROCESS)
        query->serial = query->pid = 0;
    else if (filter == MV_FILTER_SIZES)
        query->sizes = (MvBounds){ 0 };
    else if (filter == MV_FILTER_LIFETIMES)
        query->lifetimes = (MvBounds){ 0 };
    else if (filter == MV_FILTER_BASELINE)
        request->comparison = MV_COMPARE_NOTHING;
    else
        request->zoom = (MvSpan){ 0 };
}
