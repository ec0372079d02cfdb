/* Steady growth against families of shapes. Each member is drawn from a seed, as bytes held over a
 * time from 0 to 1, and reduced to floors as the collector would. */
#include "viewer/analysis/growth/trend.h"

#include <math.h>

enum { MEMBERS = 1000, MOMENTS_PER_POINT = 8, MAX_MOMENTS = MV_TREND_MAX_POINTS * 8 };

typedef struct {
    GRand *random;
    guint count;
    double bytes[MAX_MOMENTS];
    double leak; /* What a leak would add over the whole time. */
} Series;

// NOLINTBEGIN(bugprone-macro-parentheses): it declares `byte` and `time`.
#define FOR_EACH_MOMENT(series, byte, time)                                                  \
    for (double *byte = (series)->bytes, time = 0; byte < (series)->bytes + (series)->count; \
         byte++, time = (double)(byte - (series)->bytes) / (series)->count)
// NOLINTEND(bugprone-macro-parentheses)

static double between(Series *self, double low, double high)
{
    return g_rand_double_range(self->random, low, high);
}

static double any_scale(Series *self, double low, double high)
{
    return exp(between(self, log(low), log(high)));
}

static double bell(Series *self)
{
    return sqrt(-2 * log(between(self, 1e-12, 1))) * cos(between(self, 0, 2 * G_PI));
}

static void add_ramp(Series *self, double start, double end, double height)
{
    FOR_EACH_MOMENT (self, byte, time)
        *byte += height * CLAMP((time - start) / (end - start), 0, 1);
}

static void add_sawtooth(Series *self, double period, double height)
{
    double phase = between(self, 0, 1);
    FOR_EACH_MOMENT (self, byte, time) {
        double age = fmod(time / period + phase, 1);
        /* A floor sees the moment of emptying, however short it is. */
        *byte += age * period * self->count < 1 ? 0 : height * age;
    }
}

/* `memory` is the time over which it forgets its level. */
static void add_noise(Series *self, double deviation, double memory)
{
    double kept = exp(-1 / (memory * self->count)), level = bell(self);
    for (guint i = 0; i < self->count; i++) {
        level = kept * level + sqrt(1 - kept * kept) * bell(self);
        self->bytes[i] += deviation * (level + 6);
    }
}

/* Blocks of one size that come at random, at a rate that falls with `time_constant`. */
static void add_arrivals(Series *self, double expected, double time_constant)
{
    double held = 0, due = 0, next = -log(between(self, 1e-12, 1));
    FOR_EACH_MOMENT (self, byte, time) {
        due = expected * (1 - exp(-time / time_constant)) / (1 - exp(-1 / time_constant));
        while (next < due) {
            held += 1 / expected;
            next -= log(between(self, 1e-12, 1));
        }
        *byte += held;
    }
}

static void ramp(Series *self)
{
    add_ramp(self, 0, between(self, 0.01, 0.85), 1);
}

static void noisy_ramp(Series *self)
{
    add_ramp(self, 0, between(self, 0.01, 0.8), 1);
    add_noise(self, any_scale(self, 0.001, 0.1), any_scale(self, 0.001, 0.01));
}

static void late_cache(Series *self)
{
    double start = between(self, 0.1, 0.6);
    add_ramp(self, start, between(self, start + 0.05, 0.85), 1);
}

static void asymptote(Series *self)
{
    double time_constant = any_scale(self, 0.02, 0.7), blocks = any_scale(self, 20, 1e5);
    FOR_EACH_MOMENT (self, byte, time)
        *byte += floor(blocks * (1 - exp(-time / time_constant)));
}

static void random_cache(Series *self)
{
    add_arrivals(self, any_scale(self, 50, 2000), any_scale(self, 0.03, 0.35));
}

static void sawtooth(Series *self)
{
    add_sawtooth(self, any_scale(self, 0.002, 0.9), 1);
}

static void uneven_sawtooth(Series *self)
{
    double period = any_scale(self, 0.01, 0.3), start = 0, end = 0;
    FOR_EACH_MOMENT (self, byte, time) {
        if (time >= end) {
            start = time;
            end = time + period * between(self, 0.5, 1.5);
        }
        *byte += time - start;
    }
}

static void wave(Series *self)
{
    double period = any_scale(self, 0.02, 0.7), phase = between(self, 0, 1);
    FOR_EACH_MOMENT (self, byte, time)
        *byte += floor(50 + 50 * sin(2 * G_PI * (time / period + phase)));
}

static void step(Series *self)
{
    double start = between(self, 0, 0.98);
    add_ramp(self, start, start + any_scale(self, 0.0001, 0.05), 1);
}

static void noise(Series *self)
{
    add_noise(self, 1, any_scale(self, 0.0005, 0.05));
}

/* A queue whose length wanders between empty and full. */
static void wandering_queue(Series *self)
{
    double limit = any_scale(self, 10, 200), held = between(self, 0, 1) < 0.5 ? 0 : limit / 2;
    for (guint i = 0; i < self->count; i++) {
        held += round(between(self, -3.5, 3.5));
        self->bytes[i] = held = CLAMP(held, 0, limit);
    }
}

/* A pool that grows to the highest demand so far. */
static void high_water(Series *self)
{
    noise(self);
    for (guint i = 1; i < self->count; i++)
        self->bytes[i] = MAX(self->bytes[i], self->bytes[i - 1]);
}

/* Sessions that begin and end at random, from none. */
static void sessions(Series *self)
{
    double lifetime = any_scale(self, 0.01, 0.3), usual = any_scale(self, 5, 500), held = 0;
    double turnover = 1 / (lifetime * self->count);
    for (guint i = 0; i < self->count; i++) {
        held += (usual - held) * turnover + sqrt((usual + held) * turnover) * bell(self);
        held = MAX(held, 0);
        self->bytes[i] = round(held);
    }
}

static void noisy_step(Series *self)
{
    step(self);
    add_noise(self, any_scale(self, 0.001, 0.3), any_scale(self, 0.001, 0.01));
}

static void ramp_and_step(Series *self)
{
    add_ramp(self, 0, between(self, 0.01, 0.3), any_scale(self, 0.1, 10));
    step(self);
}

static void leak(Series *self)
{
    self->leak = 1;
    add_ramp(self, 0, 1, 1);
}

static void staircase(Series *self)
{
    double steps = any_scale(self, 6, 200), phase = between(self, 0, 1);
    self->leak = steps;
    FOR_EACH_MOMENT (self, byte, time)
        *byte += floor(time * steps + phase);
}

static void random_leak(Series *self)
{
    self->leak = 1;
    add_arrivals(self, any_scale(self, 60, 2000), 1e6);
}

static void doubling(Series *self)
{
    self->leak = any_scale(self, 1000, 1e6);
    FOR_EACH_MOMENT (self, byte, time)
        *byte += exp2(ceil(log2(1 + time * self->leak)));
    self->leak *= 2;
}

static void noisy_leak(Series *self)
{
    leak(self);
    add_noise(self, any_scale(self, 0.001, 0.1), any_scale(self, 0.0005, 0.005));
}

static void leak_under_sawtooth(Series *self)
{
    leak(self);
    double period = any_scale(self, 0.002, 0.15), height = any_scale(self, 0.01, 20);
    add_sawtooth(self, period, height);
}

static void leak_after_ramp(Series *self)
{
    leak(self);
    add_ramp(self, 0, between(self, 0.01, 0.5), any_scale(self, 1, 1000));
}

static void leak_and_step(Series *self)
{
    leak(self);
    double start = between(self, 0, 0.98);
    add_ramp(self, start, start + 0.001, any_scale(self, 0.5, 1000));
}

static void late_leak(Series *self)
{
    self->leak = 1;
    double start = between(self, 0.1, 0.75);
    add_ramp(self, 0, 0.02, any_scale(self, 0.01, 100));
    add_ramp(self, start, 1, 1 - start);
}

static void late_noisy_leak(Series *self)
{
    late_leak(self);
    add_noise(self, any_scale(self, 0.0005, 0.01), 0.001);
}

static void daytime_leak(Series *self)
{
    double days = between(self, 4, 14), phase = between(self, 0, 1), held = 0;
    self->leak = 0.5;
    FOR_EACH_MOMENT (self, byte, time) {
        held += fmod(time * days + phase, 1) < 0.5 ? 1.0 / self->count : 0;
        *byte += held;
    }
}

typedef struct {
    const char *name;
    void (*draw)(Series *self);
    guint allowed_errors; /* In a thousand. Only chance excuses any. */
} Family;

static const Family families[] = {
    { "/innocent/ramp", ramp, 0 },
    { "/innocent/noisy-ramp", noisy_ramp, 15 },
    { "/innocent/late-cache", late_cache, 0 },
    { "/innocent/asymptote", asymptote, 0 },
    { "/innocent/random-cache", random_cache, 5 },
    { "/innocent/sawtooth", sawtooth, 0 },
    { "/innocent/uneven-sawtooth", uneven_sawtooth, 0 },
    { "/innocent/wave", wave, 0 },
    { "/innocent/step", step, 0 },
    { "/innocent/noise", noise, 0 },
    { "/innocent/wandering-queue", wandering_queue, 5 },
    { "/innocent/high-water", high_water, 5 },
    { "/innocent/sessions", sessions, 5 },
    { "/innocent/noisy-step", noisy_step, 0 },
    { "/innocent/ramp-and-step", ramp_and_step, 0 },
    { "/leak/steady", leak, 0 },
    { "/leak/staircase", staircase, 0 },
    { "/leak/random", random_leak, 10 },
    { "/leak/doubling", doubling, 0 },
    { "/leak/under-noise", noisy_leak, 35 },
    { "/leak/under-sawtooth", leak_under_sawtooth, 15 },
    { "/leak/after-ramp", leak_after_ramp, 0 },
    { "/leak/and-step", leak_and_step, 0 },
    { "/leak/late", late_leak, 0 },
    { "/leak/late-under-noise", late_noisy_leak, 50 },
    { "/leak/by-day", daytime_leak, 0 },
};

/* A leak must be found at its rate, to within a third. */
static gboolean is_judged_well(const Family *family, guint32 seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    guint count = g_rand_int_range(random, MV_TREND_MAX_POINTS / 2, MV_TREND_MAX_POINTS + 1);
    Series series = { random, .count = count * MOMENTS_PER_POINT };
    family->draw(&series);
    double floors[MV_TREND_MAX_POINTS] = { 0 };
    for (guint i = 0; i < series.count; i++) {
        double *floor = &floors[i / MOMENTS_PER_POINT], bytes = round(series.bytes[i] * 1e6);
        *floor = i % MOMENTS_PER_POINT ? MIN(*floor, bytes) : bytes;
    }
    MvTrend trend;
    if (!mv_trend_find(floors, count, &trend))
        return series.leak == 0;
    return fabs(trend.slope * count / 1e6 - series.leak) < series.leak / 3;
}

static void test_family(gconstpointer data)
{
    const Family *family = data;
    guint errors = 0;
    for (guint32 seed = 0; seed < MEMBERS; seed++)
        errors += !is_judged_well(family, seed);
    g_test_message("%s: %u of %u misjudged", family->name, errors, MEMBERS);
    g_assert_cmpuint(errors, <=, family->allowed_errors);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(families); i++)
        g_test_add_data_func(families[i].name, &families[i], test_family);
    return g_test_run();
}
