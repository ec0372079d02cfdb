/* What the collector's history tells of times that no viewer saw, on an injected clock. */
#include "tests/viewer/simulation.h"

#include "collector/model/ledger.h"
#include "collector/stream/merge-exited.h"

enum {
    MINUTE = 60 * MT_TICKS_PER_SECOND,
    HOUR = 60 * MINUTE,
    BUSY = 1000,
    KIB = 1 << 10,
    MIB = 1 << 20,
    SNAPSHOT_BYTES = 800 * KIB,
    FIRST_FRAME = 1,
    SECOND_FRAME = 2,
};

static guint32 make_site(Simulation *self, guint32 frame)
{
    return simulation_site(self, simulation_stack(self, &frame, 1), MT_SITE_HEAP);
}

/* Keeps `bytes` more each minute. */
static void work(Simulation *self, guint32 frame, gint64 bytes, guint minutes, guint calls)
{
    for (guint i = 0; i < minutes; i++) {
        if (bytes)
            simulation_add(self, make_site(self, frame), bytes);
        simulation_pass(self, calls, MINUTE);
    }
}

static MvResult *look(Simulation *self, MvQuery query)
{
    g_autoptr(MvCapture) capture = simulation_capture(self, NULL, SNAPSHOT_BYTES);
    return mv_query_run(&query, capture, NULL, NULL);
}

static const MvGrowth *first_growth(const MvResult *result)
{
    return &g_array_index(result->processes, MvProcessResult, 0).growth;
}

static void assert_near(guint64 value, double expected)
{
    g_assert_cmpfloat_with_epsilon((double)value / expected, 1, 0.05);
}

static void test_late_leak(void)
{
    Simulation simulation = { .has_pagemap = TRUE };
    simulation_start(&simulation);
    work(&simulation, FIRST_FRAME, MIB, 10, BUSY);
    work(&simulation, FIRST_FRAME, 0, 8 * 24 * 60, BUSY);
    work(&simulation, SECOND_FRAME, 100L * KIB, 60, BUSY);
    g_autoptr(MvResult) result = look(&simulation, MV_QUERY_EVERYTHING);
    assert_near(result->figures.metrics[MV_METRIC_GROWTH], 6000.0 * KIB);
    g_assert_false(first_growth(result)->is_idle);
    simulation_end(&simulation);
}

static void test_leak_on_a_busy_stack(void)
{
    Simulation simulation = { .has_pagemap = TRUE };
    simulation_start(&simulation);
    work(&simulation, FIRST_FRAME, MIB, 30, BUSY);
    for (guint hour = 0; hour < 24; hour++) {
        work(&simulation, FIRST_FRAME, 4L * KIB, 40, BUSY);
        work(&simulation, FIRST_FRAME, hour % 3 ? 0 : -12L * KIB, 20, BUSY);
    }
    g_autoptr(MvResult) result = look(&simulation, MV_QUERY_EVERYTHING);
    const MvGrower *grower = &g_array_index(first_growth(result)->list, MvGrower, 0);
    g_assert_cmpuint(first_growth(result)->list->len, >, 0);
    g_assert_cmpuint(grower->stack_count, ==, 1);
    g_assert_cmpfloat_with_epsilon((double)grower->bytes_per_hour / (80 * KIB), 1, 0.25);
    simulation_end(&simulation);
}

/* Returns how many findings there were. */
static guint check_young_leak(GRand *random)
{
    Simulation simulation = { .has_pagemap = TRUE };
    simulation_start(&simulation);
    const guint32 old = make_site(&simulation, FIRST_FRAME);
    mt_ledger_inherit(simulation.process, old, 5L * MIB, 100000);
    const guint32 leak = make_site(&simulation, SECOND_FRAME), noise = make_site(&simulation, 3);
    simulation_add(&simulation, leak, g_rand_int_range(random, 1, 20 * KIB));
    mt_growth_start(simulation.process);
    /* The collector of a busy device gets its turn at uneven times. */
    for (gint steps = g_rand_int_range(random, 10, 60); steps > 0; steps--) {
        gint ticks = g_rand_int_range(random, 50, g_rand_int_range(random, 0, 8) ? 500 : 3000);
        simulation_pass(&simulation, BUSY, (guint64)ticks);
        simulation_add(&simulation, leak, 10L * ticks);
        simulation_add(&simulation, noise,
                       g_rand_int_range(random, 0, 16 * KIB) -
                           (gint64)simulation_held(&simulation, noise));
    }
    g_autoptr(MvResult) result = look(&simulation, MV_QUERY_EVERYTHING);
    const GArray *growers = first_growth(result)->list;
    for (guint i = 0; i < growers->len; i++) {
        const GArray *shares = g_array_index(growers, MvGrower, i).shares;
        double leaks_share = 0;
        for (guint j = 0; j < shares->len; j++) {
            const MvShare *share = &g_array_index(shares, MvShare, j);
            g_assert_cmpuint(share->site, !=, old);
            leaks_share += share->site == leak ? share->share : 0;
        }
        g_assert_true(i > 0 || leaks_share > 0.5);
    }
    simulation_end(&simulation);
    return growers->len;
}

/* A site's first gains are in a series that it shares with all others. */
static void test_opening_balance(void)
{
    guint findings = 0;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (guint i = 0; i < 1000; i++)
        findings += check_young_leak(random);
    g_assert_cmpuint(findings, >, 0);
}

/* A series that stops rising is a full cache if the work goes on, and a leak if it does not. */
static void test_rest(gconstpointer calls)
{
    Simulation simulation = { .has_pagemap = TRUE };
    simulation_start(&simulation);
    work(&simulation, FIRST_FRAME, 100L * KIB, 60, BUSY);
    work(&simulation, FIRST_FRAME, 0, 12 * 60, GPOINTER_TO_UINT(calls));
    g_autoptr(MvResult) result = look(&simulation, MV_QUERY_EVERYTHING);
    g_assert_cmpuint(first_growth(result)->list->len, ==, !calls);
    if (!calls) {
        g_assert_true(first_growth(result)->is_idle);
        assert_near(result->figures.metrics[MV_METRIC_GROWTH], 6000.0 * KIB);
    }
    simulation_end(&simulation);
}

/* Only the first of many lives leaks, so by the end it has been merged with others. */
static void test_lives(gconstpointer leaking_lives)
{
    Simulation simulation = { .has_pagemap = TRUE };
    simulation_start(&simulation);
    for (guint life = 0; life < 50; life++) {
        work(&simulation, FIRST_FRAME, life < GPOINTER_TO_UINT(leaking_lives) ? 100 * KIB : 0, 60,
             BUSY);
        mt_process_set_end(simulation.process, MT_END_EXIT, 0);
        mt_process_stop(simulation.process);
        mt_merge_exited(&simulation.collector->stream.sources, G_MAXUINT32);
        simulation_start_process(&simulation);
    }
    g_autoptr(MvResult) result = look(&simulation, MV_QUERY_EVERYTHING);
    g_assert_cmpuint(result->processes->len, <, 50);
    assert_near(result->figures.metrics[MV_METRIC_GROWTH], 6000.0 * KIB);
    simulation_end(&simulation);
}

static guint64 find_held(const MvResult *result, MvMetric metric, guint32 frame)
{
    guint64 bytes = 0;
    for (guint i = 0; i < result->stacks[metric]->len; i++) {
        const MvStackValue *stack = &g_array_index(result->stacks[metric], MvStackValue, i);
        bytes +=
            mv_nodes_get(result->capture->nodes, stack->node)->address == frame ? stack->value : 0;
    }
    return bytes;
}

static void test_past(void)
{
    Simulation simulation = { .has_pagemap = TRUE };
    simulation_start(&simulation);
    work(&simulation, FIRST_FRAME, 10L * KIB, 600, BUSY);
    work(&simulation, SECOND_FRAME, 20L * KIB, 600, BUSY);
    work(&simulation, FIRST_FRAME, -10L * KIB, 600, BUSY);

    MvQuery query = { .stack_metrics = 1U << MV_METRIC_LIVE | 1U << MV_METRIC_PEAK };
    mv_query_set_instant(&query, 5L * HOUR);
    g_autoptr(MvResult) instant = look(&simulation, query);
    g_assert_true(instant->is_approximate && !instant->is_widened);
    assert_near(find_held(instant, MV_METRIC_LIVE, FIRST_FRAME), 3000.0 * KIB);
    g_assert_cmpuint(find_held(instant, MV_METRIC_LIVE, SECOND_FRAME), ==, 0);

    query = (MvQuery){ .from_tick = 11L * HOUR, 18L * HOUR, query.stack_metrics };
    g_autoptr(MvResult) range = look(&simulation, query);
    g_assert_cmpuint(range->from_tick, ==, query.from_tick);
    g_assert_cmpuint(range->to_tick, ==, query.to_tick);
    g_assert_cmpuint(find_held(range, MV_METRIC_LIVE, FIRST_FRAME), ==, 0);
    assert_near(find_held(range, MV_METRIC_LIVE, SECOND_FRAME), 8400.0 * KIB);
    assert_near(range->figures.metrics[MV_METRIC_PEAK], (6000.0 + 9600) * KIB);

    query.stack_metrics = 1U << MV_METRIC_ALLOCATIONS;
    g_autoptr(MvResult) calls = look(&simulation, query);
    g_assert_true(calls->is_widened && !calls->is_approximate);
    simulation_end(&simulation);
}

static void test_gap(void)
{
    Simulation simulation = { 0 };
    simulation_start(&simulation);
    MtSink sink;
    simulation_connect(&simulation, &sink);
    simulation_add(&simulation, make_site(&simulation, FIRST_FRAME), 100);
    simulation_serve(&simulation, &sink);
    mt_events_start_gap(&simulation.collector->model.events);
    simulation_add(&simulation, make_site(&simulation, FIRST_FRAME), 20);
    simulation_serve(&simulation, &sink);
    g_autoptr(MvCapture) capture = simulation_capture(&simulation, &sink, 0);
    g_autoptr(MvResult) result = mv_query_run(&MV_QUERY_EVERYTHING, capture, NULL, NULL);
    g_assert_cmpuint(result->figures.metrics[MV_METRIC_LIVE], ==, 120);
    simulation_end(&simulation);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/history/a-leak-that-begins-on-day-eight", test_late_leak);
    g_test_add_func("/history/a-leak-on-a-stack-that-also-ramps-and-frees",
                    test_leak_on_a_busy_stack);
    g_test_add_func("/history/an-opening-balance-takes-no-share", test_opening_balance);
    g_test_add_data_func("/history/a-leak-whose-load-stopped", NULL, test_rest);
    g_test_add_data_func("/history/a-cache-that-filled", GUINT_TO_POINTER(BUSY), test_rest);
    g_test_add_data_func("/history/a-merged-life-keeps-its-growth", GUINT_TO_POINTER(1),
                         test_lives);
    g_test_add_data_func("/history/lives-do-not-add-up", GUINT_TO_POINTER(50), test_lives);
    g_test_add_func("/history/what-was-held-before-a-viewer-came", test_past);
    g_test_add_func("/history/totals-make-up-for-a-gap", test_gap);
    return g_test_run();
}
