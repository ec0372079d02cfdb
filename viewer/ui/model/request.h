/* All that the user has chosen about a capture. It is a plain value, whose strings are interned or
 * NULL, so Back and Forward are a list of these. */
#pragma once

#include "viewer/analysis/findings/finding.h"
#include "viewer/analysis/profile/profile.h"

typedef enum {
    MV_PAGE_OVERVIEW,
    MV_PAGE_LEAKS,
    MV_PAGE_FLAME_GRAPH,
    MV_PAGE_CALL_TREE,
    MV_PAGE_FUNCTIONS,
    MV_PAGE_HEAP,
    MV_PAGE_CAUSES,
    MV_PAGE_HOLDERS,
    MV_PAGES,
} MvPage;

typedef enum { MV_COMPARE_NOTHING, MV_COMPARE_RANGE, MV_COMPARE_CAPTURE } MvComparison;

/* What a table of functions shows, and can be sorted by. */
typedef enum {
    MV_FIELD_TOTAL,
    MV_FIELD_SELF,
    MV_FIELD_CHANGE,
    MV_FIELD_BLOCKS,
    MV_FIELD_CPU,
    MV_FIELD_NAME,
    MV_FIELD_PLACE,
} MvCostField;

typedef struct {
    guint64 from_tick;
    guint64 to_tick; /* 0: there is no span. */
} MvSpan;

typedef struct {
    MvQuery query;
    MvMetric metric;
    const char *suppressed; /* Patterns, one a line, beside the query's own. */
    MvComparison comparison;
    MvSpan baseline_range;

    /* The rest changes no figure. */
    MvPage page;
    gboolean is_tree_bottom_up;
    gboolean is_flame_inverted;
    /* The names that lead to the frame which fills the width, one a line. */
    const char *flame_zoom;
    const char *search;
    MvGrouping grouping;
    MvCostField order;
    gboolean is_order_reversed;
    MvSpan zoom;
    gboolean zoom_follows_end;
    MvSpan held; /* What a live timeline showed when the range was chosen. */
} MvRequest;

const char *mv_page_name(MvPage page);
gboolean mv_page_has_selection(MvPage page);

/* The chosen metric, unless the page has one of its own. */
MvMetric mv_request_page_metric(const MvRequest *self);

/* Whether both lead to the same result and baseline. */
gboolean mv_request_counts_the_same(const MvRequest *a, const MvRequest *b);

/* Whether both are about the same blocks, whatever their ranges and metrics. */
gboolean mv_query_filters_the_same(const MvQuery *a, const MvQuery *b);

/* These drop what does not go with the new choice. */
void mv_request_set_metric(MvRequest *self, MvMetric metric, const char *event);
void mv_request_set_range(MvRequest *self, guint64 from_tick, guint64 to_tick);
void mv_request_set_instant(MvRequest *self, guint64 tick);
void mv_request_set_generation(MvRequest *self, guint number);
void mv_request_set_lifetimes(MvRequest *self, MvBounds lifetimes);

/* Turns to the page that shows a finding best. */
void mv_request_lead_to_finding(MvRequest *self, const MvFinding *finding);

/* Interned, or NULL for an empty text. */
const char *mv_intern(const char *text);
const char *mv_lines_add(const char *lines, const char *line);
