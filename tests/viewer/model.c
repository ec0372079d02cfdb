#include "tests/viewer/model.h"

enum { MAPPING_SITE = MODEL_SITES - 1 };

typedef struct {
    Model *model;
    GRand *random;
    GArray *blocks; /* The ModelEvent that made each live block. */
    gboolean in_gap;
} Run;

static void count_in_range(const ModelEvent *event, guint64 from_tick, ModelAnswer *answer)
{
    gboolean adds = event->type == MT_EVENT_ALLOCATE || event->type == MT_EVENT_INHERIT;
    guint64 blocks = adds ? event->weight : -event->weight;
    MvFigures *site = &answer->sites[event->site];
    answer->net_bytes[event->site] += (gint64)(blocks * event->size);
    if (event->site == MAPPING_SITE) {
        site->metrics[MV_METRIC_MAPPED] +=
            event->birth_tick >= from_tick ? blocks * event->size : 0;
        return;
    }
    if (event->birth_tick >= from_tick) {
        site->metrics[MV_METRIC_LIVE] += blocks * event->size;
        site->live_blocks += blocks;
    }
    if (event->type == MT_EVENT_ALLOCATE) {
        site->metrics[MV_METRIC_ALLOCATIONS] += event->weight;
        site->metrics[MV_METRIC_ALLOCATED] += event->weight * event->size;
    }
    site->frees += adds ? 0 : event->weight;
    site->metrics[MV_METRIC_TEMPORARY] +=
        event->type == MT_EVENT_FREE_TEMPORARY ? event->weight : 0;
}

ModelAnswer model_answer(const Model *self, guint64 process, guint64 from_tick, guint64 to_tick)
{
    ModelAnswer answer = { 0 };
    guint64 live[MODEL_SITES] = { 0 };
    for (guint i = 0; i < self->events->len; i++) {
        const ModelEvent *event = &g_array_index(self->events, ModelEvent, i);
        if (event->process != process || event->tick >= to_tick)
            continue;
        gboolean adds = event->type == MT_EVENT_ALLOCATE || event->type == MT_EVENT_INHERIT;
        live[event->site] += (adds ? event->weight : -event->weight) * event->size;
        if (event->tick >= from_tick)
            count_in_range(event, from_tick, &answer);

        guint64 heap = 0;
        for (guint site = 0; site < MAPPING_SITE; site++)
            heap += live[site];
        if (event->tick < from_tick || heap > answer.peak_bytes) {
            answer.peak_bytes = heap;
            answer.peak_tick = event->tick;
            for (guint site = 0; site < MAPPING_SITE; site++)
                answer.sites[site].metrics[MV_METRIC_PEAK] = live[site];
        }
    }
    return answer;
}

static guint pick(Run *run, guint count)
{
    return g_rand_int_range(run->random, 0, (gint32)count);
}

static void emit(Run *run, ModelEvent event)
{
    Builder *builder = run->model->builder;
    event.tick = run->model->tick;
    g_array_append_val(run->model->events, event);
    if (event.type == MT_EVENT_ALLOCATE || event.type == MT_EVENT_INHERIT)
        g_array_append_val(run->blocks, event);
    if (run->in_gap)
        return;
    builder_move(builder, event.process, event.tick);
    if (event.weight != 1)
        BUILDER_PUT(builder, MT_CHUNK_EVENTS,
                    event.weight * 256 << MT_EVENT_BITS | MT_EVENT_WEIGHT);
    BUILDER_PUT(builder, MT_CHUNK_EVENTS, event.site << MT_EVENT_BITS | event.type, event.size);
    if (event.type == MT_EVENT_FREE || event.type == MT_EVENT_FREE_TEMPORARY)
        BUILDER_PUT(builder, MT_CHUNK_EVENTS, event.tick - event.birth_tick);
    if (event.type == MT_EVENT_INHERIT)
        BUILDER_PUT(builder, MT_CHUNK_EVENTS, 1);
}

/* Every process but the first is a fork of the first. */
static void start_process(Run *run)
{
    Model *model = run->model;
    guint64 serial = ++model->process_count;
    model->start_ticks[serial] = model->tick;
    builder_process(model->builder, serial, model->tick);
    for (guint site = 0; site < MODEL_SITES; site++) {
        builder_site(model->builder, serial, site, site + 2,
                     site == MAPPING_SITE ? MT_SITE_MAPPING : MT_SITE_HEAP);
    }
    model->tick += pick(run, 2) * 10; /* The collector copies the blocks late. */
    for (guint i = run->blocks->len; i--;) {
        ModelEvent block = g_array_index(run->blocks, ModelEvent, i);
        if (block.process == 1) {
            emit(run, (ModelEvent){ serial, block.site, MT_EVENT_INHERIT, 0,
                                    model->start_ticks[serial], block.size, block.weight });
        }
    }
}

static void free_block(Run *run)
{
    guint index = pick(run, 2) ? run->blocks->len - 1 : pick(run, run->blocks->len);
    ModelEvent event = g_array_index(run->blocks, ModelEvent, index);
    g_array_remove_index(run->blocks, index);
    if (event.type == MT_EVENT_INHERIT)
        event.type = MT_EVENT_FREE_INHERITED;
    else
        event.type = pick(run, 3) ? MT_EVENT_FREE : MT_EVENT_FREE_TEMPORARY;
    emit(run, event);
}

static void send_totals(Run *run, guint64 process)
{
    Builder *builder = run->model->builder;
    ModelAnswer all = model_answer(run->model, process, 0, MV_TICK_END);
    BUILDER_RECORD(builder, MT_RECORD_STATE, FIELD(MT_STATE_PROCESS), process, FIELD(MT_STATE_TICK),
                   run->model->tick, FIELD(MT_STATE_PEAK_BYTES), all.peak_bytes,
                   FIELD(MT_STATE_PEAK_TICK), all.peak_tick);
    BUILDER_PUT(builder, MT_CHUNK_TOTALS, process, run->model->tick, MT_TOTAL_COLUMNS + 1);
    for (guint site = MODEL_SITES; site--;) {
        const guint64 *metrics = all.sites[site].metrics;
        BUILDER_PUT(builder, MT_CHUNK_TOTALS, site, site + 2, 0, site == MAPPING_SITE,
                    metrics[MV_METRIC_ALLOCATIONS], metrics[MV_METRIC_ALLOCATED],
                    all.sites[site].frees, metrics[MV_METRIC_TEMPORARY], all.net_bytes[site],
                    all.sites[site].live_blocks, metrics[MV_METRIC_PEAK], 12345);
    }
}

/* A slow link says where its gap begins. A lost one cannot, and comes back with a new segment. */
static void toggle_gap(Run *run, gboolean is_lost_link)
{
    Model *model = run->model;
    run->in_gap = !run->in_gap;
    if (run->in_gap) {
        if (!is_lost_link)
            BUILDER_RECORD(model->builder, MT_RECORD_GAP, FIELD(MT_GAP_TICK), model->tick);
        return;
    }
    if (is_lost_link)
        builder_segment(model->builder, 7, model->tick);
    for (guint64 process = 1; process <= model->process_count; process++) {
        builder_process(model->builder, process, model->start_ticks[process]);
        send_totals(run, process);
    }
    BUILDER_RECORD(model->builder, MT_RECORD_SYNC, FIELD(MT_SYNC_TICK), model->tick);
}

static void take_step(Run *run, guint free_percent)
{
    Model *model = run->model;
    model->tick += pick(run, 4) ? 0 : 1 + pick(run, 12);
    if (!pick(run, 6))
        builder_flush(model->builder);
    if (model->process_count < MODEL_PROCESSES && !pick(run, 100))
        start_process(run);
    if (run->blocks->len && pick(run, 100) < free_percent) {
        free_block(run);
    } else {
        emit(run, (ModelEvent){ 1 + pick(run, model->process_count), pick(run, MODEL_SITES),
                                MT_EVENT_ALLOCATE, 0, model->tick,
                                pick(run, 2) ? 8 : pick(run, 300), pick(run, 10) ? 1 : 3 });
    }
}

Model *model_new(GRand *random, guint steps, gboolean has_gaps)
{
    Model *self = g_new0(Model, 1);
    self->events = g_array_new(FALSE, FALSE, sizeof(ModelEvent));
    self->builder = builder_new();
    self->builder->compresses = g_rand_boolean(random);
    self->tick = 1;
    self->has_gaps = has_gaps;
    g_autoptr(GArray) blocks = g_array_new(FALSE, FALSE, sizeof(ModelEvent));
    Run run = { self, random, blocks, .in_gap = has_gaps && g_rand_boolean(random) };

    builder_segment(self->builder, 7, 1);
    if (!run.in_gap)
        BUILDER_RECORD(self->builder, MT_RECORD_SYNC, FIELD(MT_SYNC_TICK), 1);
    builder_node(self->builder, 1, 0, MT_HOW_MARKER, MT_MARKER_ENTRY);
    for (guint site = 0; site < MODEL_SITES; site++)
        builder_node(self->builder, site + 2, 1 + site / 2, MT_HOW_TABLE, 0x100 + site);
    start_process(&run);

    gboolean is_lost_link = FALSE;
    for (guint step = 0; step < steps; step++) {
        take_step(&run, step / 60 % 2 ? 60 : 35);
        if (has_gaps && !pick(&run, run.in_gap ? 25 : 150)) {
            is_lost_link = run.in_gap ? is_lost_link : g_rand_boolean(random);
            toggle_gap(&run, is_lost_link);
        }
    }
    if (run.in_gap)
        toggle_gap(&run, is_lost_link);
    builder_end(self->builder);
    return self;
}

void model_free(Model *self)
{
    g_array_unref(self->events);
    builder_free(self->builder);
    g_free(self);
}
