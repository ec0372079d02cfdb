/* Heap blocks by size and by lifetime, in buckets that double. */
#pragma once

#include <glib.h>

enum { MV_BUCKETS = 42 };

/* From `from` up to, and not including, `to`. A `to` of 0 is no limit. */
typedef struct {
    guint64 from;
    guint64 to;
} MvBounds;

typedef struct {
    guint64 blocks[MV_BUCKETS];
    guint64 bytes[MV_BUCKETS];
} MvHistogram;

static inline gboolean mv_bounds_are_set(MvBounds bounds)
{
    return bounds.from || bounds.to;
}

static inline gboolean mv_bounds_have(MvBounds bounds, guint64 value)
{
    return value >= bounds.from && (!bounds.to || value < bounds.to);
}

static inline guint mv_bucket_of(guint64 value)
{
    return value ? MIN(64 - __builtin_clzll(value), MV_BUCKETS - 1) : 0;
}

/* 0, then 1, 2 to 3, 4 to 7 and so on. The last has no limit. */
static inline MvBounds mv_bucket_bounds(guint bucket)
{
    guint64 limit = G_GUINT64_CONSTANT(1) << bucket;
    return (MvBounds){ limit / 2, bucket < MV_BUCKETS - 1 ? limit : 0 };
}
