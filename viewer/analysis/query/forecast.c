#include "viewer/analysis/query/forecast.h"

enum { KILL_SIGNAL = 9, LAST_MOMENT_TICKS = MT_TICKS_PER_SECOND };

static const MvProcessResult *process_at(const MvResult *result, guint index)
{
    return &g_array_index(result->processes, MvProcessResult, index);
}

static void note_sample(const MvProcess *process, MvResult *result)
{
    for (guint i = process->samples->len; i--;) {
        const MvMemorySample *sample = &g_array_index(process->samples, MvMemorySample, i);
        if (sample->tick < result->available_tick)
            return;
        if (sample->available_bytes && sample->tick < result->query.to_tick) {
            result->available_tick = sample->tick;
            result->available_bytes = sample->available_bytes;
            result->profiler_bytes = sample->profiler_bytes;
            return;
        }
    }
}

static void find_available_memory(MvResult *result)
{
    const MvDeviceGrowth *device = &result->device_growth;
    if (device->bytes[MT_SERIES_AVAILABLE]) {
        result->available_tick = device->tick;
        result->available_bytes = device->bytes[MT_SERIES_AVAILABLE];
        result->profiler_bytes = device->bytes[MT_SERIES_PROFILER];
    }
    for (guint i = 0; i < result->processes->len; i++)
        note_sample(mv_capture_get_process(result->capture, process_at(result, i)->info.serial),
                    result);
}

/* One that ended with the capture counts too: the forecast is what would have become of it. */
static gboolean goes_on(const MvResult *result, const MvProcessResult *process)
{
    const MvProcessInfo *info = &process->info;
    if (info->end == MT_END_RUNNING || info->end_tick >= result->query.to_tick)
        return TRUE;
    gboolean was_killed =
        info->ran_out_of_memory || (info->end == MT_END_SIGNAL && info->end_code == KILL_SIGNAL);
    return !was_killed && info->end != MT_END_EXEC && !process->growth.is_earlier_life &&
           info->end_tick + LAST_MOMENT_TICKS >= result->available_tick;
}

/* Per hour. */
typedef struct {
    double traced;
    double idle; /* The part of that whose load has stopped. */
    double untraced;
} Pace;

static void consider(MvResult *result, const MvLimit *limit, const MvProcessResult *process,
                     Pace pace)
{
    double per_hour = pace.traced + pace.untraced;
    if (per_hour <= 0)
        return;
    double ticks =
        ((double)limit->room + (double)limit->profiler_bytes) / per_hour * MV_TICKS_PER_HOUR;
    /* A snapshot has only its own moment's room. */
    if (limit->tick > result->query.to_tick)
        ticks += (double)(limit->tick - result->query.to_tick);
    guint64 ticks_left = (guint64)CLAMP(ticks, 1, 0x1p62);
    if (result->forecast.ticks_left && result->forecast.ticks_left <= ticks_left)
        return;
    result->forecast = (MvForecast){
        .ticks_left = ticks_left,
        .limit = *limit,
        .per_hour = mv_round_rate(per_hour),
        .process = process ? &process->info : NULL,
        .is_idle = pace.idle > per_hour / 2,
    };
}

static double shared_per_hour(const MvGrowth *growth)
{
    return growth->balance.state == MV_CHARGE_GROWS
               ? CLAMP((double)growth->balance.causes[MV_CAUSE_SHARED], 0,
                       (double)growth->charged_per_hour)
               : 0;
}

/* The memory that some processes take, per hour. */
typedef struct {
    double private_bytes;
    double shared_bytes;
    double most_shared_bytes; /* Of any one. Several may be touching the same pages. */
    double idle_bytes;
} Intake;

static void add_intake(Intake *intake, const MvGrowth *growth)
{
    double shared = shared_per_hour(growth);
    intake->private_bytes += (double)growth->charged_per_hour - shared;
    intake->shared_bytes += shared;
    intake->most_shared_bytes = MAX(intake->most_shared_bytes, shared);
    intake->idle_bytes += growth->is_idle ? (double)growth->charged_per_hour : 0;
}

/* `tmpfs_bytes` is how fast the device's shared memory grows, in which each page counts once. */
static Pace pace_of(const Intake *intake, double tmpfs_bytes)
{
    double traced =
        intake->private_bytes + CLAMP(tmpfs_bytes, intake->most_shared_bytes, intake->shared_bytes);
    return (Pace){ traced, MIN(intake->idle_bytes, traced), 0 };
}

/* What the kernel charges a traced process says more than its RSS does, and so do its stacks. */
static gboolean is_counted_as_traced(const MvResult *result, guint64 serial)
{
    for (guint i = 0; serial && i < result->processes->len; i++) {
        const MvProcessResult *process = process_at(result, i);
        if (process->info.serial == serial)
            return process->growth.charged_per_hour ||
                   process->growth.balance.state == MV_CHARGE_FLAT;
    }
    return FALSE;
}

/* How fast one of the kernel's figures rose from `since_tick` on, steadily or not. */
static double rise_per_hour(const MvResult *result, MtSeriesKind kind, guint64 since_tick)
{
    const MvSeries *series = mv_system_find(result->capture->system, &(MvSeries){ .kind = kind });
    const MvFloor *first = NULL, *last = NULL;
    for (guint i = 0; series && i < series->floors->len; i++) {
        const MvFloor *floor = &g_array_index(series->floors, MvFloor, i);
        if (floor->bytes && floor->start_tick >= since_tick &&
            floor->end_tick <= result->device_growth.tick) {
            first = first ? first : floor;
            last = floor;
        }
    }
    if (!first || last->start_tick <= first->start_tick || last->bytes <= first->bytes)
        return 0;
    return (double)(last->bytes - first->bytes) * MV_TICKS_PER_HOUR /
           (double)(last->start_tick - first->start_tick);
}

/* The device's growers by kind, without the processes that are counted as traced. */
typedef struct {
    double per_hour[MT_SERIES_COUNT];
    guint64 since_ticks[MT_SERIES_COUNT];
    double ended_per_hour; /* Of processes. */
} DeviceRates;

static DeviceRates sum_device(const MvResult *result)
{
    DeviceRates rates = { 0 };
    for (guint i = 0; i < result->device_growth.list->len; i++) {
        const MvDeviceGrower *grower =
            &g_array_index(result->device_growth.list, MvDeviceGrower, i);
        if (is_counted_as_traced(result, grower->serial))
            continue;
        *(grower->has_ended ? &rates.ended_per_hour : &rates.per_hour[grower->kind]) +=
            (double)grower->trend.bytes_per_hour;
        rates.since_ticks[grower->kind] =
            MAX(rates.since_ticks[grower->kind], grower->trend.since_tick);
    }
    return rates;
}

/* Two measurements of one thing differ a little, and that is no growth of its own. */
static double unexplained(double whole, double explained)
{
    return whole - explained > whole / 4 ? whole - explained : 0;
}

/* The kernel's sums hold the traced processes, those that have ended, and the collector too. */
static double sum_untraced(const MvResult *result, const DeviceRates *device,
                           const Intake *all_traced)
{
    const double *rates = device->per_hour;
    double processes = rates[MT_SERIES_PROCESS];
    double anonymous = unexplained(
        rates[MT_SERIES_ANONYMOUS],
        all_traced->private_bytes + processes + device->ended_per_hour +
            rise_per_hour(result, MT_SERIES_PROFILER, device->since_ticks[MT_SERIES_ANONYMOUS]));
    double tmpfs = unexplained(rates[MT_SERIES_TMPFS], all_traced->shared_bytes);
    /* RSS that is not anonymous memory may be the very pages by which tmpfs grows. */
    double private_bytes =
        rise_per_hour(result, MT_SERIES_ANONYMOUS, device->since_ticks[MT_SERIES_PROCESS]) -
        all_traced->private_bytes;
    double twice = MIN(unexplained(processes, MAX(private_bytes, 0)), tmpfs);
    return processes + anonymous + tmpfs - twice + rates[MT_SERIES_SLAB] + rates[MT_SERIES_KERNEL];
}

static void consider_ram(MvResult *result, const DeviceRates *device)
{
    Intake going_on = { 0 }, all = { 0 };
    for (guint i = 0; i < result->processes->len; i++) {
        const MvProcessResult *process = process_at(result, i);
        if (goes_on(result, process))
            add_intake(&going_on, &process->growth);
        if (goes_on(result, process) || !process->growth.is_earlier_life)
            add_intake(&all, &process->growth);
    }
    Pace pace = pace_of(&going_on, device->per_hour[MT_SERIES_TMPFS]);
    pace.untraced = sum_untraced(result, device, &all);
    const MvLimit ram = { .kind = MT_LIMIT_RAM,
                          .most = result->device.ram_bytes,
                          .room = result->available_bytes,
                          .profiler_bytes = result->profiler_bytes };
    if (result->available_bytes)
        consider(result, &ram, NULL, pace);
}

/* Of what the limit counts. */
static double pace_towards(MtLimitKind kind, const MvGrowth *growth)
{
    switch (kind) {
    case MT_LIMIT_CGROUP_MEMORY:
        return (double)growth->charged_per_hour;
    case MT_LIMIT_ADDRESS_SPACE:
        return (double)growth->address_space_per_hour;
    case MT_LIMIT_DESCRIPTORS:
        return (double)growth->descriptors_per_hour;
    case MT_LIMIT_AREAS: /* A thread's stack and its guard are two. */
        return 2 * (double)growth->threads_per_hour;
    default: /* A thread that has ended keeps its stack, but the kernel counts it no more. */
        return growth->are_threads_unjoined ? 0 : (double)growth->threads_per_hour;
    }
}

/* A limit, and the processes that near it together. */
typedef struct {
    MvLimit limit;
    const MvProcessResult *fastest;
    Intake intake;
    Pace pace;
} Approach;

static void add_approach(GHashTable *groups, GPtrArray *approaches, const MvLimit *limit,
                         const MvProcessResult *process)
{
    double per_hour = pace_towards(limit->kind, &process->growth);
    if (per_hour <= 0)
        return;
    g_autofree char *key = g_strdup_printf("%u %" G_GUINT64_FORMAT, limit->kind, limit->group);
    Approach *approach = limit->group ? g_hash_table_lookup(groups, key) : NULL;
    if (!approach) {
        g_ptr_array_add(approaches, approach = g_new0(Approach, 1));
        g_hash_table_insert(groups, g_steal_pointer(&key), approach);
    }
    if (limit->tick >= approach->limit.tick)
        approach->limit = *limit;
    if (!approach->fastest || per_hour > pace_towards(limit->kind, &approach->fastest->growth))
        approach->fastest = process;
    add_intake(&approach->intake, &process->growth);
    approach->pace.traced += per_hour;
    approach->pace.idle += process->growth.is_idle ? per_hour : 0;
}

static void consider_other_limits(MvResult *result, const DeviceRates *device)
{
    g_autoptr(GHashTable) groups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) approaches = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < result->processes->len; i++) {
        const MvProcessResult *process = process_at(result, i);
        guint count;
        const MvLimit *limits =
            mv_limits_before(mv_capture_get_process(result->capture, process->info.serial)->limits,
                             result->query.to_tick, &count);
        for (guint j = 0; j < count && goes_on(result, process); j++)
            add_approach(groups, approaches, &limits[j], process);
    }
    for (guint i = 0; i < approaches->len; i++) {
        const Approach *approach = approaches->pdata[i];
        consider(result, &approach->limit, approach->fastest,
                 approach->limit.kind == MT_LIMIT_CGROUP_MEMORY
                     ? pace_of(&approach->intake, device->per_hour[MT_SERIES_TMPFS])
                     : approach->pace);
    }
}

void mv_forecast_make(MvResult *result)
{
    find_available_memory(result);
    DeviceRates device = sum_device(result);
    consider_ram(result, &device);
    consider_other_limits(result, &device);
}
