#include "viewer/analysis/growth/device-growth.h"

#include "viewer/analysis/growth/grid.h"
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

static void judge_series(MvDeviceGrowth *self, const MvSeries *series, const MvGrid *whole)
{
    double values[MV_TREND_MAX_POINTS] = { 0 };
    mv_grid_add(whole, series->floors, values);
    guint first = 0, end = whole->count;
    while (first < end && values[first] <= 0)
        first++;
    while (end > first && values[end - 1] <= 0)
        end--;
    for (guint i = first + 1; i < end; i++)
        values[i] = values[i] > 0 ? values[i] : values[i - 1];

    MvGrid grid = { whole->start_tick + first * whole->width, whole->width, end - first };
    gboolean is_process = series->kind == MT_SERIES_PROCESS;
    MvDeviceGrower grower = { series->kind, series->pid, series->name,
                              .has_ended = is_process && end < whole->count };
    grower.end_tick = grid.start_tick + grid.count * grid.width;
    if (mv_grid_is_long_enough(&grid) &&
        mv_grid_judge(&grid, values + first, is_process, &grower.trend))
        g_array_append_val(self->list, grower);
}

/* Growth in the anonymous pages of all processes is listed only if no single process explains
 * it. */
static void drop_explained(GArray *list)
{
    guint64 explained = 0;
    for (guint i = 0; i < list->len; i++) {
        const MvDeviceGrower *grower = &g_array_index(list, MvDeviceGrower, i);
        explained += grower->kind == MT_SERIES_PROCESS ? grower->trend.bytes_per_hour : 0;
    }
    for (guint i = list->len; i--;) {
        const MvDeviceGrower *grower = &g_array_index(list, MvDeviceGrower, i);
        if (grower->kind == MT_SERIES_ANONYMOUS && explained >= grower->trend.bytes_per_hour / 2)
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
        mv_grid_add(&(MvGrid){ self->tick - 1, 1, 1 }, series->floors, &level);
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
    MvGrid grid = mv_grid_lay(system->intervals, from_tick, to_tick);
    *self = (MvDeviceGrowth){ mv_grid_is_long_enough(&grid),
                              .list = g_array_new(FALSE, FALSE, sizeof(MvDeviceGrower)) };
    note_levels(self, system, to_tick);
    for (guint i = 0; self->is_known && i < system->list->len; i++) {
        if (can_exhaust(system->list->pdata[i]))
            judge_series(self, system->list->pdata[i], &grid);
    }
    drop_explained(self->list);
    g_array_sort(self->list, compare_rates);
    g_array_set_size(self->list, MIN(self->list->len, MAX_GROWERS));
    for (guint i = 0; i < self->list->len; i++) {
        MvDeviceGrower *grower = &g_array_index(self->list, MvDeviceGrower, i);
        if (grower->kind == MT_SERIES_PROCESS)
            find_traced(grower, capture, to_tick);
    }
}

void mv_device_growth_clear(MvDeviceGrowth *self)
{
    g_clear_pointer(&self->list, g_array_unref);
}
