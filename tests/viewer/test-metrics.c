/* Every metric over random ranges of random histories, against a model that keeps every event. */
#include "tests/viewer/model.h"
#include "viewer/analysis/profile/tree.h"
#include "viewer/analysis/query/run.h"

typedef struct {
    const char *name;
    gboolean has_gaps;
    MvSliceLimits limits;
} Case;

static const Case cases[] = {
    { "/metrics/one-epoch", FALSE, { 1 << 19, 16, 8192 } },
    { "/metrics/many-epochs", FALSE, { 20, 0, 8192 } },
    { "/metrics/few-old-blocks-kept", FALSE, { 40, 0, 4 } },
    { "/metrics/gaps", TRUE, { 20, 0, 8 } },
    { "/metrics/gaps-and-epochs-without-summary", TRUE, { 10, 6, 8192 } },
};

static guint64 value_of(const MvResult *result, MvMetric metric, guint process, guint site)
{
    guint64 sum = 0;
    for (guint i = 0; i < result->stacks[metric]->len; i++) {
        const MvStackValue *stack = &g_array_index(result->stacks[metric], MvStackValue, i);
        sum += stack->process == process && stack->node == site + 2 ? stack->value : 0;
    }
    return sum;
}

static void check_process(const Model *model, const MvResult *result, guint index)
{
    const MvProcessResult *process = &g_array_index(result->processes, MvProcessResult, index);
    guint64 serial = process->info.serial;
    ModelAnswer answer = model_answer(model, serial, result->from_tick, result->to_tick);
    guint64 top_tick = model_answer(model, serial, 0, MV_TICK_END).peak_tick;
    gboolean knows_peak =
        !result->has_gap || (top_tick >= result->from_tick && top_tick < result->to_tick);
    g_assert_true(result->has_gap || !process->is_net_change);
    g_assert_cmpuint(process->figures.metrics[MV_METRIC_PEAK], <=, answer.peak_bytes);

    guint64 frees = 0, live_blocks = 0;
    for (guint site = 0; site < MODEL_SITES; site++) {
        MvFigures *expected = &answer.sites[site];
        MvMetric held = site == MODEL_SITES - 1 ? MV_METRIC_MAPPED : MV_METRIC_LIVE;
        /* In a gap, blocks can replace older ones and leave the counters as they were. */
        if (process->is_net_change)
            expected->metrics[held] = MAX(answer.net_bytes[site], 0);
        for (MvMetric metric = !knows_peak; metric < MV_METRICS; metric++)
            g_assert_cmpuint(value_of(result, metric, index, site), ==, expected->metrics[metric]);
        frees += expected->frees;
        live_blocks += expected->live_blocks;
    }
    g_assert_cmpuint(process->figures.frees, ==, frees);
    if (!process->is_net_change)
        g_assert_cmpuint(process->figures.live_blocks, ==, live_blocks);
}

static guint64 check_row(MvTree *tree, MvRow *row, gboolean is_top_down)
{
    mv_tree_expand(tree, row);
    g_assert_true(row->has_children == (row->child_count > 0));
    guint64 self_sum = row->self, below = 0;
    for (guint i = 0; i < row->child_count; i++) {
        self_sum += check_row(tree, &row->children[i], is_top_down);
        below += row->children[i].total;
    }
    g_assert_cmpuint(below, <=, row->total);
    if (is_top_down)
        g_assert_cmpuint(below + row->self, ==, row->total);
    return self_sum;
}

/* What a query's sizes and lifetimes leave of the model, in all its processes. */
typedef struct {
    MvHistogram sizes, lifetimes;
    guint64 allocated_bytes, live_bytes;
} Blocks;

static void count_block(const MvResult *result, const ModelEvent *event, Blocks *out)
{
    const MvQuery *query = &result->query;
    gboolean is_free = event->type == MT_EVENT_FREE || event->type == MT_EVENT_FREE_TEMPORARY;
    gboolean by_lifetime = mv_bounds_are_set(query->lifetimes);
    guint64 age = event->tick - event->birth_tick, bytes = event->weight * event->size;
    if (event->site == MODEL_SITES - 1 || (query->serial && query->serial != event->process) ||
        event->tick < result->from_tick || event->tick >= result->to_tick ||
        !mv_bounds_have(query->sizes, event->size) ||
        (is_free && !mv_bounds_have(query->lifetimes, age)))
        return;
    if (by_lifetime ? is_free : event->type == MT_EVENT_ALLOCATE) {
        out->sizes.blocks[mv_bucket_of(event->size)] += event->weight;
        out->sizes.bytes[mv_bucket_of(event->size)] += bytes;
        out->allocated_bytes += bytes;
        out->live_bytes += by_lifetime ? 0 : bytes;
    }
    if (is_free) {
        out->lifetimes.blocks[mv_bucket_of(age)] += event->weight;
        out->lifetimes.bytes[mv_bucket_of(age)] += bytes;
        out->live_bytes -= !by_lifetime && event->birth_tick >= result->from_tick ? bytes : 0;
    }
}

static void check_blocks(const Model *model, MvCapture *capture, MvQuery query, GRand *random)
{
    query.wants_histograms = TRUE;
    if (g_rand_boolean(random))
        query.sizes =
            (MvBounds){ g_rand_int_range(random, 0, 20), g_rand_int_range(random, 20, 300) };
    if (!g_rand_int_range(random, 0, 3))
        query.lifetimes = mv_bucket_bounds(g_rand_int_range(random, 0, 8));
    g_autoptr(MvResult) result = mv_query_run(&query, capture, NULL, NULL);
    Blocks expected = { 0 };
    for (guint i = 0; i < model->events->len; i++)
        count_block(result, &g_array_index(model->events, ModelEvent, i), &expected);
    g_assert_cmpmem(&result->sizes, sizeof(MvHistogram), &expected.sizes, sizeof(MvHistogram));
    g_assert_cmpmem(&result->lifetimes, sizeof(MvHistogram), &expected.lifetimes,
                    sizeof(MvHistogram));
    g_assert_cmpuint(result->figures.metrics[MV_METRIC_ALLOCATED], ==, expected.allocated_bytes);
    if (mv_query_filters_blocks(&query))
        g_assert_cmpuint(result->figures.metrics[MV_METRIC_LIVE], ==, expected.live_bytes);
}

/* A function's total in a table is what focusing on it leaves. */
static void check_entry(MvCapture *capture, const MvProfile *profile, const MvEntry *entry)
{
    MvQuery query = profile->result->query;
    query.focus = entry->name;
    g_autoptr(MvResult) focused = mv_query_run(&query, capture, NULL, NULL);
    g_assert_cmpuint(focused->figures.metrics[profile->metric], ==,
                     entry->cost.total[MV_COLUMN_VALUE]);
}

static void check_query(const Model *model, MvCapture *capture, MvResolver *resolver, GRand *random)
{
    gint32 end = (gint32)model->tick + 2;
    MvQuery query = { .stack_metrics = (1 << MV_METRICS) - 1, .resolver = resolver };
    query.serial = g_rand_int_range(random, 0, 3);
    query.from_tick = g_rand_int_range(random, 0, 4) ? g_rand_int_range(random, 0, end - 1) : 0;
    query.to_tick = g_rand_int_range(random, 0, 4)
                        ? (guint64)g_rand_int_range(random, (gint32)query.from_tick + 1, end)
                        : MV_TICK_END;
    g_autoptr(MvResult) result = mv_query_run(&query, capture, NULL, NULL);
    g_assert_true(result->is_complete);
    g_assert_cmpuint(result->from_tick, <=, query.from_tick);
    if (!result->has_gap) {
        g_assert_cmpuint(result->from_tick, ==, query.from_tick);
        g_assert_cmpuint(result->to_tick, ==, MIN(query.to_tick, capture->last_tick + 1));
    }

    guint expected_count = 0;
    for (guint64 serial = 1; serial <= model->process_count; serial++) {
        expected_count += (!query.serial || query.serial == serial) &&
                          model->start_ticks[serial] < result->to_tick;
    }
    g_assert_cmpuint(result->processes->len, ==, expected_count);
    for (guint i = 0; i < result->processes->len; i++)
        check_process(model, result, i);

    MvMetric metric = g_rand_int_range(random, 0, MV_METRICS);
    MvTreeFlags flags = g_rand_boolean(random) ? MV_TREE_TOP_DOWN : MV_TREE_BOTTOM_UP;
    g_autoptr(MvProfile) profile = mv_profile_new(result, metric, NULL, MV_BY_FUNCTION);
    g_autoptr(MvTree) tree = mv_tree_new_for_profile(profile, flags, NULL);
    g_assert_cmpuint(check_row(tree, mv_tree_root(tree), flags == MV_TREE_TOP_DOWN), ==,
                     result->figures.metrics[metric]);
    if (profile->entry_count) {
        const MvEntry *entry = &profile->entries[g_rand_int(random) % profile->entry_count];
        g_autoptr(MvTree) around = mv_tree_new_for_profile(profile, flags, entry);
        g_assert_cmpuint(mv_tree_root(around)->total, ==, entry->cost.total[MV_COLUMN_VALUE]);
        check_row(around, mv_tree_root(around), flags == MV_TREE_TOP_DOWN);
        check_entry(capture, profile, entry);
    }
    if (!model->has_gaps)
        check_blocks(model, capture, query, random);
}

static void test_against_model(gconstpointer data)
{
    const Case *test = data;
    for (guint32 seed = 1; seed <= 60; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(Model) model = model_new(random, 500, test->has_gaps);
        const GByteArray *bytes = model->builder->bytes;
        g_autoptr(MvCapture) capture = open_bytes(bytes->data, bytes->len, &test->limits);
        g_assert_cmpstr(capture->damage, ==, NULL);
        g_autoptr(MvResolver) resolver = mv_resolver_new(capture, &(MvSymbolPaths){ 0 });
        for (int i = 0; i < 60; i++)
            check_query(model, capture, resolver, random);
    }
}

/* The higher kinds would look like the heap if only their low bits were kept. */
static void test_unknown_kinds(void)
{
    static const guint kinds[] = { MT_SITE_HEAP, MT_SITE_KINDS, 16, 256 };
    g_autoptr(Builder) builder = builder_new();
    builder_segment(builder, 1, 0);
    BUILDER_RECORD(builder, MT_RECORD_SYNC);
    builder_process(builder, 1, 0);
    builder_node(builder, 1, 0, MT_HOW_MARKER, MT_MARKER_ENTRY);
    for (guint site = 0; site < G_N_ELEMENTS(kinds); site++)
        builder_site(builder, 1, site, 1, kinds[site]);
    builder_move(builder, 1, 10);
    for (guint site = 0; site < G_N_ELEMENTS(kinds); site++)
        BUILDER_PUT(builder, MT_CHUNK_EVENTS, site << MT_EVENT_BITS | MT_EVENT_ALLOCATE,
                    100 << site);
    builder_end(builder);

    g_autoptr(MvCapture) capture = open_bytes(builder->bytes->data, builder->bytes->len, NULL);
    g_assert_cmpstr(capture->damage, ==, NULL);
    g_autoptr(MvResult) result = mv_query_run(&MV_QUERY_EVERYTHING, capture, NULL, NULL);
    const guint64 *metrics = result->figures.metrics;
    g_assert_cmpuint(metrics[MV_METRIC_LIVE], ==, 100);
    g_assert_cmpuint(metrics[MV_METRIC_PEAK], ==, 100);
    g_assert_cmpuint(metrics[MV_METRIC_ALLOCATIONS], ==, 1);
    g_assert_cmpuint(metrics[MV_METRIC_MAPPED], ==, 0);
    g_assert_cmpuint(metrics[MV_METRIC_POOL], ==, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
        g_test_add_data_func(cases[i].name, &cases[i], test_against_model);
    g_test_add_func("/metrics/unknown-kinds", test_unknown_kinds);
    return g_test_run();
}
