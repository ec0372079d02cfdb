#include "viewer/capture/history.h"

enum {
    THINNED_FROM_COUNT = 1024,
    /* A merged interval is at most this share of the life before it, and of the time since. */
    LIFE_SHARE = 128,
    AGE_SHARE = 32,
};

static void free_series(gpointer data)
{
    MvSiteSeries *series = data;
    g_array_unref(series->floors);
    g_free(series);
}

void mv_history_init(MvHistory *self)
{
    *self = (MvHistory){
        .intervals = g_array_new(FALSE, FALSE, sizeof(MvInterval)),
        .series = g_ptr_array_new_with_free_func(free_series),
        .series_by_id = g_hash_table_new(NULL, NULL),
    };
}

void mv_history_clear(MvHistory *self)
{
    g_array_unref(self->intervals);
    g_ptr_array_unref(self->series);
    g_hash_table_unref(self->series_by_id);
}

MvSiteSeries *mv_history_add_series(MvHistory *self, guint32 id, const MvSiteSeries *key)
{
    MvSiteSeries *series = g_new(MvSiteSeries, 1);
    *series = *key;
    series->floors = g_array_new(FALSE, FALSE, sizeof(MvFloor));
    g_ptr_array_add(self->series, series);
    g_hash_table_insert(self->series_by_id, GUINT_TO_POINTER(id), series);
    return series;
}

gint64 mv_history_value(const MvHistory *self, const MvSiteSeries *series, guint64 tick)
{
    const MvFloor *floors = (const MvFloor *)series->floors->data;
    guint low = 0;
    for (guint high = series->floors->len; low < high;) {
        guint middle = low + (high - low) / 2;
        if (floors[middle].start_tick <= tick)
            low = middle + 1;
        else
            high = middle;
    }
    return low && (self->adds_up || tick < floors[low - 1].end_tick) ? (gint64)floors[low - 1].bytes
                                                                     : 0;
}

static void merge_into(MvInterval *first, const MvInterval *second)
{
    first->floor.end_tick = second->floor.end_tick;
    first->floor.bytes = MIN(first->floor.bytes, second->floor.bytes);
    first->work += second->work;
    first->site_count = second->site_count;
    for (guint i = 0; i < MT_MEASURES; i++) {
        if (second->measures[i] &&
            (!first->measures[i] || second->measures[i] < first->measures[i]))
            first->measures[i] = second->measures[i];
    }
}

/* Each merged interval takes the values from `ticks`, the moment of its lowest point. */
static void resample(const MvHistory *self, MvSiteSeries *series, const guint64 *ticks)
{
    GArray *floors = g_array_new(FALSE, FALSE, sizeof(MvFloor));
    guint64 previous = 0;
    for (guint i = 0; i < self->intervals->len; i++) {
        MvFloor floor = g_array_index(self->intervals, MvInterval, i).floor;
        floor.bytes = (guint64)mv_history_value(self, series, ticks[i]);
        if (floor.bytes != previous)
            g_array_append_val(floors, floor);
        previous = floor.bytes;
    }
    g_array_unref(series->floors);
    series->floors = floors;
}

void mv_history_thin(MvHistory *self)
{
    guint count = self->intervals->len;
    if (count < MAX(THINNED_FROM_COUNT, 2 * self->thinned_count))
        return;
    MvInterval *all = (MvInterval *)self->intervals->data;
    guint64 start = all[0].floor.start_tick, now = all[count - 1].floor.end_tick;
    g_autofree guint64 *ticks = g_new0(guint64, count);
    ticks[0] = start;
    guint last = 0;
    for (guint i = 1; i < count; i++) {
        guint64 end = all[i].floor.end_tick, width = end - all[last].floor.start_tick;
        gboolean merges = width <= MIN((end - start) / LIFE_SHARE, (now - end) / AGE_SHARE);
        if (!merges || all[i].floor.bytes < all[last].floor.bytes)
            ticks[last + !merges] = all[i].floor.start_tick;
        if (merges)
            merge_into(&all[last], &all[i]);
        else
            all[++last] = all[i];
    }
    g_array_set_size(self->intervals, self->thinned_count = last + 1);
    for (guint i = 0; i < self->series->len; i++)
        resample(self, self->series->pdata[i], ticks);
}
