/* A source file with the cost of each line. */
#pragma once

#include "viewer/ui/model/view.h"

enum { MV_MAX_SOURCE_BYTES = 16 << 20 };

typedef struct {
    char *path;       /* On this machine. */
    GPtrArray *lines; /* Printable, with spaces for tabs. */
    guint64 *costs;   /* For each line. */
    guint64 highest_cost;
    MvMetric metric;
} MvSourceListing;

/* Looks for the frame's file on a thread. `result` has stacks for `metric`, or else there are no
 * costs. `owner` is the result that keeps `frame` alive. */
void mv_source_listing_load(MvResult *owner, const MvFrame *frame, MvResult *result,
                            MvMetric metric, gpointer source_object, GAsyncReadyCallback callback,
                            gpointer data);
MvSourceListing *mv_source_listing_load_finish(GAsyncResult *task, GError **error);
void mv_source_listing_free(MvSourceListing *self);

/* A line, or a part of one that is too long. */
typedef struct {
    guint line; /* From 1. */
    guint indent;
    const char *text; /* In the listing. */
    guint bytes;
    gboolean is_continued;
} MvSourceRow;

/* MvSourceRow for every line, none wider than `columns` characters. Free the array. */
GArray *mv_source_listing_wrap(const MvSourceListing *self, guint columns);
