/* Usage: bench-capture write FILE MILLION-EVENTS SITES LIVE-BLOCKS | bench-capture read FILE
 *
 * Writes a capture in which random blocks are replaced from random sites, which suits neither the
 * compressor nor the index, or measures opening and querying any capture. */
#include "tests/viewer/builder.h"
#include "viewer/analysis/profile/tree.h"
#include "viewer/analysis/query/run.h"
#include "viewer/analysis/timeline/timeline.h"
#include "viewer/input/open.h"

#include <stdio.h>
#include <sys/resource.h>

enum { EVENTS_PER_TICK = 1000, ITEMS_PER_CHUNK = 20000, RANGES = 40 };

typedef struct {
    guint32 site;
    guint32 tick; /* 0: not allocated yet. */
} Block;

static void define_sites(Builder *builder, guint32 sites)
{
    builder_segment(builder, 1, 1);
    BUILDER_RECORD(builder, MT_RECORD_SYNC, FIELD(MT_SYNC_TICK), 1);
    builder_process(builder, 1, 1);
    builder_node(builder, 1, 0, MT_HOW_MARKER, MT_MARKER_ENTRY);
    for (guint32 start = 0; start < sites; start += ITEMS_PER_CHUNK) {
        guint32 end = MIN(start + ITEMS_PER_CHUNK, sites);
        for (guint32 site = start; site < end; site++)
            builder_node(builder, site + 2, site / 3 + 1, MT_HOW_TABLE, site % 5000);
        for (guint32 site = start; site < end; site++)
            builder_site(builder, 1, site, site + 2, MT_SITE_HEAP);
    }
}

static gboolean write_capture(const char *path, guint64 events, gint32 sites, gint32 live_blocks)
{
    g_autoptr(Builder) builder = builder_new();
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree Block *blocks = g_new0(Block, live_blocks);
    builder->compresses = TRUE;
    define_sites(builder, sites);
    for (guint64 count = 0; count < events; count++) {
        guint32 tick = 1 + count / EVENTS_PER_TICK / 10 * 10;
        Block *block = &blocks[g_rand_int_range(random, 0, live_blocks)];
        if (builder->payload->len > 10 * ITEMS_PER_CHUNK)
            builder_flush(builder);
        builder_move(builder, 1, tick);
        if (block->tick) {
            BUILDER_PUT(builder, MT_CHUNK_EVENTS, block->site << MT_EVENT_BITS | MT_EVENT_FREE,
                        block->site % 200, tick - block->tick);
            count++;
        }
        *block = (Block){ g_rand_int_range(random, 0, sites), tick };
        BUILDER_PUT(builder, MT_CHUNK_EVENTS, block->site << MT_EVENT_BITS, block->site % 200);
    }
    builder_end(builder);
    return g_file_set_contents(path, (char *)builder->bytes->data, builder->bytes->len, NULL);
}

static double cpu_ms(void)
{
    return 1000.0 * (double)clock() / CLOCKS_PER_SEC;
}

/* What the window needs for a new range. */
static void show_range(MvCapture *capture, const MvQuery *query, MvMetric metric)
{
    g_autoptr(MvResult) result = mv_query_run(query, capture, NULL, NULL);
    g_autoptr(MvProfile) profile = mv_profile_new(result, metric, NULL, MV_BY_FUNCTION);
    mv_tree_unref(mv_tree_new_for_profile(profile, MV_TREE_TOP_DOWN, NULL));
    g_free(mv_timeline_new(query, capture));
}

static gboolean read_capture(const char *path)
{
    static const MvMetric metrics[] = { MV_METRIC_LIVE, MV_METRIC_PEAK, MV_METRIC_ALLOCATED };
    g_autoptr(MvCapture) capture = mv_capture_open(path, NULL);
    if (!capture || !mv_capture_is_complete(capture))
        return FALSE;
    double open_ms = cpu_ms(), sum_ms = 0, slowest_ms = 0;
    g_autoptr(MvResolver) resolver = mv_resolver_new(capture, &(MvSymbolPaths){ 0 });
    mv_resolver_prepare(resolver, NULL);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < RANGES; i++) {
        guint64 a = g_rand_int(random) % capture->last_tick;
        guint64 b = g_rand_int(random) % capture->last_tick;
        MvMetric metric = metrics[i % G_N_ELEMENTS(metrics)];
        MvQuery query = { .from_tick = MIN(a, b),
                          .to_tick = MAX(a, b) + 1,
                          .stack_metrics = 1U << metric,
                          .folds_wrappers = TRUE,
                          .resolver = resolver };
        double start_ms = cpu_ms();
        show_range(capture, &query, metric);
        double taken_ms = cpu_ms() - start_ms;
        sum_ms += taken_ms;
        slowest_ms = MAX(slowest_ms, taken_ms);
    }
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%u nodes; open %.0f ms; range mean %.0f ms, slowest %.0f ms; peak RSS %ld MiB\n",
           capture->nodes->count, open_ms, sum_ms / RANGES, slowest_ms, usage.ru_maxrss / 1024);
    return TRUE;
}

int main(int argc, char **argv)
{
    if (argc == 6 && g_str_equal(argv[1], "write"))
        return !write_capture(argv[2], atol(argv[3]) * 1000000, atoi(argv[4]), atoi(argv[5]));
    return argc == 3 && g_str_equal(argv[1], "read") ? !read_capture(argv[2]) : 2;
}
