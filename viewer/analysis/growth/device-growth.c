#include "viewer/analysis/growth/device-growth.h"

#include "viewer/analysis/growth/balance.h"
#include "viewer/base/order.h"

enum { MAX_GROWERS = 100 };

/* Neither the page cache nor the profiler can exhaust memory: the kernel reclaims the first, and
 * the second has a cap. */
static gboolean can_exhaust(const MvSeries *series)
{
    return series->kind != MT_SERIES_AVAILABLE && series->kind != MT_SERIES_PAGE_CACHE &&
           series->kind != MT_SERIES_PROFILER && !g_str_equal(series->name, "memtraced");
}

/* Finds the latest traced process with the grower's pid that ran while it grew. */
static void find_traced(MvDeviceGrower *grower, const MvCapture *capture, guint64 to_tick)
{
    for (guint i = capture->processes->len; i--;) {
        const MvProcessInfo *info = &((const MvProcess *)capture->processes->pdata[i])->info;
        gboolean is_running = info->end == MT_END_RUNNING;
        if (info->name && info->pid == grower->pid && !info->lacks_shim &&
            info->start_tick < grower->end_tick &&
            (is_running || info->end_tick > grower->trend.since_tick)) {
            grower->serial = info->serial;
            grower->has_ended |=
                !is_running && info->end != MT_END_EXEC && info->end_tick < to_tick;
            return;
        }
    }
}

/* Returns the cells of `grid` that have readings, which start at `*first` in `values`. */
static MvGrid read_series(const MvSeries *series, const MvGrid *grid, double *values, guint *first)
{
    memset(values, 0, grid->count * sizeof *values);
    mv_grid_add(grid, series->floors, values);
    guint end = grid->count;
    for (*first = 0; *first < end && values[*first] <= 0;)
        ++*first;
    while (end > *first && values[end - 1] <= 0)
        end--;
    for (guint i = *first + 1; i < end; i++)
        values[i] = values[i] > 0 ? values[i] : values[i - 1];
    return (MvGrid){ grid->start_tick + *first * grid->width, grid->width, end - *first,
                     .ends_with_process = series->kind == MT_SERIES_PROCESS };
}

static void note_rise(MvDeviceGrowth *self, const MvDeviceGrower *grower, const double *values,
                      const MvGrid *grid)
{
    MvBalance rise;
    mv_balance_note_rise(&rise, values, grid->count);
    MvDeviceGrower risen = *grower;
    risen.trend = (MvGrower){ .since_tick = grid->start_tick, .gained_bytes = rise.rise_bytes };
    if (grower->kind == MT_SERIES_PROCESS && !grower->has_ended)
        g_array_append_val(self->others, risen);
    if (rise.rise_bytes > self->unsteady.trend.gained_bytes &&
        (grower->kind == MT_SERIES_PROCESS || grower->kind == MT_SERIES_SLAB ||
         grower->kind == MT_SERIES_TMPFS)) {
        self->unsteady = *grower;
        self->unsteady.trend.gained_bytes = rise.rise_bytes;
    }
}

typedef struct {
    const MvSeries *series;
    const MvWindows *all;
} Source;

static gboolean read_window(gconstpointer context, guint window, double *out)
{
    const Source *source = context;
    guint first;
    MvGrid grid = read_series(source->series, &source->all->grids[window], out, &first);
    memmove(out, out + first, grid.count * sizeof *out);
    return mv_grid_is_long_enough(&grid);
}

static void judge_series(MvDeviceGrowth *self, const MvSeries *series, const MvWindows *all)
{
    double values[MV_TREND_MAX_POINTS];
    const Source source = { series, all };
    MvWindows own = { .count = all->count };
    for (guint window = 0, first; window < all->count; window++)
        own.grids[window] = read_series(series, &all->grids[window], values, &first);
    MvDeviceGrower grower = { series->kind, series->pid, series->name,
                              .end_tick = mv_grid_end(&own.grids[0]) };
    grower.has_ended =
        series->kind == MT_SERIES_PROCESS && grower.end_tick < mv_grid_end(&all->grids[0]);
    for (guint window = 0; window < all->count; window++) {
        if (read_window(&source, window, values) &&
            mv_windows_judge(&own, window, values, read_window, &source, &grower.trend)) {
            g_array_append_val(self->list, grower);
            return;
        }
    }
    if (read_window(&source, 0, values))
        note_rise(self, &grower, values, &own.grids[0]);
}

static double find_profiler_rate(const MvSystem *system, const MvGrid *whole, const MvGrower *time)
{
    double values[MV_TREND_MAX_POINTS];
    for (guint i = 0, first; i < system->list->len; i++) {
        const MvSeries *series = system->list->pdata[i];
        if (series->kind != MT_SERIES_PROFILER)
            continue;
        MvGrid grid = read_series(series, whole, values, &first);
        return MAX(mv_grid_slope(&grid, values + first, time->since_tick, time->until_tick), 0);
    }
    return 0;
}

/* Growth in the anonymous pages of all processes is listed only if single processes and the
 * profiler do not explain it. */
static void drop_explained(GArray *list, const MvSystem *system, const MvGrid *whole)
{
    guint64 explained = 0;
    for (guint i = 0; i < list->len; i++) {
        const MvDeviceGrower *grower = &g_array_index(list, MvDeviceGrower, i);
        explained += grower->kind == MT_SERIES_PROCESS ? grower->trend.bytes_per_hour : 0;
    }
    for (guint i = list->len; i--;) {
        const MvDeviceGrower *grower = &g_array_index(list, MvDeviceGrower, i);
        if (grower->kind == MT_SERIES_ANONYMOUS &&
            (double)explained + find_profiler_rate(system, whole, &grower->trend) >=
                (double)grower->trend.bytes_per_hour / 2)
            g_array_remove_index(list, i);
    }
}

static void note_levels(MvDeviceGrowth *self, const MvSystem *system, guint64 to_tick)
{
    for (guint i = system->intervals->len; i-- && !self->tick;) {
        guint64 end_tick = g_array_index(system->intervals, MvFloor, i).end_tick;
        self->tick = end_tick <= to_tick ? end_tick : 0;
    }
    for (guint i = 0; self->tick && i < system->list->len; i++) {
        const MvSeries *series = system->list->pdata[i];
        double level = 0;
        if (series->kind == MT_SERIES_PROCESS)
            continue;
        mv_grid_add(&(MvGrid){ self->tick - 1, 1, .count = 1 }, series->floors, &level);
        self->bytes[series->kind] = (guint64)MIN(level, 0x1p62);
    }
}

static int compare_rates(gconstpointer a, gconstpointer b)
{
    const MvDeviceGrower *left = a, *right = b;
    return mv_descending(left->trend.bytes_per_hour, right->trend.bytes_per_hour);
}

void mv_device_growth_init(MvDeviceGrowth *self, const MvCapture *capture, guint64 from_tick,
                           guint64 to_tick)
{
    const MvSystem *system = capture->system;
    MvWindows windows;
    mv_windows_lay(&windows, system->intervals, NULL, from_tick, to_tick, FALSE);
    *self = (MvDeviceGrowth){ windows.count > 0,
                              .list = g_array_new(FALSE, FALSE, sizeof(MvDeviceGrower)),
                              .others = g_array_new(FALSE, FALSE, sizeof(MvDeviceGrower)) };
    note_levels(self, system, to_tick);
    for (guint i = 0; self->is_known && i < system->list->len; i++) {
        if (can_exhaust(system->list->pdata[i]))
            judge_series(self, system->list->pdata[i], &windows);
    }
    drop_explained(self->list, system, &windows.grids[0]);
    g_array_sort(self->list, compare_rates);
    g_array_set_size(self->list, MIN(self->list->len, MAX_GROWERS));
    for (guint i = 0; i < self->list->len; i++) {
        MvDeviceGrower *grower = &g_array_index(self->list, MvDeviceGrower, i);
        if (grower->kind == MT_SERIES_PROCESS)
            find_traced(grower, capture, to_tick);
    }
    if (self->unsteady.trend.gained_bytes && self->unsteady.kind == MT_SERIES_PROCESS)
        find_traced(&self->unsteady, capture, to_tick);
}

void mv_device_growth_clear(MvDeviceGrowth *self)
{
    g_clear_pointer(&self->list, g_array_unref);
    g_clear_pointer(&self->others, g_array_unref);
}
