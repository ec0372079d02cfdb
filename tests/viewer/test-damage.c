/* Captures that are cut, damaged or hostile. */
#include "tests/viewer/exercise.h"
#include "tests/viewer/model.h"
#include "viewer/analysis/query/run.h"
#include "viewer/analysis/timeline/timeline.h"
#include "viewer/base/files.h"

#include <unistd.h>

static guint64 count_allocations(MvCapture *capture)
{
    g_autoptr(MvResult) result = mv_query_run(&MV_QUERY_EVERYTHING, capture, NULL, NULL);
    return result->figures.metrics[MV_METRIC_ALLOCATIONS];
}

static Model *small_model(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    return model_new(random, 150, TRUE);
}

/* A flipped byte must leave exactly what a cut before that byte leaves. */
static void test_every_byte(void)
{
    g_autoptr(Model) model = small_model();
    GByteArray *bytes = model->builder->bytes;
    guint64 before = 0;
    for (guint at = 0; at < bytes->len; at++) {
        g_autoptr(MvCapture) cut = open_bytes(bytes->data, at, NULL);
        g_assert_false(mv_capture_is_complete(cut));
        g_assert_cmpuint(count_allocations(cut), >=, before);
        before = count_allocations(cut);
        if (cut->offset == at)
            exercise_capture(cut);

        bytes->data[at] ^= 1 << at % 8;
        g_autoptr(MvCapture) flipped = open_bytes(bytes->data, bytes->len, NULL);
        bytes->data[at] ^= 1 << at % 8;
        g_assert_true((flipped == NULL) == (at < MT_STREAM_HEADER_BYTES));
        if (flipped) {
            g_assert_false(mv_capture_is_complete(flipped));
            g_assert_cmpuint(count_allocations(flipped), ==, before);
        }
    }
    g_autoptr(MvCapture) whole = open_bytes(bytes->data, bytes->len, NULL);
    g_assert_cmpuint(count_allocations(whole), ==, before);
    g_assert_cmpuint(before, >, 50);
}

static void test_growing(void)
{
    g_autoptr(Model) model = small_model();
    const GByteArray *bytes = model->builder->bytes;
    g_autoptr(MvCapture) whole = open_bytes(bytes->data, bytes->len, NULL);
    g_autoptr(MvCapture) growing = open_bytes(NULL, 0, NULL);
    for (guint at = 0; at < bytes->len; at++) {
        g_assert_true(mv_write_all(mv_chunk_reader_fd(growing->reader), bytes->data + at, 1));
        g_assert_cmpint(mv_capture_update(growing, G_MAXINT64, NULL), ==, MV_UPDATE_CAUGHT_UP);
    }
    g_assert_true(mv_capture_is_complete(growing));
    g_assert_cmpuint(count_allocations(growing), ==, count_allocations(whole));
}

static Builder *start_stream(void)
{
    Builder *builder = builder_new();
    builder->compresses = TRUE;
    builder_segment(builder, 7, 1);
    BUILDER_RECORD(builder, MT_RECORD_SYNC, FIELD(MT_SYNC_TICK), 1);
    builder_process(builder, 1, 1);
    builder_node(builder, 1, 0, MT_HOW_MARKER, MT_MARKER_ENTRY);
    builder_site(builder, 1, 0, 1, MT_SITE_HEAP);
    builder_move(builder, 1, 5);
    BUILDER_PUT(builder, MT_CHUNK_EVENTS, MT_EVENT_ALLOCATE, 8);
    builder_flush(builder);
    return builder;
}

static MvCapture *finish_stream(Builder *builder)
{
    builder_end(builder);
    return open_bytes(builder->bytes->data, builder->bytes->len, NULL);
}

static void check_refused(Builder *builder, const char *cause)
{
    g_autoptr(MvCapture) capture = finish_stream(builder);
    g_assert_false(mv_capture_is_complete(capture));
    g_assert_nonnull(strstr(capture->damage, cause));
    g_assert_cmpuint(count_allocations(capture), ==, 1);
    exercise_capture(capture);
}

typedef struct {
    const char *name;
    const char *cause;
    MtChunkKind kind;
    gsize count;
    guint64 values[14];
} Claim;

#define VAST (G_GUINT64_CONSTANT(1) << 60)

static const Claim claims[] = {
    { "/claim/node-id", "malformed", MT_CHUNK_NODES, 4, { VAST, 1, 1, 1 } },
    { "/claim/own-parent", "malformed", MT_CHUNK_NODES, 4, { 2, 0, 1, 1 } },
    { "/claim/unknown-module", "malformed", MT_CHUNK_NODES, 4, { 2, 1, 0x11, 1 } },
    { "/claim/site-count", "malformed", MT_CHUNK_SITES, 3, { 1, 1, VAST } },
    { "/claim/site-node", "malformed", MT_CHUNK_SITES, 6, { 1, 1, 1, 18, 0, 0 } },
    { "/claim/site-id", "far more", MT_CHUNK_TOTALS, 14, { 1, 5, 11, MT_MAX_SITES - 1, 1 } },
    { "/claim/columns", "malformed", MT_CHUNK_TOTALS, 4, { 1, 5, VAST, 0 } },
    { "/claim/event-site", "malformed", MT_CHUNK_EVENTS, 3, { 8 | MT_EVENT_PROCESS, 8, 8 } },
    { "/claim/event-process", "malformed", MT_CHUNK_EVENTS, 2, { 0, 8 } },
    { "/claim/event-tick", "malformed", MT_CHUNK_EVENTS, 1, { VAST | MT_EVENT_TICK } },
    { "/claim/clock", "time", MT_CHUNK_RECORDS, 4, { MT_RECORD_CLOCK, 2, VAST } },
    { "/claim/module-id", "malformed", MT_CHUNK_RECORDS, 4, { MT_RECORD_MODULE, 2, VAST } },
    { "/claim/thread-id", "malformed", MT_CHUNK_RECORDS, 6, { MT_RECORD_THREAD, 2, 1, 4, VAST } },
};

static void test_claim(gconstpointer data)
{
    const Claim *claim = data;
    g_autoptr(Builder) builder = start_stream();
    builder_put(builder, claim->kind, claim->values, claim->count);
    check_refused(builder, claim->cause);
}

static void test_stack_depth(void)
{
    g_autoptr(Builder) builder = start_stream();
    for (guint64 id = 2; id <= MT_MAX_STACK_DEPTH + 1; id++)
        builder_node(builder, id, id - 1, MT_HOW_TABLE, 4);
    g_autoptr(MvCapture) deepest = finish_stream(builder);
    g_assert_true(mv_capture_is_complete(deepest));
    builder_node(builder, MT_MAX_STACK_DEPTH + 2, MT_MAX_STACK_DEPTH + 1, MT_HOW_TABLE, 4);
    check_refused(builder, "deeper");
}

static void test_sizes(void)
{
    g_autoptr(Builder) text = start_stream();
    BUILDER_PUT(text, MT_CHUNK_RECORDS, MT_RECORD_NOTICE, FIELD(MT_NOTICE_TEXT) | 1,
                MT_MAX_STRING_BYTES + 1);
    for (int i = 0; i <= MT_MAX_STRING_BYTES + 1; i++)
        BUILDER_PUT(text, MT_CHUNK_RECORDS, 0);
    check_refused(text, "string");

    g_autoptr(Builder) chunk = start_stream();
    for (int i = 0; i <= MT_MAX_CHUNK_BYTES; i++)
        BUILDER_PUT(chunk, MT_CHUNK_EVENTS, MT_EVENT_TICK);
    check_refused(chunk, "1 MiB");
}

static void test_later_additions(void)
{
    g_autoptr(Builder) builder = start_stream();
    BUILDER_PUT(builder, 99, 1, 2, 3);
    BUILDER_RECORD(builder, 99, FIELD(1), VAST);
    BUILDER_RECORD(builder, MT_RECORD_CLOCK, FIELD(MT_CLOCK_TICK), 50, FIELD(99), VAST);
    g_autoptr(MvCapture) capture = finish_stream(builder);
    g_assert_true(mv_capture_is_complete(capture));
    g_assert_cmpuint(capture->last_tick, ==, 50);
}

static void test_truncated_while_open(void)
{
    g_autoptr(Builder) builder = start_stream();
    g_autoptr(MvCapture) capture = finish_stream(builder);
    g_assert_cmpint(ftruncate(mv_chunk_reader_fd(capture->reader), 0), ==, 0);
    g_autoptr(GError) error = NULL;
    g_assert_null(mv_query_run(&(MvQuery){ .from_tick = 3, .to_tick = 9 }, capture, NULL, &error));
    g_assert_nonnull(strstr(error->message, "has changed"));
}

/* Thinning a long history must keep its one spike, and where it was. */
static void test_long_history(void)
{
    enum { SAMPLES = 200000, SPIKE_TICK = SAMPLES / 4 };
    g_autoptr(Builder) builder = start_stream();
    for (guint64 tick = 1; tick < SAMPLES; tick++) {
        BUILDER_RECORD(builder, MT_RECORD_SAMPLE, FIELD(MT_SAMPLE_PROCESS), 1,
                       FIELD(MT_SAMPLE_TICK), tick, FIELD(MT_SAMPLE_HEAP_BYTES),
                       tick == SPIKE_TICK ? 999 : 8);
        if (tick % 1000 == 0)
            builder_flush(builder);
    }
    g_autoptr(MvCapture) capture = finish_stream(builder);
    g_assert_cmpuint(mv_capture_get_process(capture, 1)->samples->len, <, SAMPLES / 2);
    g_autofree MvTimeline *timeline = mv_timeline_new(&MV_QUERY_EVERYTHING, capture);
    for (int column = 1; column < MV_TIMELINE_COLUMNS; column++) {
        g_assert_cmpuint(timeline->bytes[MV_TRACK_HEAP][column], ==,
                         column == MV_TIMELINE_COLUMNS / 4 ? 999 : 8);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/damage/every-byte", test_every_byte);
    g_test_add_func("/damage/growing", test_growing);
    g_test_add_func("/damage/truncated-while-open", test_truncated_while_open);
    g_test_add_func("/limits/stack-depth", test_stack_depth);
    g_test_add_func("/limits/sizes", test_sizes);
    g_test_add_func("/limits/later-additions", test_later_additions);
    g_test_add_func("/limits/long-history", test_long_history);
    for (gsize i = 0; i < G_N_ELEMENTS(claims); i++)
        g_test_add_data_func(claims[i].name, &claims[i], test_claim);
    return g_test_run();
}
