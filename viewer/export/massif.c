/* Writes Massif's format: the heap or the mappings over time, with trees at some moments. */
#include "viewer/analysis/describe/describe.h"
#include "viewer/analysis/profile/tree.h"
#include "viewer/analysis/query/run.h"
#include "viewer/analysis/timeline/timeline.h"
#include "viewer/export/common.h"

enum {
    SNAPSHOTS = 100,
    SNAPSHOTS_PER_TREE = 10,
    MAX_DEPTH = 200,        /* As in Massif. */
    THRESHOLD_PARTS = 1000, /* A branch with less than one of these is summed up. */
};

typedef struct {
    guint64 tick;
    guint64 bytes;
    MvResult *result; /* NULL: it has no tree. */
    MvMetric metric;
} Snapshot;

static void clear_snapshot(gpointer data)
{
    g_clear_pointer(&((Snapshot *)data)->result, mv_result_unref);
}

static int compare_snapshots(gconstpointer a, gconstpointer b)
{
    const Snapshot *left = a, *right = b;
    return (left->tick > right->tick) - (left->tick < right->tick);
}

static void write_label(const MvRow *row, FILE *out)
{
    const MvFrame *frame = row->frame;
    /* ms_print takes "#" for the start of a comment, and GCC's lambdas have one. */
    g_autofree char *label = NULL;
    if (!frame)
        label = g_strdup("(heap allocation functions) malloc/new/new[], --alloc-fns, etc.");
    else if (frame->file)
        label = g_strdup_printf("0x0: %s (%s:%u)", frame->name, frame->file, frame->line);
    else
        label =
            g_strdup_printf("0x0: %s (in %s)", frame->name, *frame->module ? frame->module : "?");
    fprintf(out, "%s\n", g_strdelimit(label, "#", '_'));
}

static void write_row(MvTree *tree, MvRow *row, int depth, guint64 least_bytes, FILE *out)
{
    if (depth < MAX_DEPTH)
        mv_tree_expand(tree, row);
    guint shown = 0;
    while (shown < row->child_count && row->children[shown].total >= least_bytes)
        shown++;
    guint rest = row->child_count - shown;
    fprintf(out, "%*sn%u: %" G_GUINT64_FORMAT " ", depth, "", shown + (rest > 0), row->total);
    write_label(row, out);
    guint64 rest_bytes = 0;
    for (guint i = 0; i < row->child_count; i++) {
        if (i < shown)
            write_row(tree, &row->children[i], depth + 1, least_bytes, out);
        else
            rest_bytes += row->children[i].total;
    }
    if (rest) {
        fprintf(out,
                "%*sn0: %" G_GUINT64_FORMAT " in %u place%s below massif's threshold (0.10%%)\n",
                depth + 1, "", rest_bytes, rest, rest > 1 ? "s, all" : ",");
    }
    if (depth)
        mv_row_collapse(row);
}

static void write_snapshot(const Snapshot *self, guint number, gboolean is_peak, FILE *out)
{
    const char *kind = is_peak ? "peak" : "detailed";
    fprintf(out,
            "#-----------\nsnapshot=%u\n#-----------\ntime=%" G_GUINT64_FORMAT
            "\nmem_heap_B=%" G_GUINT64_FORMAT
            "\nmem_heap_extra_B=0\nmem_stacks_B=0\nheap_tree=%s\n",
            number, self->tick, self->bytes, self->result ? kind : "empty");
    if (!self->result)
        return;
    g_autoptr(MvProfile) profile = mv_profile_new(self->result, self->metric, NULL, MV_BY_FUNCTION);
    g_autoptr(MvTree) tree = mv_tree_new_for_profile(profile, MV_TREE_BOTTOM_UP, NULL);
    write_row(tree, mv_tree_root(tree), 0, MAX(self->bytes / THRESHOLD_PARTS, 1), out);
}

static gboolean take_instant(Snapshot *self, const MvResult *whole, gboolean has_tree,
                             GError **error)
{
    MvQuery query = whole->query;
    query.stack_metrics = has_tree ? 1U << self->metric : 0;
    mv_query_set_instant(&query, self->tick);
    self->result = mv_query_run(&query, whole->capture, NULL, error);
    if (self->result)
        self->bytes = self->result->figures.metrics[self->metric];
    return self->result != NULL;
}

/* Several processes do not peak at the same time, so their joint peak is the timeline's highest
 * point. */
static gboolean add_peak(GArray *snapshots, const MvResult *whole, const MvTimeline *timeline,
                         GError **error)
{
    Snapshot peak = { .tick = timeline->peak_tick, .metric = MV_METRIC_LIVE };
    if (whole->processes->len == 1) {
        peak = (Snapshot){ g_array_index(whole->processes, MvProcessResult, 0).peak_tick,
                           whole->figures.metrics[MV_METRIC_PEAK],
                           mv_query_again(whole, 1U << MV_METRIC_PEAK, error), MV_METRIC_PEAK };
    } else if (take_instant(&peak, whole, TRUE, error)) {
        peak.tick = MAX(peak.result->to_tick, 1) - 1;
    }
    g_array_append_val(snapshots, peak);
    return peak.result != NULL;
}

/* Where events are missing only the timeline knows the level. `columns` is NULL if it does not. */
static gboolean add_moments(GArray *snapshots, const MvResult *whole, MvMetric metric,
                            const MvTimeline *timeline, const guint64 *columns, GError **error)
{
    guint64 span = timeline->to_tick - 1 - timeline->from_tick, count = MIN(SNAPSHOTS, span);
    for (guint64 i = 0; i <= count; i++) {
        Snapshot snapshot = { .tick = timeline->from_tick + span * i / MAX(count, 1),
                              .metric = metric };
        gboolean has_tree = (count - i) % SNAPSHOTS_PER_TREE == 0;
        if (!take_instant(&snapshot, whole, has_tree, error))
            return FALSE;
        gboolean is_exact = !snapshot.result->is_widened && !snapshot.result->is_approximate;
        if (!is_exact || !has_tree)
            clear_snapshot(&snapshot);
        if (!is_exact && columns)
            snapshot.bytes = columns[mv_timeline_column(timeline, snapshot.tick)];
        if (is_exact || columns)
            g_array_append_val(snapshots, snapshot);
    }
    return TRUE;
}

static gboolean list_snapshots(GArray *snapshots, const MvWriteOptions *what, GError **error)
{
    const MvResult *whole = what->result;
    const MvQuery *query = &whole->query;
    gboolean is_heap = what->metric != MV_METRIC_MAPPED;
    MvRange range = mv_asked_range(whole);
    g_autofree MvTimeline *timeline =
        mv_timeline_new_for_span(query, whole->capture, range.from, range.to);
    const guint64 *columns = query->focus || query->thread
                                 ? NULL
                                 : timeline->bytes[is_heap ? MV_TRACK_HEAP : MV_TRACK_MAPPED];
    if ((is_heap && !add_peak(snapshots, whole, timeline, error)) ||
        !add_moments(snapshots, whole, is_heap ? MV_METRIC_LIVE : MV_METRIC_MAPPED, timeline,
                     columns, error))
        return FALSE;
    g_array_sort(snapshots, compare_snapshots);
    return TRUE;
}

gboolean mv_write_massif(const MvWriteOptions *what, FILE *out, GError **error)
{
    g_autoptr(GArray) list = g_array_new(FALSE, FALSE, sizeof(Snapshot));
    g_array_set_clear_func(list, clear_snapshot);
    if (!list_snapshots(list, what, error))
        return FALSE;
    const Snapshot *snapshots = (const Snapshot *)list->data, *peak = NULL;
    for (guint i = 0; i < list->len; i++) {
        if (snapshots[i].result && (!peak || snapshots[i].bytes > peak->bytes))
            peak = &snapshots[i];
    }
    g_autofree char *command = mv_describe_command(what->result);
    fprintf(out, "desc: memview %s, %s\ncmd: %s\ntime_unit: ms\n", PACKAGE_VERSION,
            what->metric == MV_METRIC_MAPPED ? "mapped" : "heap", command);
    for (guint i = 0; i < list->len; i++)
        write_snapshot(&snapshots[i], i, &snapshots[i] == peak, out);
    return TRUE;
}
