/* Random mixtures of leaks and innocent shapes, through the real collector and viewer. Each is
 * drawn from a seed. MT_DRAWS sets how many there are, and MT_FIRST_DRAW the first seed. */
#include "tests/viewer/simulation.h"

#include <math.h>

enum {
    STEPS = 600,
    USUAL_DRAWS = 30,
    MAX_STACKS = 100000,
    MAX_PARTS = 12,
    OWNER_SHIFT = 20, /* A frame's address tells which part it belongs to. */
    SNAPSHOT_BYTES = 800 << 10,
    BUSY_CALLS = 1000,
};

typedef enum {
    /* Leaks. */
    ONE_LINE, /* Under any number of stacks. */
    PARSER,   /* Several lines under one caller. */
    BUFFER,   /* Resized from several places. */
    MAPPINGS,
    THREADS,
    SHARED,
    BREAK,
    RECURSION,
    HIDDEN,
    LEAK_SHAPES,
    /* What only looks like one. */
    RAMP = LEAK_SHAPES,
    FULL_CACHE,
    FILLING_CACHE,
    STEP,
    SAWTOOTH,
    THREAD_POOL,
    CONNECTIONS,
    SHAPES,
} Shape;

typedef struct {
    Shape shape;
    double bytes;  /* What a leak would gain over the whole run; how large anything else gets. */
    double start;  /* As a share of the run. */
    double length; /* Of a ramp or a tooth. */
    gboolean is_irregular;
    guint stack_count;
    guint32 *sites; /* By stack; MT_NO_SITE until it first allocates. */
    GQueue blocks;  /* The sites of a cache's blocks, oldest first. */
    guint32 holder;
    double level;
    gint64 held;
} Part;

typedef struct {
    GRand *random;
    Simulation simulation;
    Part parts[MAX_PARTS];
    guint count;
    guint leak_count; /* These come first, the largest first. */
    double load_ends;
    guint64 step_ticks;
} Draw;

static double between(Draw *self, double low, double high)
{
    return g_rand_double_range(self->random, low, high);
}

static double any_scale(Draw *self, double low, double high)
{
    return exp(between(self, log(low), log(high)));
}

static gboolean happens(Draw *self, double chance)
{
    return between(self, 0, 1) < chance;
}

/* Each bit of `stack` is one of two calls in a recursion. */
static guint32 make_site(Draw *self, guint owner, guint stack, guint stack_count, guint line,
                         MtSiteKind kind)
{
    guint32 base = (owner + 1) << OWNER_SHIFT, frames[40] = { 1, 2, base };
    guint count = 3;
    for (guint rest = stack_count - 1; rest; rest >>= 1, stack >>= 1)
        frames[count++] = base + 1 + (stack & 1);
    frames[count++] = base + 16 + line;
    return simulation_site(&self->simulation, simulation_stack(&self->simulation, frames, count),
                           kind);
}

static guint32 pick_site(Draw *self, Part *part, MtSiteKind kind)
{
    guint stack = g_rand_int_range(self->random, 0, (gint32)part->stack_count);
    guint line = part->shape == PARSER || part->shape == RAMP ? stack * 7 % 5 : 0;
    if (part->sites[stack] == MT_NO_SITE)
        part->sites[stack] =
            make_site(self, part - self->parts, stack, part->stack_count, line, kind);
    return part->sites[stack];
}

static void add_other_kind(Draw *self, Part *part, MtSiteKind kind, gint64 amount)
{
    simulation_add(&self->simulation, make_site(self, part - self->parts, 0, 1, 0, kind), amount);
}

/* A few blocks, or enough to come by each stack about once in the run. */
static void spread(Draw *self, Part *part, MtSiteKind kind, gint64 bytes)
{
    gint64 blocks = MIN(part->stack_count / STEPS + 2, MAX(bytes, 1));
    for (; blocks; bytes -= bytes / blocks, blocks--)
        simulation_add(&self->simulation, pick_site(self, part, kind), bytes / blocks);
}

static void hold_threads(Draw *self, Part *part, gint64 count, gint64 touched_bytes)
{
    add_other_kind(self, part, MT_SITE_THREAD, count);
    add_other_kind(self, part, MT_SITE_THREAD_STACK, count * touched_bytes * 64);
    if (self->simulation.has_pagemap)
        add_other_kind(self, part, MT_SITE_THREAD_STACK_PAGES, count * touched_bytes);
    else
        self->simulation.bytes[MT_SITE_THREAD_STACK_PAGES] += (guint64)(count * touched_bytes);
}

static void leak(Draw *self, Part *part)
{
    static const MtSiteKind kinds[LEAK_SHAPES] = { [MAPPINGS] = MT_SITE_MAPPING,
                                                   [SHARED] = MT_SITE_SHARED,
                                                   [BREAK] = MT_SITE_BREAK,
                                                   [RECURSION] = MT_SITE_MAIN_STACK };
    part->level += part->bytes / STEPS * (part->is_irregular ? -log(between(self, 1e-9, 1)) : 1);
    gint64 gain = (gint64)part->level - part->held, thread_bytes = (gint64)part->bytes / 200;
    if (part->shape == THREADS) {
        hold_threads(self, part, gain / thread_bytes, thread_bytes);
        gain -= gain % thread_bytes;
    } else if (part->shape == BUFFER) {
        if (part->held)
            simulation_add(&self->simulation, part->holder, -part->held);
        simulation_add(&self->simulation, part->holder = pick_site(self, part, MT_SITE_HEAP),
                       part->held + gain);
    } else if (part->shape == HIDDEN) {
        self->simulation.hidden_bytes += (guint64)gain;
    } else {
        spread(self, part, kinds[part->shape], gain);
    }
    part->held += gain;
}

/* Blocks of one size, first in and first out. With `churn`, some of them are replaced. */
static void hold_blocks(Draw *self, Part *part, double share, double churn)
{
    guint capacity = MAX(part->stack_count, 200), wanted = (guint)(capacity * share);
    gint64 bytes = MAX((gint64)part->bytes / capacity, 1);
    guint kept = MIN(wanted, part->blocks.length - (guint)(part->blocks.length * churn));
    while (part->blocks.length > kept)
        simulation_add(&self->simulation, GPOINTER_TO_UINT(g_queue_pop_head(&part->blocks)),
                       -bytes);
    while (part->blocks.length < wanted) {
        guint32 site = pick_site(self, part, MT_SITE_HEAP);
        simulation_add(&self->simulation, site, bytes);
        g_queue_push_tail(&part->blocks, GUINT_TO_POINTER(site));
    }
}

static void behave(Draw *self, Part *part, double time)
{
    double filled = MIN(time / part->length, 1), demand = between(self, 0.3, 1);
    gint64 count = 0;
    switch (part->shape) {
    case RAMP:
    case FULL_CACHE:
        hold_blocks(self, part, filled, part->shape == FULL_CACHE ? 0.01 : 0);
        break;
    case FILLING_CACHE:
        hold_blocks(self, part, 1 - exp(-time / part->length * 2), 0.005);
        break;
    case STEP:
        hold_blocks(self, part, time >= part->start, 0);
        break;
    case SAWTOOTH:
        hold_blocks(self, part, fmod(time / part->length * 2 + part->start, 1), 0);
        break;
    case THREAD_POOL:
        count = (gint64)(32 * MIN(filled, demand + 0.3)) - part->held;
        hold_threads(self, part, count, (gint64)part->bytes / 32);
        break;
    default:
        count = (gint64)(200 * MIN(filled, demand)) - part->held;
        add_other_kind(self, part, MT_SITE_SOCKET, count);
        hold_blocks(self, part, MIN(filled, demand), 0.02);
    }
    part->held += count;
}

static void add_part(Draw *self, Shape shape, double bytes, guint most_stacks)
{
    Part *part = &self->parts[self->count++];
    *part = (Part){ shape, bytes, between(self, 0.05, 0.95), between(self, 0.03, 0.5),
                    .stack_count = (guint)any_scale(self, 1, most_stacks + 1) };
    if (shape < LEAK_SHAPES) {
        part->start = happens(self, 0.25) ? between(self, 0.3, 0.85) * self->load_ends : 0;
        part->is_irregular = happens(self, 0.3);
    }
    if (shape == BUFFER)
        part->stack_count = g_rand_int_range(self->random, 2, 6);
    else if (shape == PARSER)
        part->stack_count = MAX(part->stack_count, 64);
    else if (shape == SAWTOOTH || shape == CONNECTIONS)
        part->stack_count = MIN(part->stack_count, 1000);
    part->sites =
        memset(g_new(guint32, part->stack_count), 0xff, part->stack_count * sizeof(guint32));
}

static void choose_parts(Draw *self, gboolean has_leaks)
{
    guint stacks = (guint)any_scale(self, 1, MAX_STACKS * 1.5);
    stacks = MIN(stacks, MAX_STACKS);
    double bytes = any_scale(self, 16e6, 200e6);
    self->step_ticks = (guint64)any_scale(self, 250, 9 * 24 * 3600e3 / STEPS);
    self->load_ends = happens(self, 0.2) ? between(self, 0.6, 0.95) : 1;
    self->leak_count = has_leaks ? g_rand_int_range(self->random, 1, 4) : 0;
    for (guint i = 0; i < self->leak_count; i++) {
        double share = i ? between(self, 0.1, 0.45) : 1;
        add_part(self, g_rand_int_range(self->random, 0, LEAK_SHAPES), bytes * share, stacks);
    }
    for (gint i = g_rand_int_range(self->random, !has_leaks, 7); i > 0; i--) {
        double share = any_scale(self, 0.02, 2);
        add_part(self, g_rand_int_range(self->random, LEAK_SHAPES, SHAPES), bytes * share, stacks);
        self->parts[self->count - 1].length *= self->load_ends;
    }
    /* The rest of the program allocates once, as it starts. */
    for (guint i = 0; i < stacks / 2; i++)
        simulation_add(&self->simulation,
                       make_site(self, MAX_PARTS, i, stacks, i % 50, MT_SITE_HEAP), 64);
}

static MvCapture *run(Draw *self, WayToSee way)
{
    MtSink sink;
    if (way == SEEN_FROM_START)
        simulation_connect(&self->simulation, &sink);
    for (guint step = 0; step < STEPS; step++) {
        double time = (double)step / STEPS;
        gboolean is_busy = time < self->load_ends;
        for (Part *part = self->parts; is_busy && part < &self->parts[self->count]; part++) {
            if (part->shape >= LEAK_SHAPES)
                behave(self, part, time);
            else if (time >= part->start)
                leak(self, part);
        }
        /* A process works all through a step, which may take many intervals. */
        for (guint i = 0; i < 4; i++)
            simulation_pass(&self->simulation,
                            is_busy ? (guint)(BUSY_CALLS * between(self, 0.5, 1.5))
                                    : (guint)happens(self, 0.3),
                            self->step_ticks / 4);
        if (way == SEEN_FROM_START)
            simulation_serve(&self->simulation, &sink);
    }
    if (way == SEEN_LATE)
        simulation_connect(&self->simulation, &sink);
    return simulation_capture(&self->simulation, way == SEEN_IN_SNAPSHOT ? NULL : &sink,
                              SNAPSHOT_BYTES);
}

/* The part that a grower names, or MAX_PARTS. */
static guint find_owner(const Draw *self, const MvCapture *capture, const MvGrower *grower)
{
    for (guint i = 0;
         !grower->shares && grower->cause == MV_CAUSE_UNEXPLAINED && i < self->leak_count; i++) {
        if (self->parts[i].shape == HIDDEN)
            return i;
    }
    return MIN((mv_nodes_get(capture->nodes, grower->node)->address >> OWNER_SHIFT) - 1, MAX_PARTS);
}

static double true_rate(const Draw *self, const Part *part)
{
    double steps = STEPS * (self->load_ends - part->start);
    return (double)part->held / (steps * (double)(self->step_ticks - self->step_ticks % 4)) *
           MV_TICKS_PER_HOUR;
}

static void explain(const Draw *self, const MvResult *result, guint32 seed, WayToSee way)
{
    const MvGrowth *growth = &g_array_index(result->processes, MvProcessResult, 0).growth;
    g_test_message("seed %u: seen %d, pagemap %d, load ends %.2f, steps of %" G_GUINT64_FORMAT,
                   seed, way, self->simulation.has_pagemap, self->load_ends, self->step_ticks);
    double unit = self->parts[0].bytes / (double)(STEPS * self->step_ticks) * MV_TICKS_PER_HOUR;
    for (const Part *part = self->parts; part < &self->parts[self->count]; part++)
        g_test_message(
            "  part %d: shape %d, size %.2f, %u stacks, start %.2f, length %.2f, irregular %d",
            (int)(part - self->parts), part->shape, part->bytes / self->parts[0].bytes,
            part->stack_count, part->start, part->length, part->is_irregular);
    const GArray *const lists[] = { growth->list, growth->counts };
    for (gsize i = 0; i < G_N_ELEMENTS(lists); i++) {
        for (guint j = 0; j < MIN(lists[i]->len, 5); j++) {
            const MvGrower *grower = &g_array_index(lists[i], MvGrower, j);
            g_test_message(
                "  found part %u: kind %d, cause %d, size %.2f, %u stacks, %.2f to %.2f, %u rises",
                find_owner(self, result->capture, grower), grower->kind, grower->cause,
                (double)grower->bytes_per_hour / unit, grower->stack_count,
                (double)grower->since_tick / (double)mt_clock.tick,
                (double)grower->until_tick / (double)mt_clock.tick, grower->rises);
        }
    }
}

static gboolean is_right(const Draw *self, const MvResult *result)
{
    const MvGrowth *growth = &g_array_index(result->processes, MvProcessResult, 0).growth;
    if (!self->leak_count || !growth->list->len)
        return !self->leak_count && !growth->list->len && !growth->counts->len;
    double total = 0;
    for (guint i = 0; i < self->leak_count; i++)
        total += true_rate(self, &self->parts[i]);
    return find_owner(self, result->capture, &g_array_index(growth->list, MvGrower, 0)) == 0 &&
           fabs((double)result->figures.metrics[MV_METRIC_GROWTH] / total - 1) <= 0.2;
}

/* At each low point, the series of the heap and the mappings add up to what was held, less what
 * the series that have ended had gained. */
static void assert_history_adds_up(const MvCapture *capture)
{
    const MvHistory *history =
        &((const MvProcess *)capture->processes->pdata[0])->findings->history;
    gint64 ended = 0;
    for (guint i = 0; i < history->intervals->len; i++) {
        const MvFloor *floor = &g_array_index(history->intervals, MvInterval, i).floor;
        gint64 sum = 0;
        for (guint j = 0; j < history->series->len; j++) {
            const MvSiteSeries *series = history->series->pdata[j];
            if (mv_site_kind_takes_memory(series->kind))
                sum += mv_history_value(history, series, floor->start_tick);
        }
        ended = i ? ended : (gint64)floor->bytes - sum;
        g_assert_cmpint(sum + ended, ==, (gint64)floor->bytes);
    }
}

static gboolean judge_draw(guint32 seed, gboolean has_leaks)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2 * seed + has_leaks);
    Draw draw = { .random = random, .simulation.has_pagemap = seed % 4 != 0 };
    simulation_start(&draw.simulation);
    choose_parts(&draw, has_leaks);
    WayToSee way = seed % WAYS_TO_SEE;
    g_autoptr(MvCapture) capture = run(&draw, way);
    g_autoptr(MvResult) result = mv_query_run(&MV_QUERY_EVERYTHING, capture, NULL, NULL);
    assert_history_adds_up(capture);
    gboolean is_good = is_right(&draw, result);
    if (!is_good)
        explain(&draw, result, seed, way);
    for (guint i = 0; i < draw.count; i++) {
        g_free(draw.parts[i].sites);
        g_queue_clear(&draw.parts[i].blocks);
    }
    simulation_end(&draw.simulation);
    return is_good;
}

static guint32 read_number(const char *variable, guint32 usual)
{
    return g_getenv(variable) ? (guint32)g_ascii_strtoull(g_getenv(variable), NULL, 10) : usual;
}

static void test_draws(gconstpointer has_leaks)
{
    guint32 draws = read_number("MT_DRAWS", USUAL_DRAWS), first = read_number("MT_FIRST_DRAW", 0);
    guint wrong = 0;
    for (guint32 seed = first; seed < first + draws; seed++)
        wrong += !judge_draw(seed, GPOINTER_TO_INT(has_leaks));
    g_test_message("%u of %u draws are wrong", wrong, draws);
    if (wrong > (draws + 99) / 100)
        g_test_fail();
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/mixtures/the-largest-leak-is-first-and-the-total-right",
                         GINT_TO_POINTER(TRUE), test_draws);
    g_test_add_data_func("/mixtures/innocent-shapes-do-not-grow", GINT_TO_POINTER(FALSE),
                         test_draws);
    return g_test_run();
}
