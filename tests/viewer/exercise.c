#include "tests/viewer/exercise.h"

#include "viewer/analysis/frames/frame-names.h"
#include "viewer/analysis/profile/tree.h"
#include "viewer/analysis/query/run.h"
#include "viewer/analysis/timeline/timeline.h"
#include "viewer/export/writers.h"
#include "viewer/report/annotate.h"
#include "viewer/report/report.h"
#include "viewer/report/script.h"
#include "viewer/report/top.h"
#include "viewer/report/why.h"

static void exercise_trees(MvResult *result, MvResult *baseline)
{
    g_autoptr(MvProfile) profile = mv_profile_new(result, MV_METRIC_PEAK, baseline, MV_BY_MODULE);
    for (MvTreeFlags flags = MV_TREE_TOP_DOWN; flags <= MV_TREE_BOTTOM_UP; flags++) {
        g_autoptr(MvTree) tree = mv_tree_new_for_profile(
            profile, flags, baseline && profile->entry_count ? profile->entries : NULL);
        for (MvRow *row = mv_tree_root(tree); row; row = row->children)
            mv_tree_expand(tree, row);
    }
}

static void exercise_commands(MvResult *result, FILE *out)
{
    mv_write_top(&(MvTop){ result, result, .sampled = MV_METRIC_CPU }, out);
    g_autoptr(GPtrArray) functions = mv_annotate(result, MV_METRIC_LIVE, "*");
    if (functions->len)
        mv_write_annotation(result, MV_METRIC_LIVE, functions->pdata[0], FALSE, out);
    g_autoptr(GArray) held = mv_list_function_holders(result, "*", mv_function_matches, 3);
    mv_write_why(held, out);
    mv_write_why_json(held, out);
}

static MvResult *exercise_query(MvCapture *capture, MvQuery query, MvResult *baseline, FILE *out)
{
    /* A sysroot that holds nothing keeps a made-up path from leading to this machine's files. */
    g_autoptr(MvResolver) resolver =
        mv_resolver_new(capture, &(MvSymbolPaths){ .sysroot = "/dev/null" });
    g_autoptr(MvSuppressions) suppressions = mv_suppressions_new();
    mv_suppressions_add_built_in(suppressions);
    query.stack_metrics = (1 << MV_METRICS) - 1;
    query.suppressions = suppressions;
    query.resolver = resolver;
    MvResult *result = mv_query_run(&query, capture, NULL, NULL);
    g_assert_nonnull(result);

    MvWriteOptions what = { result, baseline, .metric = MV_METRIC_ALLOCATED,
                            .has_table = baseline != NULL };
    mv_write_json_report(&what, out);
    mv_write_text_report(&what, out);
    what.is_full = TRUE;
    mv_write_text_report(&what, out);
    mv_write_folded(&what, out, NULL);
    if (baseline)
        mv_write_text_diff(&what, out);
    else
        exercise_commands(result, out);
    exercise_trees(result, baseline);
    return result;
}

static void exercise_script(MvCapture *capture, FILE *out)
{
    if (!capture->perf->logs->len)
        return;
    g_autoptr(MvResolver) resolver =
        mv_resolver_new(capture, &(MvSymbolPaths){ .sysroot = "/dev/null" });
    const MvQuery query = { .to_tick = MV_TICK_END, .resolver = resolver };
    g_autoptr(MvScript) script = mv_script_new(capture, &query, capture->offset % 2, out);
    if (mv_script_continue(script, 0, NULL))
        mv_script_finish(script, NULL);
}

void exercise_capture(MvCapture *capture)
{
    FILE *out = fopen("/dev/null", "we");
    g_assert_nonnull(out);
    guint64 third = capture->last_tick / 3;
    g_autoptr(MvResult) whole = exercise_query(capture, MV_QUERY_EVERYTHING, NULL, out);
    MvQuery part = {
        .from_tick = third, .to_tick = 2 * third + 1, .wants_histograms = TRUE, .event = "calls"
    };
    if (capture->offset % 2) {
        part.focus = "*1*";
        part.wrappers = "*3";
        part.hidden = "*2";
        part.sizes.to = capture->offset % 3 ? 64 : 0;
    }
    mv_result_unref(exercise_query(capture, part, whole, out));
    g_autofree MvTimeline *timeline =
        capture->offset % 2 ? mv_timeline_new(&part, capture)
                            : mv_timeline_new_for_span(&part, capture, third, 2 * third);
    g_assert_true(mv_timeline_add_share(timeline, &part, capture, NULL, NULL));
    exercise_script(capture, out);
    fclose(out);
}
