#include "tests/viewer/exercise.h"

#include "viewer/analysis/timeline.h"
#include "viewer/analysis/tree.h"
#include "viewer/export/export.h"

static void exercise_range(MvCapture *capture, MvResolver *resolver, guint64 from_tick,
                           guint64 to_tick, FILE *out)
{
    g_autoptr(MvSuppressions) suppressions = mv_suppressions_new();
    mv_suppressions_add_built_in(suppressions);
    MvQuery query = {
        .from_tick = from_tick,
        .to_tick = to_tick,
        .stack_metrics = (1 << MV_METRICS) - 1,
        .suppressions = suppressions,
        .resolver = resolver,
    };
    g_autoptr(MvResult) result = mv_query_run(&query, capture, NULL, NULL);
    g_assert_nonnull(result);
    mv_write_json_report(result, resolver, out);
    mv_write_text_report(result, resolver, out);
    mv_write_folded(result, MV_METRIC_ALLOCATED, resolver, out);
    mv_write_text_diff(result, result, MV_METRIC_LIVE, out);
    g_autoptr(MvTree) tree = mv_tree_new(result, MV_METRIC_PEAK, resolver, MV_TREE_BOTTOM_UP);
    for (MvRow *row = mv_tree_root(tree); row; row = row->children)
        mv_tree_expand(tree, row);
}

void exercise_capture(MvCapture *capture)
{
    FILE *out = fopen("/dev/null", "we");
    g_assert_nonnull(out);
    /* A sysroot that holds nothing keeps a made-up path from leading to this machine's files. */
    g_autoptr(MvResolver) resolver =
        mv_resolver_new(capture, &(MvSymbolPaths){ "/dev/null", NULL });
    guint64 third = capture->last_tick / 3;
    exercise_range(capture, resolver, 0, MV_TICK_END, out);
    exercise_range(capture, resolver, third, 2 * third + 1, out);
    g_free(mv_timeline_new(&MV_QUERY_EVERYTHING, capture));
    fclose(out);
}
