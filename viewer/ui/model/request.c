#include "viewer/ui/model/request.h"

const char *mv_page_name(MvPage page)
{
    static const char *const names[MV_PAGES] = { "overview",  "leaks", "flame-graph", "call-tree",
                                                 "functions", "heap",  "causes",      "holders" };
    return names[page];
}

gboolean mv_page_has_selection(MvPage page)
{
    return page != MV_PAGE_OVERVIEW && page != MV_PAGE_HEAP && page != MV_PAGE_CAUSES;
}

MvMetric mv_request_page_metric(const MvRequest *self)
{
    return self->page == MV_PAGE_LEAKS     ? MV_METRIC_LEAKED
           : self->page == MV_PAGE_HOLDERS ? MV_METRIC_RETAINED
           : self->page == MV_PAGE_CAUSES  ? MV_METRIC_GROWTH
                                           : self->metric;
}

static gboolean bounds_equal(MvBounds a, MvBounds b)
{
    return a.from == b.from && a.to == b.to;
}

gboolean mv_query_filters_the_same(const MvQuery *a, const MvQuery *b)
{
    return a->serial == b->serial && a->pid == b->pid && a->thread == b->thread &&
           a->focus == b->focus && a->hidden == b->hidden && a->wrappers == b->wrappers &&
           a->folds_wrappers == b->folds_wrappers && a->generation == b->generation &&
           bounds_equal(a->sizes, b->sizes) && bounds_equal(a->lifetimes, b->lifetimes);
}

gboolean mv_request_counts_the_same(const MvRequest *a, const MvRequest *b)
{
    return mv_query_filters_the_same(&a->query, &b->query) &&
           a->query.from_tick == b->query.from_tick && a->query.to_tick == b->query.to_tick &&
           a->query.is_instant == b->query.is_instant && a->query.event == b->query.event &&
           a->metric == b->metric && a->suppressed == b->suppressed &&
           a->comparison == b->comparison &&
           a->baseline_range.from_tick == b->baseline_range.from_tick &&
           a->baseline_range.to_tick == b->baseline_range.to_tick;
}

static gboolean counts_freed_blocks(MvMetric metric)
{
    return metric == MV_METRIC_ALLOCATED || metric == MV_METRIC_ALLOCATIONS ||
           metric == MV_METRIC_TEMPORARY;
}

void mv_request_set_metric(MvRequest *self, MvMetric metric, const char *event)
{
    self->metric = metric;
    self->query.event = metric == MV_METRIC_EVENT ? mv_intern(event) : NULL;
    if (!counts_freed_blocks(metric))
        self->query.lifetimes = (MvBounds){ 0 };
    if (metric == MV_METRIC_LIVE || metric == MV_METRIC_MAPPED)
        return;
    self->query.generation = NULL;
    if (self->query.is_instant && !mv_metric_counts_handles(metric))
        mv_request_set_range(self, 0, MV_TICK_END);
}

void mv_request_set_range(MvRequest *self, guint64 from_tick, guint64 to_tick)
{
    self->query.from_tick = from_tick;
    self->query.to_tick = to_tick;
    self->query.is_instant = FALSE;
    if (mv_query_has_range(&self->query))
        self->query.generation = NULL;
    else
        self->held = (MvSpan){ 0 };
}

void mv_request_set_instant(MvRequest *self, guint64 tick)
{
    if (self->metric != MV_METRIC_MAPPED && !mv_metric_counts_handles(self->metric))
        mv_request_set_metric(self, MV_METRIC_LIVE, NULL);
    self->query.generation = NULL;
    mv_query_set_instant(&self->query, tick);
}

void mv_request_set_generation(MvRequest *self, guint number)
{
    g_autofree char *name = g_strdup_printf("%u", number);
    mv_request_set_metric(self, MV_METRIC_LIVE, NULL);
    mv_request_set_range(self, 0, MV_TICK_END);
    self->query.generation = mv_intern(name);
}

void mv_request_set_lifetimes(MvRequest *self, MvBounds lifetimes)
{
    if (!counts_freed_blocks(self->metric))
        mv_request_set_metric(self, MV_METRIC_ALLOCATIONS, NULL);
    self->query.lifetimes = lifetimes;
}

void mv_request_lead_to_finding(MvRequest *self, const MvFinding *finding)
{
    const MvPart *lead = finding->lead;
    gboolean is_in_heap = !lead->grower || lead->grower->kind == MT_SITE_HEAP;
    self->search = NULL;
    if (finding->kind != MV_FINDING_LEAK && lead->frame && is_in_heap &&
        lead->process->holders.scan) {
        self->page = MV_PAGE_HOLDERS;
    } else if (finding->kind == MV_FINDING_IN_USE) {
        self->page = MV_PAGE_CALL_TREE;
        mv_request_set_metric(self, MV_METRIC_LIVE, NULL);
    } else {
        self->page = finding->kind == MV_FINDING_FRAGMENTATION ? MV_PAGE_HEAP : MV_PAGE_LEAKS;
    }
}

const char *mv_intern(const char *text)
{
    return text && *text ? g_intern_string(text) : NULL;
}

const char *mv_lines_add(const char *lines, const char *line)
{
    g_auto(GStrv) known = g_strsplit(lines ? lines : "", "\n", -1);
    if (g_strv_contains((const char *const *)known, line))
        return lines;
    g_autofree char *joined = lines ? g_strconcat(lines, "\n", line, NULL) : g_strdup(line);
    return mv_intern(joined);
}
