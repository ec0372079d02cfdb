#include "viewer/symbols/range-map.h"

void mv_range_map_clear(MvRangeMap *self)
{
    g_clear_pointer(&self->ranges, g_array_unref);
}

void mv_range_map_add(MvRangeMap *self, guint64 start, guint64 end, guint value)
{
    if (start >= end)
        return;
    if (!self->ranges)
        self->ranges = g_array_new(FALSE, FALSE, sizeof(MvAddressRange));
    MvAddressRange range = { .start = start, .end = end, .value = value };
    g_array_append_val(self->ranges, range);
    self->sorted = FALSE;
}

static int compare_starts(gconstpointer a, gconstpointer b)
{
    const MvAddressRange *left = a, *right = b;
    return (left->start > right->start) - (left->start < right->start);
}

/* Follows the links from `link` to a range that ends after `address`, and returns its link. */
static guint reach(const MvRangeMap *self, guint link, guint64 address)
{
    const MvAddressRange *ranges = (const MvAddressRange *)self->ranges->data;
    while (link && ranges[link - 1].end <= address)
        link = ranges[link - 1].earlier;
    return link;
}

static const MvAddressRange *linked(const MvRangeMap *self, guint link)
{
    return link ? &g_array_index(self->ranges, MvAddressRange, link - 1) : NULL;
}

static void sort(MvRangeMap *self)
{
    g_array_sort(self->ranges, compare_starts);
    for (guint i = 0; i < self->ranges->len; i++) {
        MvAddressRange *range = &g_array_index(self->ranges, MvAddressRange, i);
        range->earlier = reach(self, i, range->start);
    }
    self->sorted = TRUE;
}

static guint count_started(MvRangeMap *self, guint64 address)
{
    if (!self->sorted)
        sort(self);
    guint low = 0, high = self->ranges->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(self->ranges, MvAddressRange, middle).start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

guint64 mv_range_map_latest_start(MvRangeMap *self, guint64 address)
{
    const MvAddressRange *range = self->ranges ? linked(self, count_started(self, address)) : NULL;
    return range ? range->start : 0;
}

const MvAddressRange *mv_range_map_first(MvRangeMap *self, guint64 address)
{
    return self->ranges ? linked(self, reach(self, count_started(self, address), address)) : NULL;
}

const MvAddressRange *mv_range_map_next(const MvRangeMap *self, const MvAddressRange *range,
                                        guint64 address)
{
    return linked(self, reach(self, range->earlier, address));
}
