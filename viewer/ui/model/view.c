#include "viewer/ui/model/view.h"

#include "viewer/analysis/query/run.h"
#include "viewer/ui/model/insights.h"
#include "viewer/ui/model/outline.h"
#include "viewer/ui/model/process-tree.h"
#include "viewer/ui/model/ranking.h"
#include "viewer/ui/model/suspects.h"

#include "viewer/analysis/describe/function-holders.h"
#include "viewer/analysis/query/scale.h"
#include <glib/gi18n.h>

#define NOTABLE_UNNAMED_SHARE 0.05

enum { MAX_HELD_FUNCTIONS = 20 };

static void add_rule(MvSuppressions *rules, const char *pattern, const char *origin)
{
    g_autofree char *valid = g_utf8_make_valid(pattern, -1);
    g_autofree char *line = g_strconcat("leak:", valid, NULL);
    mv_suppressions_add_text(rules, line, origin, NULL);
}

static MvSuppressions *gather_suppressions(const MvRequest *request)
{
    MvSuppressions *given = request->query.suppressions;
    if (!request->suppressed)
        return mv_suppressions_ref(given);
    MvSuppressions *all = mv_suppressions_new();
    gboolean has_built_in = FALSE;
    for (guint i = 0; i < mv_suppressions_count(given); i++) {
        const MvSuppression *rule = mv_suppressions_get(given, i);
        has_built_in |= !rule->file;
        if (rule->file)
            mv_suppressions_add_copy(all, rule);
    }
    g_auto(GStrv) patterns = g_strsplit(request->suppressed, "\n", -1);
    for (char **pattern = patterns; *pattern; pattern++)
        add_rule(all, *pattern, _("Preferences"));
    if (has_built_in)
        mv_suppressions_add_built_in(all);
    return all;
}

/* The other capture's heaviest process with the name of the chosen one, or 0 for all. */
static guint64 find_counterpart(const MvResult *result, const MvCapture *other)
{
    if (!(result->query.serial || result->query.pid) || !result->processes->len)
        return 0;
    const char *name = g_array_index(result->processes, MvProcessResult, 0).info.name;
    const MvProcess *best = NULL;
    for (guint i = 0; i < other->processes->len; i++) {
        const MvProcess *process = other->processes->pdata[i];
        if (g_strcmp0(process->info.name, name) == 0 &&
            (!best || process->ledger.peak_bytes > best->ledger.peak_bytes))
            best = process;
    }
    return best ? best->info.serial : 0;
}

static MvResult *run_baseline(const MvView *self, MvQuery query, const MvViewSources *sources,
                              GCancellable *cancellable, GError **error)
{
    const MvRequest *request = &self->request;
    query.is_instant = FALSE;
    query.generation = NULL;
    if (request->comparison == MV_COMPARE_RANGE) {
        query.from_tick = request->baseline_range.from_tick;
        query.to_tick = request->baseline_range.to_tick;
        MvResult *baseline = mv_query_run(&query, sources->capture, cancellable, error);
        if (baseline)
            mv_result_scale_to(baseline, self->result);
        return baseline;
    }
    query.from_tick = query.pid = 0;
    query.to_tick = MV_TICK_END;
    query.serial = find_counterpart(self->result, sources->other_capture);
    query.resolver = sources->other_resolver;
    return mv_query_run(&query, sources->other_capture, cancellable, error);
}

static gboolean count(MvView *self, const MvViewSources *sources, GCancellable *cancellable,
                      GError **error)
{
    const MvRequest *request = &self->request;
    const MvView *previous = sources->previous;
    gboolean wants_histograms = request->page == MV_PAGE_HEAP;
    if (previous && mv_request_counts_the_same(request, &previous->request) &&
        previous->result->query.wants_histograms >= wants_histograms &&
        previous->result->stacks[mv_request_page_metric(request)]) {
        self->result = mv_result_ref(previous->result);
        self->baseline = previous->baseline ? mv_result_ref(previous->baseline) : NULL;
        self->profile = mv_profile_ref(previous->profile);
        return TRUE;
    }
    g_autoptr(MvSuppressions) suppressions = gather_suppressions(request);
    MvQuery query = request->query;
    query.stack_metrics = 1U << request->metric | 1U << mv_request_page_metric(request) |
                          1U << MV_METRIC_LEAKED | 1U << MV_METRIC_GROWTH | 1U << MV_METRIC_CPU |
                          MV_FINDING_STACK_METRICS;
    query.resolver = sources->resolver;
    query.suppressions = suppressions;
    query.wants_histograms = wants_histograms;
    self->result = mv_query_run(&query, sources->capture, cancellable, error);
    if (self->result && request->comparison)
        self->baseline = run_baseline(self, query, sources, cancellable, error);
    if (!self->result || (request->comparison && !self->baseline))
        return FALSE;
    self->profile = mv_profile_new(self->result, request->metric, self->baseline, MV_BY_FUNCTION);
    return TRUE;
}

static void add_timeline(MvView *self, MvCapture *capture)
{
    const MvRequest *request = &self->request;
    self->timeline = mv_timeline_new(&request->query, capture);
    self->whole = (MvSpan){ self->timeline->from_tick, self->timeline->to_tick };
    gboolean is_held = mv_query_has_range(&request->query);
    MvSpan span = request->zoom.to_tick ? request->zoom : request->held;
    if (request->zoom_follows_end && !is_held && span.to_tick < self->whole.to_tick)
        span = (MvSpan){ span.from_tick + self->whole.to_tick - span.to_tick, self->whole.to_tick };
    if (span.from_tick >= span.to_tick)
        return;
    g_free(self->timeline);
    self->timeline =
        mv_timeline_new_for_span(&request->query, capture, span.from_tick, span.to_tick);
}

static void count_unnamed(MvView *self)
{
    const MvProfile *profile = self->profile;
    g_autoptr(GHashTable) modules = g_hash_table_new(g_str_hash, g_str_equal);
    double unnamed = 0;
    for (guint i = 0; i < profile->entry_count; i++) {
        const MvEntry *entry = &profile->entries[i];
        guint64 own = entry->cost.self[MV_COLUMN_VALUE];
        if (own && !entry->frame->has_symbol && entry->frame->module_path) {
            unnamed += (double)own;
            g_hash_table_add(modules, (gpointer)entry->frame->module_path);
        }
    }
    self->unnamed_share = unnamed / (double)MAX(profile->total[MV_COLUMN_VALUE], 1);
    self->unnamed_modules =
        MAX(self->symbol_warnings->len,
            self->unnamed_share >= NOTABLE_UNNAMED_SHARE ? g_hash_table_size(modules) : 0);
}

static void add_tree(MvView *self, const MvViewSources *sources, gboolean is_bottom_up)
{
    gboolean is_chosen;
    self->tree = mv_tree_new_for_profile(self->profile,
                                         is_bottom_up ? MV_TREE_BOTTOM_UP : MV_TREE_TOP_DOWN, NULL);
    mv_selection_find_row(sources->selection, self->tree, is_bottom_up, &is_chosen);
}

static gboolean has_in_name(const char *search, const MvFrame *frame)
{
    return strcasestr(frame->name, search) != NULL;
}

static void add_page(MvView *self, const MvViewSources *sources)
{
    const MvRequest *request = &self->request;
    if (request->page == MV_PAGE_LEAKS) {
        self->leaks = mv_list_suspects(self->result, self->baseline, MV_METRIC_LEAKED);
        self->growers = mv_list_suspects(self->result, self->baseline, MV_METRIC_GROWTH);
    } else if (request->page == MV_PAGE_OVERVIEW) {
        self->findings = mv_list_findings(self->result);
        self->insights = mv_list_insights(self);
    } else if (request->page == MV_PAGE_CAUSES) {
        self->findings = mv_list_findings(self->result);
        self->causes = mv_causes_new(self->result, self->findings, self->timeline->from_tick,
                                     self->timeline->to_tick);
    } else if (request->page == MV_PAGE_HOLDERS) {
        self->holders = mv_list_function_holders(self->result, request->search, has_in_name,
                                                 MAX_HELD_FUNCTIONS);
    } else if (request->page == MV_PAGE_FLAME_GRAPH) {
        add_tree(self, sources, request->is_flame_inverted);
        self->flame = mv_flame_layout_new(self->tree, request->flame_zoom);
        if (request->search)
            self->matched = mv_sum_matches(self->result, request->metric, request->search);
    } else if (request->page == MV_PAGE_CALL_TREE) {
        add_tree(self, sources, request->is_tree_bottom_up);
        g_array_unref(mv_outline_new(self->tree, sources->open_rows));
    } else if (request->page == MV_PAGE_FUNCTIONS) {
        self->grouped =
            request->grouping == MV_BY_FUNCTION
                ? mv_profile_ref(self->profile)
                : mv_profile_new(self->result, request->metric, self->baseline, request->grouping);
        self->ranking = mv_search_entries(self->grouped, request);
    }
}

MvView *mv_view_new(const MvRequest *request, const MvViewSources *sources,
                    GCancellable *cancellable, GError **error)
{
    MvCapture *capture = sources->capture;
    g_autoptr(MvView) self = g_atomic_rc_box_new0(MvView);
    self->request = *request;
    if (!count(self, sources, cancellable, error))
        return NULL;
    add_timeline(self, capture);
    self->process_tree = mv_list_process_tree(capture);
    self->threads = mv_list_threads(self->result);
    self->symbol_warnings = mv_resolver_list_warnings(sources->resolver);
    count_unnamed(self);
    self->indexed_bytes = capture->offset;
    self->is_in_sync = !capture->in_gap && !capture->damage;
    self->has_cpu = self->result->figures.metrics[MV_METRIC_CPU] > 0;
    add_page(self, sources);
    return g_steal_pointer(&self);
}

static void clear_view(gpointer data)
{
    MvView *self = data;
    g_clear_pointer(&self->ranking, g_ptr_array_unref);
    g_clear_pointer(&self->grouped, mv_profile_unref);
    g_clear_pointer(&self->flame, mv_flame_layout_free);
    g_clear_pointer(&self->tree, mv_tree_unref);
    g_clear_pointer(&self->holders, g_array_unref);
    g_clear_pointer(&self->growers, g_array_unref);
    g_clear_pointer(&self->leaks, g_array_unref);
    g_clear_pointer(&self->insights, g_ptr_array_unref);
    g_free(self->causes);
    g_clear_pointer(&self->findings, g_ptr_array_unref);
    g_clear_pointer(&self->symbol_warnings, g_ptr_array_unref);
    g_clear_pointer(&self->threads, g_array_unref);
    g_clear_pointer(&self->process_tree, g_array_unref);
    g_free(self->timeline);
    g_clear_pointer(&self->profile, mv_profile_unref);
    g_clear_pointer(&self->baseline, mv_result_unref);
    g_clear_pointer(&self->result, mv_result_unref);
}

MvView *mv_view_ref(MvView *self)
{
    return g_atomic_rc_box_acquire(self);
}

void mv_view_unref(MvView *self)
{
    g_atomic_rc_box_release_full(self, clear_view);
}

void mv_view_keep(MvView **place, MvView *view)
{
    MvView *old = *place;
    *place = view ? mv_view_ref(view) : NULL;
    g_clear_pointer(&old, mv_view_unref);
}
