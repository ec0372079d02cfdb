#include "viewer/capture/capture.h"

static guint hash_series(gconstpointer data)
{
    const MvSeries *series = data;
    return mv_hash_number(mv_hash_number(series->pid) + series->started) + series->kind;
}

static gboolean series_equal(gconstpointer a, gconstpointer b)
{
    const MvSeries *left = a, *right = b;
    return left->kind == right->kind && left->pid == right->pid && left->started == right->started;
}

static void free_series(gpointer data)
{
    MvSeries *series = data;
    g_array_unref(series->floors);
    g_free(series);
}

MvSystem *mv_system_new(void)
{
    MvSystem *self = g_new(MvSystem, 1);
    self->list = g_ptr_array_new_with_free_func(free_series);
    self->set = g_hash_table_new(hash_series, series_equal);
    self->intervals = g_array_new(FALSE, FALSE, sizeof(MvFloor));
    return self;
}

void mv_system_free(MvSystem *self)
{
    g_hash_table_unref(self->set);
    g_ptr_array_unref(self->list);
    g_array_unref(self->intervals);
    g_free(self);
}

MvSeries *mv_system_find(const MvSystem *self, const MvSeries *key)
{
    return g_hash_table_lookup(self->set, key);
}

MvSeries *mv_system_add(MvSystem *self, const MvSeries *key)
{
    MvSeries *series = g_new(MvSeries, 1);
    *series = *key;
    series->floors = g_array_new(FALSE, FALSE, sizeof(MvFloor));
    g_ptr_array_add(self->list, series);
    g_hash_table_add(self->set, series);
    return series;
}
