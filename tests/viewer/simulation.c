#include "tests/viewer/simulation.h"

#include "collector/model/ledger.h"
#include "collector/snapshots/content.h"
#include "viewer/base/files.h"

enum { PAGE_BYTES = 4096, OWN_BYTES = 300 << 10 };

void simulation_start_process(Simulation *self)
{
    static MtRing ring;
    const MtGreeting greeting = { .pointer_bytes = 8, .name = "daemon", .executable = "/daemon" };
    MtModel *model = &self->collector->model;
    *self = (Simulation){ .collector = self->collector, .has_pagemap = self->has_pagemap };
    self->process = mt_model_add_process(model, &greeting, 100 + model->last_serial);
    g_assert_true(mt_process_start(self->process, &ring, 0));
    g_assert_true(mt_threads_reserve_first(&self->process->threads, 1, "daemon"));
}

void simulation_start(Simulation *self)
{
    mt_clock = (MtClock){ .now_ms = 1, .tick = 1, .epoch = 1 };
    self->collector = g_new0(MtCollector, 1);
    mt_collector_init(self->collector, NULL);
    simulation_start_process(self);
}

void simulation_end(Simulation *self)
{
    mt_model_clear(&self->collector->model);
    mt_events_clear(&self->collector->model.events);
    g_free(self->collector);
}

guint32 simulation_stack(Simulation *self, const guint32 *addresses, guint count)
{
    MtStacks *stacks = &self->collector->model.stacks;
    guint32 node = mt_stacks_marker(stacks, 0, MT_MARKER_ENTRY);
    for (guint i = 0; i < count; i++)
        node = mt_stacks_intern(stacks, node, 0, MT_HOW_TABLE, addresses[i]);
    return node;
}

guint32 simulation_site(Simulation *self, guint32 node, MtSiteKind kind)
{
    return mt_process_site(self->process, node, 0, kind);
}

guint64 simulation_held(const Simulation *self, guint32 site)
{
    return self->process->sites.all.items[site].live_bytes;
}

void simulation_add(Simulation *self, guint32 site, gint64 bytes)
{
    const MtBlock block = { PAGE_BYTES, (size_t)ABS(bytes), mt_birth(site, mt_clock.tick) };
    if (bytes > 0)
        mt_ledger_allocate(self->process, &block);
    else if (bytes < 0)
        mt_ledger_release(self->process, &block);
    self->bytes[self->process->sites.all.items[site].kind] += (guint64)bytes;
}

static guint64 in_pages(guint64 bytes)
{
    return (bytes + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
}

static void take_readings(Simulation *self)
{
    const guint64 *bytes = self->bytes;
    self->allocator_bytes = MAX(self->allocator_bytes, in_pages(bytes[MT_SITE_HEAP] / 8 * 9));
    guint64 readings[MT_MEASURES] = {
        [MT_MEASURE_CHARGED] = OWN_BYTES + in_pages(self->hidden_bytes),
        [MT_MEASURE_THREADS] = bytes[MT_SITE_THREAD] + 1,
        [MT_MEASURE_DESCRIPTORS] = bytes[MT_SITE_SOCKET] + 3,
        [MT_MEASURE_ALLOCATOR] = self->allocator_bytes,
        [MT_MEASURE_MAPPINGS] = in_pages(bytes[MT_SITE_MAPPING] + bytes[MT_SITE_BREAK]),
        [MT_MEASURE_THREAD_STACKS] = in_pages(bytes[MT_SITE_THREAD_STACK_PAGES]),
        [MT_MEASURE_MAIN_STACK] = in_pages(bytes[MT_SITE_MAIN_STACK]),
        [MT_MEASURE_SHARED] = in_pages(bytes[MT_SITE_SHARED]),
    };
    for (MtMeasure part = MT_MEASURE_ALLOCATOR; part < MT_MEASURES; part++)
        readings[MT_MEASURE_CHARGED] += readings[part];
    readings[MT_MEASURE_ADDRESS_SPACE] = readings[MT_MEASURE_CHARGED] + bytes[MT_SITE_THREAD_STACK];
    for (MtMeasure measure = 0; measure < MT_MEASURES; measure++)
        self->process->measures[measure] =
            measure < MT_MEASURE_ALLOCATOR || self->has_pagemap ? readings[measure] + 1 : 0;
}

void simulation_pass(Simulation *self, guint calls, guint64 ticks)
{
    take_readings(self);
    mt_growth_add_work(self->process, calls);
    mt_clock.now_ms = mt_clock.tick += ticks;
    mt_growth_advance(self->process);
    mt_process_sample(self->process, 0, 0);
}

void simulation_connect(Simulation *self, MtSink *sink)
{
    mt_sink_init(sink, mv_create_scratch_file(NULL, NULL), TRUE);
    mt_stream_attach(&self->collector->stream, sink, 0);
    mt_stream_serve(&self->collector->stream, sink);
}

void simulation_serve(Simulation *self, MtSink *sink)
{
    mt_stream_flush(&self->collector->stream);
    mt_stream_serve(&self->collector->stream, sink);
}

MvCapture *simulation_capture(Simulation *self, MtSink *sink, guint64 snapshot_bytes)
{
    MtStream *stream = &self->collector->stream;
    int fd = sink ? sink->fd : mv_create_scratch_file(NULL, NULL);
    if (sink) {
        for (sink->wants_end = TRUE; !sink->has_end || mt_sink_backlog(sink);)
            mt_stream_serve(stream, sink);
        mt_stream_detach(stream, sink);
        mt_sink_clear(sink);
    } else {
        g_assert_cmpint(mt_content_write(stream, fd, MT_REASON_DEATH, snapshot_bytes), >, 0);
    }
    MvCapture *capture = mv_capture_new(fd, "simulation");
    mv_capture_update(capture, G_MAXINT64, NULL);
    g_assert_cmpstr(capture->damage, ==, NULL);
    g_assert_true(mv_capture_is_complete(capture));
    return capture;
}
