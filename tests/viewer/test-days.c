/* Weeks of a daemon's life, through the real collector with an injected clock. */
#include "collector/base/clock.h"
#include "collector/ingest/apply.h"
#include "viewer/analysis/query/forecast.h"
#include "viewer/analysis/query/run.h"
#include "viewer/base/files.h"

#include "collector/server/collector.h"
#include <math.h>

enum {
    SITES = 200,
    LEAKING_SITE = SITES - 1,
    LEAK_BYTES = 64,
    MINUTES_PER_DAY = 24 * 60,
    MINUTES_PER_STEP = 5,
    AVAILABLE_AT_START = 100 << 20,
};

typedef enum { RAMP, CACHE, ASYMPTOTE, SAWTOOTH, STEP, NOISE, SHAPES } Shape;

typedef struct {
    MtProcess *process;
    MtRing *ring;
    GRand *random;
    guint64 minute;
    guint blocks[SITES];
} Device;

static MtCollector collector;
static MtModel *const model = &collector.model;
static MtStream *const stream = &collector.stream;

static void send_message(Device *self, MtMessage message)
{
    uint32_t ticket = 0;
    while (mt_ring_claim(self->ring, &ticket) != MT_CLAIM_TAKEN)
        mt_apply_ring(self->process);
    *mt_ring_slot(self->ring, ticket) = message;
    mt_ring_commit(self->ring, ticket);
}

static void hold(Device *self, guint site, guint count, guint64 bytes)
{
    for (guint *held = &self->blocks[site]; *held != count;) {
        gboolean grows = *held < count;
        guint64 address = ((guint64)site + 1) << 40 | (guint64)(grows ? (*held)++ : --*held) << 16;
        send_message(self, (MtMessage){ .type = grows ? MT_MESSAGE_ALLOCATE : MT_MESSAGE_FREE,
                                        .thread = 1,
                                        .node = MT_FIRST_NODE + site,
                                        .extra = MT_FROM_MALLOC,
                                        .address = address,
                                        .size = bytes });
    }
}

/* Sites of one shape have time scales from an hour and a half to two days. */
static guint choose_blocks(Device *self, guint site)
{
    guint pace = site / SHAPES + 1;
    double time = (double)self->minute / (pace * 85);
    switch ((Shape)(site % SHAPES)) {
    case RAMP:
        return (guint)(100 * MIN(10 * time, 1));
    case CACHE:
        return (guint)(100 * MIN(time, 1));
    case ASYMPTOTE:
        return (guint)(100 * (1 - exp(-time)));
    case SAWTOOTH:
        return self->minute % (pace * 85) / MINUTES_PER_STEP / 4;
    case STEP:
        return time > 1 ? 100 : 1;
    default:
        return g_rand_int_range(self->random, 20, 30);
    }
}

static void start(Device *self)
{
    mt_budget_set_limit(256 << 20);
    mt_clock = (MtClock){ .now_ms = 1, .tick = 1, .epoch = 1 };
    mt_collector_init(&collector, NULL);
    self->process = mt_model_add_process(model, &(MtGreeting){ 0 }, 1);
    g_assert_true(mt_process_start(self->process, self->ring, 0));
    send_message(self, (MtMessage){ .type = MT_MESSAGE_THREAD, .thread = 1, .extra = 1 });
    for (guint site = 0; site < SITES; site++) {
        send_message(self, (MtMessage){ .type = MT_MESSAGE_NODE,
                                        .node = MT_FIRST_NODE + site,
                                        .extra = 1 + MT_MARKER_ENTRY,
                                        .address = site,
                                        .size = MT_HOW_TABLE });
    }
}

/* The leak's 64 bytes a second come as one block for each step of the clock. */
static void run_until(Device *self, guint day, MtSink *viewer)
{
    MtProcess *process = self->process;
    while (self->minute < (guint64)day * MINUTES_PER_DAY) {
        self->minute += MINUTES_PER_STEP;
        mt_clock.now_ms = mt_clock.tick = self->minute * 60 * MT_TICKS_PER_SECOND;
        mt_growth_advance(process);
        for (guint site = 0; site < LEAKING_SITE; site++)
            hold(self, site, choose_blocks(self, site), 60000);
        hold(self, LEAKING_SITE, self->blocks[LEAKING_SITE] + 1,
             LEAK_BYTES * 60UL * MINUTES_PER_STEP);
        mt_apply_ring(process);
        mt_process_sample(process, 0, AVAILABLE_AT_START - self->minute * 60 * LEAK_BYTES);
        mt_stream_flush(stream);
        mt_stream_serve(stream, viewer);
    }
}

static void connect_viewer(MtSink *sink, gboolean is_from_start)
{
    mt_sink_init(sink, mv_create_scratch_file(NULL, NULL), is_from_start);
    mt_stream_attach(stream, sink, 0);
    mt_stream_serve(stream, sink);
}

static void finish_and_check(const Device *self, MtSink *sink)
{
    for (sink->wants_end = TRUE; !sink->has_end || mt_sink_backlog(sink);)
        mt_stream_serve(stream, sink);
    mt_stream_detach(stream, sink);
    g_autoptr(MvCapture) capture = mv_capture_new(sink->fd, "days");
    mt_sink_clear(sink);
    mv_capture_update(capture, G_MAXINT64, NULL);
    g_assert_true(mv_capture_is_complete(capture));

    g_autoptr(MvResult) result = mv_query_run(&MV_QUERY_EVERYTHING, capture, NULL, NULL);
    g_assert_cmpuint(result->lost_events, ==, 0);
    const GArray *growers = g_array_index(result->processes, MvProcessResult, 0).growth.list;
    g_assert_cmpuint(growers->len, ==, 1);
    const MvGrower *first = &g_array_index(growers, MvGrower, 0);
    g_assert_cmpuint(mv_nodes_get(capture->nodes, first->node)->address, ==, LEAKING_SITE);
    g_assert_cmpfloat_with_epsilon((double)first->bytes_per_hour / (LEAK_BYTES * 3600), 1, 0.01);
    g_assert_cmpint(first->confidence, ==, MV_CONFIDENCE_HIGH);
    double bytes_at_start = (double)AVAILABLE_AT_START + (double)mt_budget_used();
    double seconds_left = bytes_at_start / LEAK_BYTES - (double)self->minute * 60;
    g_assert_cmpfloat_with_epsilon((double)mv_result_ticks_left(result) / 1000 / seconds_left, 1,
                                   0.01);
}

static void test_days(void)
{
    static MtRing ring;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    Device device = { .ring = &ring, .random = random };
    start(&device);
    MtSink constant, late;
    connect_viewer(&constant, TRUE);
    for (guint day = 4; day <= 16; day += 3) {
        run_until(&device, day, &constant);
        connect_viewer(&late, FALSE);
        finish_and_check(&device, &late);
    }
    finish_and_check(&device, &constant);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/days/one-leak-among-200-sites", test_days);
    return g_test_run();
}
