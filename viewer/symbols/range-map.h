/* Finds the address ranges that hold an address. Ranges may nest and overlap. */
#pragma once

#include <glib.h>

typedef struct {
    guint64 start;
    guint64 end; /* Exclusive. */
    guint value;
    /* Private: 1 + the index of the nearest earlier range that ends after `start`. */
    guint earlier;
} MvAddressRange;

/* Starts zeroed. Sorts itself at the first look-up after a change. */
typedef struct {
    GArray *ranges;
    gboolean sorted;
} MvRangeMap;

void mv_range_map_clear(MvRangeMap *self);

/* Ignores an empty range. */
void mv_range_map_add(MvRangeMap *self, guint64 start, guint64 end, guint value);

/* Visit every range that holds `address`, latest start first, and then return NULL. */
const MvAddressRange *mv_range_map_first(MvRangeMap *self, guint64 address);
const MvAddressRange *mv_range_map_next(const MvRangeMap *self, const MvAddressRange *range,
                                        guint64 address);

/* The highest start at or below `address`, even if that range has ended; 0 if there is none. */
guint64 mv_range_map_latest_start(MvRangeMap *self, guint64 address);
